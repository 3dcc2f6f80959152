/* SPDX-License-Identifier: LGPL-2.1-only */

#pragma once

/* Arithmetic modulo an odd number below 2^256, in constant time. */

#include <stdint.h>

#define LIMBS 8

typedef uint32_t number_t[LIMBS]; /* least significant first */

typedef struct {
    number_t m;
    uint32_t negated_inverse; /* -1 / m mod 2^32 */
} modulus_t;

/* x = x + 2^256 top - y, plus m if that is negative; returns whether it was */
uint32_t sphinx_mod_subtract(number_t x, uint32_t top, const number_t y, const modulus_t *modulus);

/* out = a b / 2^256 mod m, for b < m; out may be an input */
void sphinx_mod_multiply(number_t out, const number_t a, const number_t b,
                         const modulus_t *modulus);
