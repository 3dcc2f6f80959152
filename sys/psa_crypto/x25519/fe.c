/* SPDX-License-Identifier: LGPL-2.1-only */

/**
 * @ingroup     sys_x25519
 * @{
 *
 * @file
 * @brief       The field operations that all CPUs share, but for the inversion
 *
 * @}
 */

#include "fe.h"

void x25519_fe_decode(fe_t *r, const uint8_t in[FE_BYTES])
{
    for (unsigned i = 0; i < FE_LIMBS; i++) {
        fe_limb_t limb = 0;

        for (unsigned j = 0; j < FE_LIMB_BITS; j += 8) {
            limb |= (fe_limb_t)*in++ << j;
        }
        r->limb[i] = limb;
    }
    r->limb[FE_LIMBS - 1] &= FE_TOP_MASK;
}

void x25519_fe_reduce(fe_t *r)
{
    /* A tight element is below 2p, and it is at least p just if adding 19 sets bit 255. */
    fe_dlimb_t sum = 19;

    for (unsigned i = 0; i < FE_LIMBS - 1; i++) {
        sum = (sum + r->limb[i]) >> FE_LIMB_BITS;
    }
    fe_limb_t excess = ((fe_limb_t)sum + r->limb[FE_LIMBS - 1]) >> (FE_LIMB_BITS - 1);

    /* To subtract p, add 19 and drop that bit. */
    sum = 19 * x25519_opaque(excess);
    for (unsigned i = 0; i < FE_LIMBS; i++) {
        sum += r->limb[i];
        r->limb[i] = (fe_limb_t)sum;
        sum >>= FE_LIMB_BITS;
    }
    r->limb[FE_LIMBS - 1] &= FE_TOP_MASK;
}

void x25519_fe_set(fe_t *r, fe_limb_t word)
{
    /* or the compiler calls memset(), which goes byte by byte on a board */
    fe_limb_t zero = x25519_opaque(0);

#pragma GCC unroll 8
    for (unsigned i = 0; i < FE_LIMBS; i++) {
        r->limb[i] = i == 0 ? word : zero;
    }
}

void x25519_fe_copy(fe_t *r, const fe_t *a)
{
    for (unsigned i = 0; i < FE_LIMBS; i++) {
        r->limb[i] = x25519_opaque(a->limb[i]); /* or the compiler calls memcpy() */
    }
}

void x25519_fe_negate_if(fe_t *r, fe_t *scratch, uint32_t bit)
{
    fe_limb_t mask = x25519_opaque(0 - bit);

    /* Flipping all bits gives 2^256 - 1 - r, which is 37 - r. */
#pragma GCC unroll 8
    for (unsigned i = 0; i < FE_LIMBS; i++) {
        r->limb[i] ^= mask;
    }
    x25519_fe_set(scratch, 37 & mask);
    x25519_fe_sub(r, r, scratch);
}

void x25519_fe_encode_ratio(uint8_t out[FE_BYTES], fe_t ratio[2])
{
    x25519_fe_invert(&ratio[1]);
    x25519_fe_mul(&ratio[0], &ratio[0], &ratio[1]);
    x25519_fe_reduce(&ratio[0]);
    for (unsigned i = 0; i < FE_BYTES; i++) {
        out[i] = (uint8_t)(ratio[0].limb[i / 4] >> 8 * (i % 4));
    }
    x25519_fe_set(&ratio[0], 0);
    x25519_fe_set(&ratio[1], 0);
    __asm__ volatile("" : : "r"(ratio) : "memory"); /* so that the wiping stays */
}
