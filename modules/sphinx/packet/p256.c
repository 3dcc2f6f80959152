/* SPDX-License-Identifier: LGPL-2.1-only */

/* What the P-256 suite needs and PSA does not offer: a point from its x coordinate, and products of
 * scalars. Both are Montgomery arithmetic on 8 little-endian limbs, in constant time. */

#include <string.h>

#include "sphinx/crypto.h"

#define LIMBS 8

typedef uint32_t number_t[LIMBS];

typedef struct {
    number_t m;
    number_t r_squared;       /* 2^512 mod m */
    uint32_t negated_inverse; /* -1 / m mod 2^32 */
} modulus_t;

static const modulus_t _field = {
    { 0xffffffff, 0xffffffff, 0xffffffff, 0x00000000, 0x00000000, 0x00000000, 0x00000001,
      0xffffffff },
    { 0x00000003, 0x00000000, 0xffffffff, 0xfffffffb, 0xfffffffe, 0xffffffff, 0xfffffffd,
      0x00000004 },
    1,
};

static const modulus_t _order = {
    { 0xfc632551, 0xf3b9cac2, 0xa7179e84, 0xbce6faad, 0xffffffff, 0xffffffff, 0x00000000,
      0xffffffff },
    { 0xbe79eea2, 0x83244c95, 0x49bd6fa6, 0x4699799c, 0x2b6bec59, 0x2845b239, 0xf3d95620,
      0x66e12d94 },
    0xee00bc4f,
};

/* The curve is y^2 = x^3 - 3 x + b. These are 3 and -b, times 2^256 mod p. */
static const number_t _three = { 0x00000003, 0x00000000, 0x00000000, 0xfffffffd,
                                 0xffffffff, 0xffffffff, 0xfffffffc, 0x00000002 };
static const number_t _minus_b = { 0xd63b4220, 0x2763209d, 0x877bcf6f, 0x530ffa33,
                                   0x08ded129, 0x1a5ddf54, 0xfb78b7cc, 0x23cff9e1 };

/* (p + 1) / 4: a square to this power is its root */
static const number_t _root = { 0x00000000, 0x00000000, 0x40000000, 0x00000000,
                                0x00000000, 0x40000000, 0xc0000000, 0x3fffffff };

const uint8_t sphinx_p256_base_point[SPHINX_KEY_SIZE] = {
    0x6b, 0x17, 0xd1, 0xf2, 0xe1, 0x2c, 0x42, 0x47, 0xf8, 0xbc, 0xe6, 0xe5, 0x63, 0xa4, 0x40, 0xf2,
    0x77, 0x03, 0x7d, 0x81, 0x2d, 0xeb, 0x33, 0xa0, 0xf4, 0xa1, 0x39, 0x45, 0xd8, 0x98, 0xc2, 0x96,
};

static uint64_t _product(uint32_t a, uint32_t b)
{
#if defined(__ARM_ARCH_PROFILE) && __ARM_ARCH_PROFILE == 'M' && !defined(__ARM_FEATURE_DSP)
    /* a wide product would branch on a Cortex-M0+, and end early on a Cortex-M3 */
    uint32_t low = (a & 0xffff) * (b & 0xffff);
    uint32_t middle = (a >> 16) * (b & 0xffff) + (low >> 16);
    uint32_t other = (a & 0xffff) * (b >> 16) + (middle & 0xffff);
    uint32_t high = (a >> 16) * (b >> 16) + (middle >> 16) + (other >> 16);

    return (uint64_t)high << 32 | other << 16 | (low & 0xffff);
#else
    return (uint64_t)a * b;
#endif
}

static void _load(number_t out, const uint8_t in[SPHINX_KEY_SIZE])
{
    for (unsigned i = 0; i < LIMBS; i++) {
        out[i] = (uint32_t)sphinx_get(&in[4 * (LIMBS - 1 - i)], 4);
    }
}

static void _store(uint8_t out[SPHINX_KEY_SIZE], const number_t in)
{
    for (unsigned i = 0; i < LIMBS; i++) {
        sphinx_put(&out[4 * (LIMBS - 1 - i)], in[i], 4);
    }
}

