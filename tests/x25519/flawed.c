/* SPDX-License-Identifier: LGPL-2.1-only */

/* Routines with the signature of x25519_scalarmult() and one flaw each, for the checks to catch. */

#include <stdint.h>

void branches_on_secret(volatile uint8_t out[32], const uint8_t scalar[32], const uint8_t u[32])
{
    for (unsigned i = 0; i < scalar[1]; i++) {
        __asm__ volatile("nop");
    }
    out[0] = u[0];
}

void indexes_by_secret(uint8_t out[32], const uint8_t scalar[32], const uint8_t u[32])
{
    out[0] = u[scalar[1] % 32];
}

/* libgcc's routine on the Cortex-M0+, and a long multiply on the Cortex-M3 */
void multiplies_long(uint64_t out[4], const uint32_t scalar[8], const uint32_t u[8])
{
    for (unsigned i = 0; i < 4; i++) {
        out[i] = (uint64_t)scalar[i] * u[i];
    }
}

void leaves_secret_on_stack(uint8_t out[32], const uint8_t scalar[32], const uint8_t u[32])
{
    volatile uint8_t copy = scalar[1];

    out[0] = copy ^ u[0];
}

/* In the place of x25519_fe_lookup() */
void __wrap_x25519_fe_lookup(volatile uint32_t r[24], const uint32_t *comb, uint32_t index)
{
    for (unsigned i = 0; i < 24; i++) {
        r[i] = comb[24 * index + i];
    }
}
