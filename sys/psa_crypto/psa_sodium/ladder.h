/* SPDX-License-Identifier: LGPL-2.1-only */

/* The Montgomery ladder of RFC 7748, for as many multiplications at once as a vector has lanes.
 * Each file that includes this has defined the field for its instructions:
 *
 * TARGET, LANES, lanes_t    the attribute of its functions, and a vector of that many 64-bit
 * numbers LIMBS, BITS(i), fe_t      a field element in each lane, whose limb i has BITS(i) bits
 * fe_mul, fe_sqr            take any element, and give one that is *tight*: each limb is at most a
 *                           little above its bits
 * fe_add, fe_sub            take tight elements, and give one that is good for those two
 * fe_scale_add              121665 a + b, tight, of a difference and a tight b
 * clear_registers           zeroes all vector registers
 *
 * Any output may be an input. */

#include <string.h>

#include "many.h"

#define VECTORS_MAX (PSA_SODIUM_MANY_MAX / LANES)
#define MASK(i)     ((UINT64_C(1) << BITS(i)) - 1)

/* 256 bits in each lane, the low word first */
typedef struct {
    lanes_t word[4];
} words_t;

/* Lanes past `count` get zeros. x86 is little-endian, as X25519's bytes are. */
TARGET static void _read(words_t *words, const psa_sodium_x25519_t *in, size_t count)
{
    memset(words, 0, sizeof(*words));
    for (size_t lane = 0; lane < LANES && lane < count; lane++) {
        for (unsigned i = 0; i < 4; i++) {
            uint64_t word;

            memcpy(&word, in[lane] + 8 * i, sizeof(word));
            words->word[i][lane] = word;
        }
    }
}

TARGET static void _write(psa_sodium_x25519_t *out, const words_t *words, size_t count)
{
    for (size_t lane = 0; lane < LANES && lane < count; lane++) {
        for (unsigned i = 0; i < 4; i++) {
            uint64_t word = words->word[i][lane];

            memcpy(out[lane] + 8 * i, &word, sizeof(word));
        }
    }
}

/* Leaves out the top bit */
TARGET static void fe_from_words(fe_t *out, const words_t *words)
{
    for (unsigned i = 0, at = 0; i < LIMBS; at += BITS(i), i++) {
        lanes_t limb = words->word[at / 64] >> at % 64;

        if (at % 64 + BITS(i) > 64) {
            limb |= words->word[at / 64 + 1] << (64 - at % 64);
        }
        out->limb[i] = limb & MASK(i);
    }
}

/* A tight element is below 2p. So it is at least p exactly if adding 19 carries out of 255 bits. */
TARGET static void fe_to_words(words_t *words, const fe_t *tight)
{
    lanes_t carry = (lanes_t){ 0 } + 19;

    for (unsigned i = 0; i < LIMBS; i++) {
        carry = (tight->limb[i] + carry) >> BITS(i);
    }
    carry = (0 - carry) & 19;
    memset(words, 0, sizeof(*words));
    for (unsigned i = 0, at = 0; i < LIMBS; at += BITS(i), i++) {
        lanes_t limb = (tight->limb[i] + carry) & MASK(i);

        carry = (tight->limb[i] + carry) >> BITS(i);
        words->word[at / 64] |= limb << at % 64;
        if (at % 64 + BITS(i) > 64) {
            words->word[at / 64 + 1] |= limb >> (64 - at % 64);
        }
    }
}

TARGET static void fe_set(fe_t *out, uint64_t small)
{
    memset(out, 0, sizeof(*out));
    out->limb[0] += small;
}

/* Replaces `kept` by `other` in the lanes where `mask` is all ones */
TARGET static inline void fe_select(fe_t *kept, const fe_t *other, lanes_t mask)
{
#pragma GCC unroll 10
    for (unsigned i = 0; i < LIMBS; i++) {
        kept->limb[i] ^= (kept->limb[i] ^ other->limb[i]) & mask;
    }
}

/* All ones in the lanes where a tight element is zero */
TARGET static lanes_t fe_is_zero(const fe_t *tight)
{
    words_t words;

    fe_to_words(&words, tight);
    lanes_t any = words.word[0] | words.word[1] | words.word[2] | words.word[3];
    return ((any | (0 - any)) >> 63) - 1;
}

/* a^(2^n) b */
TARGET static void fe_shift_in(fe_t *out, const fe_t *a, unsigned n, const fe_t *b)
{
    fe_t power = *a;

    while (n-- > 0) {
        fe_sqr(&power, &power);
    }
    fe_mul(out, &power, b);
}

