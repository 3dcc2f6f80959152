/* SPDX-License-Identifier: LGPL-2.1-only */

#include <string.h>

#include "montgomery.h"
#include "packet/crypto.h"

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

uint32_t sphinx_mod_subtract(number_t x, uint32_t top, const number_t y, const modulus_t *modulus)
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

void sphinx_mod_multiply(number_t out, const number_t a, const number_t b, const modulus_t *modulus)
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
    sphinx_mod_subtract(sum, top, modulus->m, modulus);
    memcpy(out, sum, sizeof(sum));
    sphinx_wipe(sum, sizeof(sum));
}
