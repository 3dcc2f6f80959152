/* SPDX-License-Identifier: LGPL-2.1-only */

/* Products of X25519's scalars, modulo the group order l, in constant time. */

#include "montgomery.h"
#include "packet/crypto.h"

/* l = 2^252 + 27742317777372353535851937790883648493 */
static const modulus_t _order = {
    { 0x5cf5d3ed, 0x5812631a, 0xa2f79cd6, 0x14def9de, 0x00000000, 0x00000000, 0x00000000,
      0x10000000 },
    0x12547e1b,
};

/* 2^509 mod l: a Montgomery product with it undoes another one's 2^-256, and divides by 8 */
static const number_t _correction = { 0x4b6fb159, 0x5587a766, 0x6a2d8d39, 0xc1d56128,
                                      0x42feb7cc, 0xb9dd8e7a, 0x6f861347, 0x06732823 };

static void _load_clamped(number_t out, const uint8_t in[SPHINX_KEY_SIZE])
{
    for (unsigned i = 0; i < LIMBS; i++, in += 4) {
        out[i] = in[0] | (uint32_t)in[1] << 8 | (uint32_t)in[2] << 16 | (uint32_t)in[3] << 24;
    }
    out[0] &= ~UINT32_C(7);
    out[LIMBS - 1] = (out[LIMBS - 1] & 0x7fffffff) | 0x40000000;
}

/* 1 if x is in [2^251, 2^252), which makes 8 x a clamped scalar */
static uint32_t _in_range(const number_t x)
{
    return ((x[LIMBS - 1] >> 27 ^ 1) - 1) >> 31;
}

bool sphinx_scalar_blind(uint8_t scalar[SPHINX_KEY_SIZE], const uint8_t factor[SPHINX_KEY_SIZE])
{
    number_t work[2];
    uint32_t *product = work[0];
    uint32_t *other = work[1];

    _load_clamped(product, scalar);
    _load_clamped(other, factor);
    sphinx_mod_multiply(product, product, _correction, &_order);
    sphinx_mod_multiply(product, other, product, &_order);

    /* The negative gives the same x coordinates, and one of the two is in range. */
    sphinx_wipe(other, sizeof(number_t));
    sphinx_mod_subtract(other, 0, product, &_order);
    /* volatile, so that the compiler cannot see a condition in it */
    volatile uint32_t hidden = _in_range(product) - 1;
    uint32_t negate = hidden;

    uint32_t below = 0;
    for (unsigned i = 0; i < LIMBS; i++) {
        product[i] ^= (product[i] ^ other[i]) & negate;
        uint32_t word = product[i] << 3 | below >> 29;
        below = product[i];
        for (unsigned j = 0; j < 4; j++) {
            *scalar++ = (uint8_t)(word >> 8 * j);
        }
    }
    bool found = _in_range(product);

    sphinx_wipe(work, sizeof(work));
    return found;
}
