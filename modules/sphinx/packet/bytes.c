/* SPDX-License-Identifier: LGPL-2.1-only */

#include <string.h>

#include "packet/crypto.h"

bool sphinx_equal(const void *a, const void *b, size_t length)
{
    const volatile uint8_t *x = a;
    const volatile uint8_t *y = b;
    unsigned difference = 0;

    for (size_t i = 0; i < length; i++) {
        difference |= x[i] ^ y[i];
    }
    return difference == 0;
}

bool sphinx_is_zero(const void *data, size_t length)
{
    const volatile uint8_t *bytes = data;
    unsigned any = 0;

    for (size_t i = 0; i < length; i++) {
        any |= bytes[i];
    }
    return any == 0;
}

void sphinx_xor(uint8_t *data, const uint8_t *mask, size_t length)
{
    for (size_t i = 0; i < length; i++) {
        data[i] ^= mask[i];
    }
}

void sphinx_wipe(void *data, size_t length)
{
    memset(data, 0, length);
    __asm__ volatile("" : : "r"(data) : "memory");
}

void sphinx_put(uint8_t *out, uint64_t value, size_t length)
{
    for (; length > 0; value >>= 8) {
        out[--length] = (uint8_t)value;
    }
}

uint64_t sphinx_get(const uint8_t *in, size_t length)
{
    uint64_t value = 0;

    for (size_t i = 0; i < length; i++) {
        value = value << 8 | in[i];
    }
    return value;
}
