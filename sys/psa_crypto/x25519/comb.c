/* SPDX-License-Identifier: LGPL-2.1-only */

/**
 * @ingroup     sys_x25519
 * @{
 *
 * @file
 * @brief       Multiplication with a table
 *
 * A point and its negative have the same u. So the scalar may be replaced by its negative, and the
 * sum may change its sign at any time: in place of subtracting an entry, the sum is negated.
 *
 * @}
 */

#include "edwards.h"

/* l = 2^252 + 27742317777372353535851937790883648493 */
static const fe_t _order = { { 0x5cf5d3ed, 0x5812631a, 0xa2f79cd6, 0x14def9de, 0x00000000,
                               0x00000000, 0x00000000, 0x10000000 } };

/* Makes bits 1 to 252 of `digits` the scalar's digits: 1 where they are set, and -1 elsewhere.
 *
 * With bit 252 set, they add up to the number itself if that is odd and below 2^252. The clamped
 * scalar is 8 k with k in [2^251, 2^252), and either k or l - k is such a number. */
FE_OWN_FRAME static void _recode(fe_t *digits, const uint8_t scalar[32])
{
    fe_limb_t *k = digits->limb;

    x25519_fe_decode(digits, scalar);
    for (unsigned i = 0; i < FE_LIMBS - 1; i++) {
        k[i] = k[i] >> 3 | k[i + 1] << 29;
    }
    k[FE_LIMBS - 1] = k[FE_LIMBS - 1] >> 3 | UINT32_C(1) << 27;

    fe_limb_t even = x25519_opaque((k[0] & 1) - 1);
    fe_dlimb_t sum = even & 1;

    for (unsigned i = 0; i < FE_LIMBS; i++) {
        sum += (fe_dlimb_t)(k[i] ^ even) + (_order.limb[i] & even);
        k[i] = (fe_limb_t)sum;
        sum >>= FE_LIMB_BITS;
    }
    k[FE_LIMBS - 1] |= UINT32_C(1) << 28;
}

/* A column's bits, with the lowest tooth in bit 0 */
static uint32_t _teeth(const fe_t *digits, unsigned column)
{
    uint32_t teeth = 0;

#pragma GCC unroll 4
    for (unsigned tooth = 0; tooth < EDWARDS_TEETH; tooth++) {
        unsigned bit = 1 + column + tooth * EDWARDS_COLUMNS;

        teeth |= (digits->limb[bit / 32] >> bit % 32 & 1) << tooth;
    }
    return teeth;
}

/* Takes the digits in ratio[0], and leaves the product's u as ratio[0] / ratio[1]. */
FE_OWN_FRAME static void _sum(fe_t ratio[2], const x25519_comb_t *table, unsigned span)
{
    edwards_t sum;
    fe_t entry[3];
    uint32_t sign = 0; /* of the latest column */

    for (unsigned row = span; row-- > 0;) {
        const x25519_comb_t *comb = table;

        for (unsigned column = row; column < EDWARDS_COLUMNS; column += span, comb++) {
            uint32_t teeth = _teeth(&ratio[0], column);

            /* A column that starts with -1 is the negative of the entry with the other signs. */
            x25519_fe_lookup(entry, comb, (teeth ^ ((teeth & 1) - 1)) >> 1 & 7);
            if (column == span - 1) {
                x25519_fe_sub(&sum.e, &entry[EDWARDS_PLUS], &entry[EDWARDS_MINUS]);
                x25519_fe_add(&sum.h, &entry[EDWARDS_PLUS], &entry[EDWARDS_MINUS]);
                x25519_fe_set(&sum.f, 1);
                x25519_fe_set(&sum.g, 1);
            }
            else {
                x25519_edwards_add(&sum, entry, (teeth ^ sign) & 1);
            }
            sign = teeth;
        }
        if (row > 0) {
            x25519_edwards_double(&sum);
        }
    }

    /* u = (f + h) / (f - h), and an addition leaves both loose */
    x25519_fe_set(&sum.g, 1);
    x25519_fe_mul(&sum.h, &sum.h, &sum.g);
    x25519_fe_add(&ratio[0], &sum.f, &sum.h);
    x25519_fe_sub(&ratio[1], &sum.f, &sum.h);
}

void x25519_scalarmult_table(uint8_t out[32], const uint8_t scalar[32], const x25519_comb_t *table,
                             unsigned combs)
{
    fe_t ratio[2];

    _recode(&ratio[0], scalar);
    _sum(ratio, table, x25519_edwards_span(combs));
    x25519_fe_encode_ratio(out, ratio);
    x25519_fe_wipe_stack();
}