/* z^(p - 2), where p - 2 is 250 ones and then 01011. `ones_n` is z to the power of n ones. */
TARGET static void fe_invert(fe_t *out, const fe_t *z)
{
    fe_t nine, eleven, ones_5, ones_10, ones_50, ones;

    fe_shift_in(&nine, z, 3, z);
    fe_shift_in(&eleven, z, 1, &nine);
    fe_shift_in(&ones_5, &eleven, 1, &nine);
    fe_shift_in(&ones_10, &ones_5, 5, &ones_5);
    fe_shift_in(&ones, &ones_10, 10, &ones_10);
    fe_shift_in(&ones, &ones, 20, &ones);
    fe_shift_in(&ones_50, &ones, 10, &ones_10);
    fe_shift_in(&ones, &ones_50, 50, &ones_50);
    fe_shift_in(&ones, &ones, 100, &ones);
    fe_shift_in(&ones, &ones, 50, &ones_50);
    fe_shift_in(out, &ones, 5, &eleven);
}

/* Of two neighbouring multiples of the point, (x : z) is the one that was doubled last. Their sum
 * does not depend on their order, so nothing is swapped: a step only selects which one it doubles.
 *
 * Clamping sets bit 254, so the first step doubles the point itself. It clears the last three bits,
 * so those steps need no sum. */
TARGET static void _climb(fe_t *x, fe_t *z, const words_t *scalar, const fe_t *point)
{
    fe_t other_x = *point;
    fe_t other_z, sum, difference, other_sum, other_difference;
    lanes_t last_bit = { 0 };

    *x = *point;
    fe_set(z, 1);
    fe_set(&other_z, 1);
    for (unsigned at = 255; at-- > 0;) {
        lanes_t bit = 0 - (scalar->word[at / 64] >> at % 64 & 1);

        fe_add(&sum, x, z);
        fe_sub(&difference, x, z);
        fe_add(&other_sum, &other_x, &other_z);
        fe_sub(&other_difference, &other_x, &other_z);
        if (at < 254 && at >= 3) {
            fe_mul(x, &other_difference, &sum);
            fe_mul(z, &difference, &other_sum);
            fe_add(&other_x, x, z);
            fe_sub(&other_z, x, z);
            fe_sqr(&other_x, &other_x);
            fe_sqr(&other_z, &other_z);
            fe_mul(&other_z, &other_z, point);
        }
        fe_select(&sum, &other_sum, bit ^ last_bit);
        fe_select(&difference, &other_difference, bit ^ last_bit);
        last_bit = bit;

        fe_sqr(&sum, &sum);
        fe_sqr(&difference, &difference);
        fe_mul(x, &sum, &difference);
        fe_sub(&difference, &sum, &difference);
        fe_scale_add(&sum, &difference, &sum);
        fe_mul(z, &difference, &sum);
    }
}

/* All share one inversion, by Montgomery's trick. A denominator of zero would spoil the others, so
 * (x : 0) becomes (0 : 1). */
TARGET static void _multiply(psa_sodium_x25519_t *out, const psa_sodium_x25519_t *scalars,
                             const psa_sodium_x25519_t *points, size_t count)
{
    const size_t vectors = (count + LANES - 1) / LANES;
    fe_t x[VECTORS_MAX], z[VECTORS_MAX];
    fe_t point, zero, one, product;
    words_t words;

    fe_set(&zero, 0);
    fe_set(&one, 1);
    product = one;
    for (size_t i = 0; i < vectors; i++) {
        _read(&words, points + i * LANES, count - i * LANES);
        fe_from_words(&point, &words);
        _read(&words, scalars + i * LANES, count - i * LANES);
        words.word[0] &= ~UINT64_C(7);
        words.word[3] |= UINT64_C(1) << 62;
        _climb(&x[i], &z[i], &words, &point);

        lanes_t is_zero = fe_is_zero(&z[i]);
        fe_select(&x[i], &zero, is_zero);
        fe_select(&z[i], &one, is_zero);
        fe_mul(&x[i], &x[i], &product);
        fe_mul(&product, &product, &z[i]);
    }
    fe_invert(&product, &product);
    for (size_t i = vectors; i-- > 0;) {
        fe_mul(&x[i], &x[i], &product);
        fe_mul(&product, &product, &z[i]);
        fe_to_words(&words, &x[i]);
        _write(out + i * LANES, &words, count - i * LANES);
    }
    clear_registers();
}
