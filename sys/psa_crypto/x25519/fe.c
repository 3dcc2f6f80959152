/* SPDX-License-Identifier: LGPL-2.1-only */

/**
 * @ingroup     sys_x25519
 * @{
 *
 * @file
 * @brief       The field operations that all CPUs share: encoding and inversion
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

void x25519_fe_encode(uint8_t out[FE_BYTES], const fe_t *a)
{
    /* A tight element is below 2p, and it is at least p just if adding 19 sets bit 255. */
    fe_dlimb_t sum = 19;

    for (unsigned i = 0; i < FE_LIMBS - 1; i++) {
        sum = (sum + a->limb[i]) >> FE_LIMB_BITS;
    }
    fe_limb_t excess = ((fe_limb_t)sum + a->limb[FE_LIMBS - 1]) >> (FE_LIMB_BITS - 1);

    /* To subtract p, add 19 and drop that bit. */
    sum = 19 * excess;
    for (unsigned i = 0; i < FE_LIMBS; i++) {
        sum += a->limb[i];
        for (unsigned j = 0; j < sizeof(fe_limb_t); j++) {
            out[i * sizeof(fe_limb_t) + j] = (uint8_t)sum;
            sum >>= 8;
        }
    }
    out[FE_BYTES - 1] &= 0x7f;
}

/* r = a^(2^n) * b, for n > 0 and r other than b */
static void _sqr_n_mul(fe_t *r, const fe_t *a, unsigned n, const fe_t *b)
{
    x25519_fe_sqr(r, a);
    while (--n) {
        x25519_fe_sqr(r, r);
    }
    x25519_fe_mul(r, r, b);
}

void x25519_fe_invert(fe_t *z, fe_t scratch[4])
{
    fe_t *a = &scratch[0];
    fe_t *b = &scratch[1];
    fe_t *c = &scratch[2];
    fe_t *d = &scratch[3];

    /* Raise to the power p - 2. Each comment is the exponent reached. */
    x25519_fe_sqr(a, z);      /* 2 */
    _sqr_n_mul(b, a, 2, z);   /* 9 */
    x25519_fe_mul(d, a, b);   /* 11 */
    _sqr_n_mul(a, d, 1, b);   /* 2^5 - 1 */
    _sqr_n_mul(b, a, 5, a);   /* 2^10 - 1 */
    _sqr_n_mul(a, b, 10, b);  /* 2^20 - 1 */
    _sqr_n_mul(c, a, 20, a);  /* 2^40 - 1 */
    _sqr_n_mul(a, c, 10, b);  /* 2^50 - 1 */
    _sqr_n_mul(b, a, 50, a);  /* 2^100 - 1 */
    _sqr_n_mul(c, b, 100, b); /* 2^200 - 1 */
    _sqr_n_mul(b, c, 50, a);  /* 2^250 - 1 */
    _sqr_n_mul(z, b, 5, d);   /* 2^255 - 21 */
}
