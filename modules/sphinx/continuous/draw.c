/* SPDX-License-Identifier: LGPL-2.1-only */

/* Random times and nodes, from the cryptographic generator and without floats. */

#include "internal.h"

#define LN_2_Q16 45426U

uint32_t sphinx_draw_jitter(uint32_t bound)
{
    uint32_t random;

    /* a wait may always be the longest one */
    return sphinx_random(&random, sizeof(random)) ? bound - 1 : random % bound;
}

/* -log2(x / 2^32) with 16 fractional bits, for x above 0, in constant time */
static uint32_t _negated_log2(uint32_t x)
{
    uint32_t result = 1U << 16;

    for (unsigned shift = 16; shift > 0; shift /= 2) {
        uint32_t by = shift & (0 - (((x >> (32 - shift)) - 1) >> 31));
        x <<= by;
        result += by << 16;
    }
    /* The mantissa is in [1, 2). Squaring it doubles its logarithm, which shows the next bit. */
    uint32_t mantissa = x >> 16;
    for (unsigned bit = 16; bit-- > 0;) {
        uint32_t square = mantissa * mantissa;
        uint32_t overflow = square >> 31;
        mantissa = square >> (15 + overflow);
        result -= overflow << bit;
    }
    return result;
}

int sphinx_draw_delay(uint32_t mean_ms, uint64_t *delay_ms)
{
    uint32_t random = 0;
    int res = mean_ms ? sphinx_random(&random, sizeof(random)) : 0;
    uint64_t natural_log = ((uint64_t)_negated_log2(random | 1) * LN_2_Q16) >> 16;

    *delay_ms = (natural_log * mean_ms + 0x8000) >> 16;
    return res;
}

const pki_node_t *sphinx_draw_node(const sphinx_continuous_t *engine, unsigned role,
                                   unsigned not_id)
{
    uint8_t random[PKI_DRAW_SIZE];

    if (sphinx_random(random, sizeof(random))) {
        return NULL;
    }
    return pki_draw(engine->core->directory, role, not_id, 0, random);
}
