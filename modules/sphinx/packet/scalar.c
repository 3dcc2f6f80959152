/* SPDX-License-Identifier: LGPL-2.1-only */

/* Multiplication modulo the group order l, in constant time.
 *
 * A number is 16 little-endian limbs of 16 bits, so no product is wider than 32 bits. A wider one
 * would go through libgcc's branches on a Cortex-M0+, and end early on a Cortex-M3. */

#include "sphinx/crypto.h"

#define LIMBS 16

/* l = 2^252 + 27742317777372353535851937790883648493 */
static const uint16_t _order[LIMBS] = {
    0xd3ed, 0x5cf5, 0x631a, 0x5812, 0x9cd6, 0xa2f7, 0xf9de, 0x14de,
    0x0000, 0x0000, 0x0000, 0x0000, 0x0000, 0x0000, 0x0000, 0x1000,
};

/* 2^509 mod l: a Montgomery product with it undoes another one's 2^-256, and divides by 8 */
static const uint16_t _correction[LIMBS] = {
    0xb159, 0x4b6f, 0xa766, 0x5587, 0x8d39, 0x6a2d, 0x6128, 0xc1d5,
    0xb7cc, 0x42fe, 0x8e7a, 0xb9dd, 0x1347, 0x6f86, 0x2823, 0x0673,
};

#define NEGATED_INVERSE 0x7e1bU /* -1 / l mod 2^16 */

static void _load_clamped(uint16_t out[LIMBS], const uint8_t in[SPHINX_KEY_SIZE])
{
    for (unsigned i = 0; i < LIMBS; i++) {
        out[i] = (uint16_t)(in[2 * i] | in[2 * i + 1] << 8);
    }
    out[0] &= 0xfff8;
    out[LIMBS - 1] = (out[LIMBS - 1] & 0x7fff) | 0x4000;
}

/* out = a - b mod 2^256; returns the borrow */
static uint32_t _subtract(uint16_t out[LIMBS], const uint16_t a[LIMBS], const uint16_t b[LIMBS])
{
    uint32_t borrow = 0;

    for (unsigned i = 0; i < LIMBS; i++) {
        uint32_t difference = (uint32_t)a[i] - b[i] - borrow;
        out[i] = (uint16_t)difference;
        borrow = difference >> 31;
    }
    return borrow;
}

/* x = other if bit is 0 */
static void _keep_if(uint16_t x[LIMBS], const uint16_t other[LIMBS], uint32_t bit)
{
    /* volatile, so that the compiler cannot see a condition in it */
    volatile uint16_t hidden = (uint16_t)(bit - 1);
    uint16_t mask = hidden;

    for (unsigned i = 0; i < LIMBS; i++) {
        x[i] ^= (x[i] ^ other[i]) & mask;
    }
}

/* out = a b / 2^256 mod l, below a b / 2^256 + l; needs b < 2^255, and out is neither input */
static void _montgomery(uint16_t out[LIMBS], const uint16_t a[LIMBS], const uint16_t b[LIMBS])
{
    sphinx_wipe(out, LIMBS * sizeof(*out));
    for (unsigned i = 0; i < LIMBS; i++) {
        uint32_t product = out[0] + (uint32_t)a[i] * b[0];
        uint32_t multiple = (product * NEGATED_INVERSE) & 0xffff;
        uint32_t reduced = (product & 0xffff) + multiple * _order[0];
        for (unsigned j = 1; j < LIMBS; j++) {
            product = (product >> 16) + out[j] + (uint32_t)a[i] * b[j];
            reduced = (reduced >> 16) + (product & 0xffff) + multiple * _order[j];
            out[j - 1] = (uint16_t)reduced;
        }
        out[LIMBS - 1] = (uint16_t)((product >> 16) + (reduced >> 16));
    }
}

/* 1 if x is in [2^251, 2^252), which makes 8 x a clamped scalar */
static uint32_t _in_range(const uint16_t x[LIMBS])
{
    return (((uint32_t)(x[LIMBS - 1] >> 11) ^ 1) - 1) >> 31;
}

bool sphinx_scalar_blind(uint8_t scalar[SPHINX_KEY_SIZE], const uint8_t factor[SPHINX_KEY_SIZE])
{
    uint16_t work[3][LIMBS];
    uint16_t *u = work[0];
    uint16_t *other = work[1];

    _load_clamped(u, scalar);
    _load_clamped(other, factor);
    _montgomery(work[2], u, other);       /* below 2^254 + l */
    _montgomery(u, work[2], _correction); /* below 2 l */
    _keep_if(u, other, _subtract(other, u, _order));

    _subtract(other, _order, u);
    _keep_if(u, other, _in_range(u));
    bool found = _in_range(u);

    uint32_t carry = 0;
    for (unsigned i = 0; i < LIMBS; i++) {
        carry = (carry >> 16) | (uint32_t)u[i] << 3;
        scalar[2 * i] = (uint8_t)carry;
        scalar[2 * i + 1] = (uint8_t)(carry >> 8);
    }
    sphinx_wipe(work, sizeof(work));
    return found;
}
