/* SPDX-License-Identifier: LGPL-2.1-only */

/**
 * @ingroup     sys_x25519
 * @{
 *
 * @file
 * @brief       Field arithmetic in C, for the CPUs that have no assembly here
 *
 * Reduction rests on 2^255 = 19 and 2^256 = 38 (mod p).
 *
 * @}
 */

#include "fe.h"

#ifdef X25519_PORTABLE

/* More than the frames of a comb or a ladder and a multiplication within it, on a 64-bit CPU */
#  define WIPED_BYTES 1024

/* Returns the low limb of a * b + c + *carry and leaves the high limb in *carry. */
static inline fe_limb_t _muladd(fe_limb_t a, fe_limb_t b, fe_limb_t c, fe_limb_t *carry)
{
    fe_dlimb_t sum = (fe_dlimb_t)a * b + c + *carry;

    *carry = (fe_limb_t)(sum >> FE_LIMB_BITS);
    return (fe_limb_t)sum;
}

/* Returns the low limb of a + b + *carry and leaves the high limb in *carry. */
static inline fe_limb_t _add(fe_limb_t a, fe_limb_t b, fe_limb_t *carry)
{
    fe_dlimb_t sum = (fe_dlimb_t)a + b + *carry;

    *carry = (fe_limb_t)(sum >> FE_LIMB_BITS);
    return (fe_limb_t)sum;
}

/* Returns the low limb of a - b - *borrow, and sets *borrow to whether that is negative. */
static inline fe_limb_t _sub(fe_limb_t a, fe_limb_t b, fe_limb_t *borrow)
{
    fe_dlimb_t difference = (fe_dlimb_t)a - b - *borrow;

    *borrow = (fe_limb_t)(difference >> FE_LIMB_BITS) & 1;
    return (fe_limb_t)difference;
}

static inline void _clear(fe_limb_t r[FE_LIMBS])
{
    for (unsigned i = 0; i < FE_LIMBS; i++) {
        r[i] = 0;
    }
}

/* r = a + k * b (mod p), for a small k. The top limb goes first, so that all it holds from
 * bit 255 up can enter the one carry chain at the bottom. r is below 2^255 + (k + 1) * 2^224. */
static void _fold(fe_t *r, const fe_limb_t *a, const fe_limb_t *b, fe_limb_t k)
{
    fe_limb_t carry = 0;
    fe_limb_t top = _muladd(k, b[FE_LIMBS - 1], a[FE_LIMBS - 1], &carry);

    carry = 19 * (2 * carry + (top >> (FE_LIMB_BITS - 1)));
    for (unsigned i = 0; i < FE_LIMBS - 1; i++) {
        r->limb[i] = _muladd(k, b[i], a[i], &carry);
    }
    r->limb[FE_LIMBS - 1] = (top & FE_TOP_MASK) + carry;
}

void x25519_fe_add(fe_t *r, const fe_t *a, const fe_t *b)
{
    fe_limb_t carry = 0;

    for (unsigned i = 0; i < FE_LIMBS; i++) {
        r->limb[i] = _add(a->limb[i], b->limb[i], &carry);
    }
    carry *= 38;
    for (unsigned i = 0; i < FE_LIMBS; i++) {
        r->limb[i] = _add(r->limb[i], 0, &carry);
    }
}

void x25519_fe_sub(fe_t *r, const fe_t *a, const fe_t *b)
{
    fe_limb_t borrow = 0;

    for (unsigned i = 0; i < FE_LIMBS; i++) {
        r->limb[i] = _sub(a->limb[i], b->limb[i], &borrow);
    }
    borrow *= 38;
    for (unsigned i = 0; i < FE_LIMBS; i++) {
        r->limb[i] = _sub(r->limb[i], 0, &borrow);
    }
}

void x25519_fe_mul(fe_t *r, const fe_t *a, const fe_t *b)
{
    fe_limb_t t[2 * FE_LIMBS];

    _clear(t);
    for (unsigned i = 0; i < FE_LIMBS; i++) {
        fe_limb_t carry = 0;

        for (unsigned j = 0; j < FE_LIMBS; j++) {
            t[i + j] = _muladd(a->limb[i], b->limb[j], t[i + j], &carry);
        }
        t[i + FE_LIMBS] = carry;
    }
    _fold(r, t, t + FE_LIMBS, 38);
}

void x25519_fe_sqr(fe_t *r, const fe_t *a)
{
    fe_limb_t t[2 * FE_LIMBS];

    /* Each product of two different limbs, once */
    _clear(t);
    for (unsigned i = 0; i < FE_LIMBS; i++) {
        fe_limb_t carry = 0;

        for (unsigned j = i + 1; j < FE_LIMBS; j++) {
            t[i + j] = _muladd(a->limb[i], a->limb[j], t[i + j], &carry);
        }
        t[i + FE_LIMBS] = carry;
    }

    /* Twice their sum, plus the squares of the limbs */
    fe_limb_t doubling_carry = 0;
    fe_limb_t carry = 0;

    for (unsigned i = 0; i < FE_LIMBS; i++) {
        fe_limb_t even = _add(t[2 * i], t[2 * i], &doubling_carry);
        fe_limb_t odd = _add(t[2 * i + 1], t[2 * i + 1], &doubling_carry);

        t[2 * i] = _muladd(a->limb[i], a->limb[i], even, &carry);
        t[2 * i + 1] = _add(odd, 0, &carry);
    }
    _fold(r, t, t + FE_LIMBS, 38);
}

void x25519_fe_add_a24(fe_t *r, const fe_t *a, const fe_t *b)
{
    _fold(r, a->limb, b->limb, 121665);
}

void x25519_fe_select(fe_t r[2], const fe_t a[2], uint32_t bit)
{
    fe_limb_t mask = x25519_opaque(0 - bit);

    for (unsigned i = 0; i < 2; i++) {
        for (unsigned j = 0; j < FE_LIMBS; j++) {
            r[i].limb[j] ^= mask & (r[i].limb[j] ^ a[i].limb[j]);
        }
    }
}

void x25519_fe_lookup(fe_t r[3], const x25519_comb_t *comb, uint32_t index)
{
    for (unsigned i = 0; i < 3; i++) {
        x25519_fe_set(&r[i], 0);
    }
    for (uint32_t entry = 0; entry < X25519_COMB_ENTRIES; entry++) {
        fe_limb_t mask = x25519_opaque(0 - (((entry ^ index) - 1) >> 31));

        for (unsigned i = 0; i < 3; i++) {
            for (unsigned j = 0; j < FE_LIMBS; j++) {
                r[i].limb[j] |= mask & comb->entry[entry][i].limb[j];
            }
        }
    }
}

/* This frame lies where the other functions had theirs. C cannot promise more than that. */
__attribute__((noinline)) void x25519_fe_wipe_stack(void)
{
    fe_limb_t frames[WIPED_BYTES / sizeof(fe_limb_t)];
    volatile fe_limb_t *limb = frames;

    for (unsigned i = 0; i < WIPED_BYTES / sizeof(fe_limb_t); i++) {
        limb[i] = 0;
    }
}

#endif /* X25519_PORTABLE */
