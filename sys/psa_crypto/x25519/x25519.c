/* SPDX-License-Identifier: LGPL-2.1-only */

/**
 * @ingroup     sys_x25519
 * @{
 *
 * @file
 * @brief       The Montgomery ladder
 *
 * The ladder holds two multiples of the input point that differ by that point. Each step
 * replaces them by their sum and by the double of one of them. The formulas are those of
 * RFC 7748, section 5. The sum does not depend on the order of the two points, so in place of
 * the RFC's swap a step only selects the point to double.
 *
 * ladder_armv7em.inc does the same for the Cortex-M4.
 *
 * @}
 */

#include "x25519.h"
#include "fe.h"

#ifdef X25519_ARMV7EM

FE_OWN_FRAME static void _ladder(fe_t ratio[2], const uint8_t scalar[32])
{
    x25519_fe_decode(&ratio[1], scalar);
    FE_ARM_CALL(ladder, ratio, 0, 0);
}

#else

/* Clamping sets this bit, clears the one above it, and clears those below LOWEST_BIT. */
#  define HIGHEST_BIT 254
#  define LOWEST_BIT  3

/* A, B, C and D of the RFC: x2 + z2, x2 - z2, x3 + z3 and x3 - z3 */
enum {
    A,
    B,
    C,
    D
};

typedef struct {
    fe_t x1;     /* the input point */
    fe_t x2, z2; /* the latest double */
    fe_t x3, z3; /* the latest sum */
    fe_t t[4];
} ladder_t;

static uint32_t _clamped_bit(const uint8_t scalar[32], unsigned position)
{
    if (position == HIGHEST_BIT) {
        return 1;
    }
    if (position < LOWEST_BIT) {
        return 0;
    }
    return (scalar[position / 8] >> (position % 8)) & 1;
}

/* (x3 : z3) = the sum of the points in (A, B) and (C, D). Overwrites x2 and z2. */
static void _add(ladder_t *l)
{
    x25519_fe_mul(&l->x2, &l->t[D], &l->t[A]);
    x25519_fe_mul(&l->z2, &l->t[C], &l->t[B]);
    x25519_fe_add(&l->x3, &l->x2, &l->z2);
    x25519_fe_sub(&l->z3, &l->x2, &l->z2);
    x25519_fe_sqr(&l->x3, &l->x3);
    x25519_fe_sqr(&l->z3, &l->z3);
    x25519_fe_mul(&l->z3, &l->z3, &l->x1);
}

/* (x2 : z2) = the double of the point in (A, B). Overwrites A and B. */
static void _double(ladder_t *l)
{
    x25519_fe_sqr(&l->t[A], &l->t[A]);
    x25519_fe_sqr(&l->t[B], &l->t[B]);
    x25519_fe_mul(&l->x2, &l->t[A], &l->t[B]);
    x25519_fe_sub(&l->t[B], &l->t[A], &l->t[B]);
    x25519_fe_add_a24(&l->t[A], &l->t[A], &l->t[B]);
    x25519_fe_mul(&l->z2, &l->t[A], &l->t[B]);
}

/* Takes the point in ratio[0], and leaves its multiple as ratio[0] / ratio[1]. */
FE_OWN_FRAME static void _ladder(fe_t ratio[2], const uint8_t scalar[32])
{
    ladder_t l;
    uint32_t previous = 0;

    x25519_fe_copy(&l.x1, &ratio[0]);
    x25519_fe_copy(&l.x2, &ratio[0]);
    x25519_fe_copy(&l.x3, &ratio[0]);
    x25519_fe_set(&l.z2, 1);
    x25519_fe_set(&l.z3, 1);

    for (unsigned position = HIGHEST_BIT + 1; position-- > 0;) {
        x25519_fe_add(&l.t[A], &l.x2, &l.z2);
        x25519_fe_sub(&l.t[B], &l.x2, &l.z2);
        x25519_fe_add(&l.t[C], &l.x3, &l.z3);
        x25519_fe_sub(&l.t[D], &l.x3, &l.z3);

        /* The first sum is the input point, and the trailing zero bits need no sum. */
        if (position < HIGHEST_BIT && position >= LOWEST_BIT) {
            _add(&l);
        }

        uint32_t bit = _clamped_bit(scalar, position);

        x25519_fe_select(&l.t[A], &l.t[C], bit ^ previous);
        previous = bit;
        _double(&l);
    }
    x25519_fe_copy(&ratio[0], &l.x2);
    x25519_fe_copy(&ratio[1], &l.z2);
}

#endif

void x25519_scalarmult(uint8_t out[32], const uint8_t scalar[32], const uint8_t u[32])
{
    fe_t ratio[2];

    x25519_fe_decode(&ratio[0], u);
    _ladder(ratio, scalar);
    x25519_fe_encode_ratio(out, ratio);
    x25519_fe_wipe_stack();
}