/* x = x + 2^256 top - y, plus m if that is negative; returns whether it was */
static uint32_t _subtract(number_t x, uint32_t top, const number_t y, const modulus_t *modulus)
{
    uint64_t carry = 0;

    for (unsigned i = 0; i < LIMBS; i++) {
        carry = (uint64_t)x[i] - y[i] - (carry >> 63);
        x[i] = (uint32_t)carry;
    }
    /* volatile, so that the compiler cannot see a condition in it */
    volatile uint32_t hidden = top - (uint32_t)(carry >> 63);
    uint32_t negative = hidden;

    carry = 0;
    for (unsigned i = 0; i < LIMBS; i++) {
        carry = (carry >> 32) + x[i] + (modulus->m[i] & negative);
        x[i] = (uint32_t)carry;
    }
    return negative & 1;
}

/* out = a b / 2^256 mod m, for b < m; out may be an input */
static void _multiply(number_t out, const number_t a, const number_t b, const modulus_t *modulus)
{
    number_t sum = { 0 };
    uint32_t top = 0;

    for (unsigned i = 0; i < LIMBS; i++) {
        uint64_t row = sum[0] + _product(a[i], b[0]);
        uint32_t multiple = (uint32_t)row * modulus->negated_inverse;
        uint64_t reduced = (uint32_t)row + _product(multiple, modulus->m[0]);
        for (unsigned j = 1; j < LIMBS; j++) {
            row = (row >> 32) + sum[j] + _product(a[i], b[j]);
            reduced = (reduced >> 32) + (uint32_t)row + _product(multiple, modulus->m[j]);
            sum[j - 1] = (uint32_t)reduced;
        }
        reduced = (reduced >> 32) + (row >> 32) + top;
        sum[LIMBS - 1] = (uint32_t)reduced;
        top = (uint32_t)(reduced >> 32);
    }
    _subtract(sum, top, modulus->m, modulus);
    memcpy(out, sum, sizeof(sum));
    sphinx_wipe(sum, sizeof(sum));
}

bool sphinx_p256_lift(uint8_t point[SPHINX_P256_POINT_SIZE], const uint8_t x[SPHINX_KEY_SIZE])
{
    static const number_t one = { 1 };
    number_t square;
    number_t y;

    _load(y, x);
    if (sphinx_is_zero(y, sizeof(y)) || !_subtract(y, 0, _field.m, &_field)) {
        return false;
    }
    _multiply(y, y, _field.r_squared, &_field);
    _multiply(square, y, y, &_field);
    _subtract(square, 0, _three, &_field);
    _multiply(square, square, y, &_field);
    _subtract(square, 0, _minus_b, &_field);

    memcpy(y, square, sizeof(y)); /* for bit 253, the exponent's highest */
    for (unsigned bit = 253; bit-- > 0;) {
        _multiply(y, y, y, &_field);
        if (_root[bit / 32] >> bit % 32 & 1) {
            _multiply(y, y, square, &_field);
        }
    }
    number_t check;
    _multiply(check, y, y, &_field);
    _multiply(y, y, one, &_field);

    point[0] = 4;
    memcpy(&point[1], x, SPHINX_KEY_SIZE);
    _store(&point[1 + SPHINX_KEY_SIZE], y);
    return sphinx_equal(check, square, sizeof(check));
}

static void _load_scalar(number_t out, const uint8_t in[SPHINX_KEY_SIZE])
{
    _load(out, in);
    _subtract(out, 0, _order.m, &_order);
    out[0] |= sphinx_is_zero(out, sizeof(number_t));
}

void sphinx_p256_reduce(uint8_t out[SPHINX_KEY_SIZE], const uint8_t in[SPHINX_KEY_SIZE])
{
    number_t scalar;

    _load_scalar(scalar, in);
    _store(out, scalar);
    sphinx_wipe(scalar, sizeof(scalar));
}

void sphinx_p256_blind(uint8_t scalar[SPHINX_KEY_SIZE], const uint8_t factor[SPHINX_KEY_SIZE])
{
    number_t work[2];

    _load_scalar(work[0], scalar);
    _load_scalar(work[1], factor);
    _multiply(work[0], work[0], work[1], &_order);
    _multiply(work[0], work[0], _order.r_squared, &_order);
    _store(scalar, work[0]);
    sphinx_wipe(work, sizeof(work));
}
