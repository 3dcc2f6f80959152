/* SPDX-License-Identifier: LGPL-2.1-only */

/* What the P-256 suite needs and PSA does not offer: a point from its x coordinate, and products of
 * scalars. The products are in constant time. */

#include <string.h>

#include "montgomery.h"
#include "packet/crypto.h"

static const modulus_t _field = {
    { 0xffffffff, 0xffffffff, 0xffffffff, 0x00000000, 0x00000000, 0x00000000, 0x00000001,
      0xffffffff },
    1,
};

static const modulus_t _order = {
    { 0xfc632551, 0xf3b9cac2, 0xa7179e84, 0xbce6faad, 0xffffffff, 0xffffffff, 0x00000000,
      0xffffffff },
    0xee00bc4f,
};

/* 2^512 modulo each */
static const number_t _field_r_squared = { 0x00000003, 0x00000000, 0xffffffff, 0xfffffffb,
                                           0xfffffffe, 0xffffffff, 0xfffffffd, 0x00000004 };
static const number_t _order_r_squared = { 0xbe79eea2, 0x83244c95, 0x49bd6fa6, 0x4699799c,
                                           0x2b6bec59, 0x2845b239, 0xf3d95620, 0x66e12d94 };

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

bool sphinx_p256_lift(uint8_t point[SPHINX_P256_POINT_SIZE], const uint8_t x[SPHINX_KEY_SIZE])
{
    static const number_t one = { 1 };
    number_t square;
    number_t y;

    _load(y, x);
    if (sphinx_is_zero(y, sizeof(y)) || !sphinx_mod_subtract(y, 0, _field.m, &_field)) {
        return false;
    }
    sphinx_mod_multiply(y, y, _field_r_squared, &_field);
    sphinx_mod_multiply(square, y, y, &_field);
    sphinx_mod_subtract(square, 0, _three, &_field);
    sphinx_mod_multiply(square, square, y, &_field);
    sphinx_mod_subtract(square, 0, _minus_b, &_field);

    memcpy(y, square, sizeof(y)); /* for bit 253, the exponent's highest */
    for (unsigned bit = 253; bit-- > 0;) {
        sphinx_mod_multiply(y, y, y, &_field);
        if (_root[bit / 32] >> bit % 32 & 1) {
            sphinx_mod_multiply(y, y, square, &_field);
        }
    }
    number_t check;
    sphinx_mod_multiply(check, y, y, &_field);
    sphinx_mod_multiply(y, y, one, &_field);

    point[0] = 4;
    memcpy(&point[1], x, SPHINX_KEY_SIZE);
    _store(&point[1 + SPHINX_KEY_SIZE], y);
    return sphinx_equal(check, square, sizeof(check));
}

static void _load_scalar(number_t out, const uint8_t in[SPHINX_KEY_SIZE])
{
    _load(out, in);
    sphinx_mod_subtract(out, 0, _order.m, &_order);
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
    sphinx_mod_multiply(work[0], work[0], work[1], &_order);
    sphinx_mod_multiply(work[0], work[0], _order_r_squared, &_order);
    _store(scalar, work[0]);
    sphinx_wipe(work, sizeof(work));
}
