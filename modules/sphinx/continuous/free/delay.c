/* SPDX-License-Identifier: LGPL-2.1-only */

/* Mixing delays, which are exponentially distributed. They are drawn without floats. */

#include "internal.h"

#define LN_2_Q16 45426U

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

static int _draw_delay(uint32_t mean_ms, uint64_t *delay_ms)
{
    uint32_t random = 0;
    int res = mean_ms ? sphinx_random(&random, sizeof(random)) : 0;
    uint64_t natural_log = ((uint64_t)_negated_log2(random | 1) * LN_2_Q16) >> 16;

    *delay_ms = (natural_log * mean_ms + 0x8000) >> 16;
    return res;
}

void sphinx_delays_start(sphinx_continuous_t *engine, uint64_t now)
{
    const pki_params_t *params = &engine->core->directory->params;

    for (sphinx_cell_t *cell; (cell = sphinx_pool_first(engine, SPHINX_CELL_PROCESSED));) {
        /* Counted from the arrival, short delays would end during slow cryptography, and a burst
         * would leave in the order in which it came. With cover, every reply waits as long as the
         * application may take, or a slow one would show which packets were messages. */
        const uint64_t from = cell->at && params->cover_ms && params->answer_ms ? cell->at : now;
        uint64_t delay_ms;

        if (_draw_delay(params->delay_ms, &delay_ms)) {
            sphinx_pool_drop(engine, cell, SPHINX_DROP_crypto, NULL);
        }
        else {
            sphinx_pool_move(engine, cell, SPHINX_CELL_HELD, from + delay_ms);
        }
    }
}
