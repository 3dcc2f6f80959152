/* SPDX-License-Identifier: LGPL-2.1-only */

/* X25519 with the point's table if it has one, and else with the ladder. */

#include <string.h>

#include "psa_ecdh.h"
#include "x25519.h"

#define COMBS  CONFIG_PSA_ECDH_TABLE_COMBS
#define PLACES (COMBS ? CONFIG_PSA_ECDH_TABLES : 0)
#define SPARES (COMBS ? CONFIG_PSA_ECDH_SPARE_TABLES : 0)

/* C has no empty arrays. The linker drops one that nothing uses. */
#define ROOM(count) ((count) ? (count) : 1)

_Static_assert(COMBS >= 0 && COMBS <= X25519_COMBS_MAX, "CONFIG_PSA_ECDH_TABLE_COMBS is 0 to 4");

typedef struct {
    const x25519_comb_t *table; /* NULL while there is none */
    unsigned combs;
    uint8_t point[PSA_ECDH_SIZE];
} known_t;

const char psa_ecdh_x25519_backend[] = "builtin " X25519_IMPLEMENTATION;

static const known_t _in_flash[] = {
    { x25519_base_table, X25519_BASE_COMBS, { 9 } },
#ifdef PSA_ECDH_TABLES_FILE
/* cppcheck-suppress preprocessorErrorDirective */
#  include PSA_ECDH_TABLES_FILE
#endif
};

static known_t _in_ram[ROOM(PLACES + SPARES)];
static x25519_comb_t _tables[ROOM(PLACES)][ROOM(COMBS)];
static x25519_comb_t _spare_table;

static const known_t *_search(const known_t *known, size_t count, const uint8_t *point)
{
    for (; count > 0; count--, known++) {
        if (known->table && memcmp(known->point, point, PSA_ECDH_SIZE - 1) == 0 &&
            ((known->point[PSA_ECDH_SIZE - 1] ^ point[PSA_ECDH_SIZE - 1]) & 0x7f) == 0) {
            return known;
        }
    }
    return NULL;
}

static const known_t *_find(const uint8_t *point)
{
    const known_t *known = _search(_in_flash, sizeof(_in_flash) / sizeof(known_t), point);

    return known || PLACES + SPARES == 0 ? known : _search(_in_ram, PLACES + SPARES, point);
}

static void _build(known_t *known, x25519_comb_t *table, unsigned combs, const uint8_t *point)
{
    if (_find(point)) {
        return;
    }
    known->table = NULL;
    known->combs = combs;
    memcpy(known->point, point, PSA_ECDH_SIZE);
    if (x25519_table_build(table, combs, point)) {
        known->table = table;
    }
}

void psa_ecdh_x25519_prepare(unsigned place, const uint8_t point[PSA_ECDH_SIZE])
{
    if (PLACES > 0 && place < ROOM(PLACES)) {
        _build(&_in_ram[place], _tables[place], COMBS, point);
    }
}

void psa_ecdh_x25519_prepare_spare(const uint8_t point[PSA_ECDH_SIZE])
{
    if (SPARES > 0) {
        _build(&_in_ram[ROOM(PLACES + SPARES) - 1], &_spare_table, 1, point);
    }
}

psa_status_t psa_ecdh_x25519(uint8_t out[PSA_ECDH_SIZE], const uint8_t scalar[PSA_ECDH_SIZE],
                             const uint8_t point[PSA_ECDH_SIZE])
{
    const known_t *known = COMBS > 0 ? _find(point) : NULL;

    if (known) {
        x25519_scalarmult_table(out, scalar, known->table, known->combs);
    }
    else {
        x25519_scalarmult(out, scalar, point);
    }
    return PSA_SUCCESS;
}
