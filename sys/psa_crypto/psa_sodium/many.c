/* SPDX-License-Identifier: LGPL-2.1-only */

#include <sodium.h>
#include <string.h>

#include "many.h"
#include "slots.h"

/* More than a call of the ladders takes. tests/sodium checks that. */
#define LADDER_STACK 32768

typedef struct {
    const char *name;
    void (*multiply)(psa_sodium_x25519_t *out, const psa_sodium_x25519_t *scalars,
                     const psa_sodium_x25519_t *points, size_t count);
} way_t;

static void _one_by_one(psa_sodium_x25519_t *out, const psa_sodium_x25519_t *scalars,
                        const psa_sodium_x25519_t *points, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        psa_sodium_x25519_t point; /* libsodium works in the output */

        memcpy(point, points[i], sizeof(point));
        /* It fails for a point of small order, which is public. */
        if (crypto_scalarmult(out[i], scalars[i], point) != 0) {
            memset(out[i], 0, sizeof(out[i]));
        }
    }
}

static way_t _choose(void)
{
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512ifma")) {
        return (way_t){ "AVX-512 IFMA", psa_sodium_x25519_ifma };
    }
    if (__builtin_cpu_supports("avx2")) {
        return (way_t){ "AVX2", psa_sodium_x25519_avx2 };
    }
#endif
    return (way_t){ "libsodium", _one_by_one };
}

const char *psa_sodium_many_name(void)
{
    return _choose().name;
}

void psa_sodium_x25519_many(psa_sodium_x25519_t *out, const psa_sodium_x25519_t *scalars,
                            const psa_sodium_x25519_t *points, size_t count)
{
    if (count > 0) {
        _choose().multiply(out, scalars, points, count);
        sodium_stackzero(LADDER_STACK);
    }
}

psa_status_t psa_sodium_agree_many(psa_key_id_t key, psa_sodium_x25519_t *out,
                                   const psa_sodium_x25519_t *points, size_t count)
{
    const psa_sodium_slot_t *slot = psa_sodium_slot_find(key);
    psa_sodium_x25519_t scalars[PSA_SODIUM_MANY_MAX];

    if (!slot) {
        return PSA_ERROR_INVALID_HANDLE;
    }
    if (slot->type != PSA_KEY_TYPE_ECC_KEY_PAIR(PSA_ECC_FAMILY_MONTGOMERY) ||
        !(slot->usage & PSA_KEY_USAGE_DERIVE)) {
        return PSA_ERROR_NOT_PERMITTED;
    }
    for (size_t i = 0; i < count; i++) {
        memcpy(scalars[i], slot->bytes, sizeof(scalars[i]));
    }
    psa_sodium_x25519_many(out, scalars, points, count);
    sodium_memzero(scalars, sizeof(scalars));
    return PSA_SUCCESS;
}
