/* SPDX-License-Identifier: LGPL-2.1-only */

/**
 * @ingroup     sys_x25519
 * @{
 *
 * @file
 * @brief       Inversion by divsteps, in constant time
 *
 * The method is Bernstein and Yang's ("Fast constant-time gcd computation and modular inversion",
 * 2019), started at delta = 1/2, for which Wuille computed that 590 steps suffice up to 2^256.
 *
 * It begins with f = p and g = z, and each step halves g, until g = 0 and f = 1 or -1. The next n
 * steps depend on the low n bits alone, so they are taken on single words, and then applied to the
 * whole numbers as one matrix. The same matrices, without the halving, keep d * z = f * 2^steps and
 * e * z = g * 2^steps (mod p). So d and e start short, and f and g may end short.
 *
 * @}
 */

#include "fe.h"

/* The limbs are such that a sum of two products fits the CPU's constant-time multiplication. */
#if defined(X25519_ARMV6M) || defined(X25519_ARMV7M)
#  define BITS 15
typedef int32_t wide_t;
#else
#  define BITS 30
typedef int64_t wide_t;
#endif

#define STEPS     600
#define RUN_STEPS 15 /* so that a row of their matrix fits one word */
#define BATCHES   (STEPS / BITS)
#define LIMBS     ((255 + BITS - 1) / BITS)
#define MASK      ((INT32_C(1) << BITS) - 1)
#define TOP_BITS  (255 - (LIMBS - 1) * BITS)
#define WRAP      (INT32_C(19) << (BITS - TOP_BITS)) /* 2^(LIMBS * BITS) mod p */

/* All ones if a word is negative */
#define SIGN_MASK(word) (0 - ((uint32_t)(word) >> 31))

/* 2^STEPS mod p */
static const fe_t _scale = { { 0, 0, 0xa4000000, 0x5 } };

/* The limbs of two numbers, side by side. Only a number's top limb has a sign. */
typedef struct {
    int32_t first, second;
} pair_t;

/* first = u * first + v * second, and second = q * first + r * second */
typedef struct {
    int32_t u, v, q, r;
} matrix_t;

typedef struct {
    uint32_t f, g;         /* their low bits */
    uint32_t f_row, g_row; /* the matrix of this run */
    int32_t zeta;          /* -delta - 1/2 */
} steps_t;

#ifdef X25519_ARMV6M

void _divsteps(steps_t *steps) __asm__("x25519_arm_divsteps");
void _apply(pair_t *to, const pair_t *from, unsigned count,
            const matrix_t *m) __asm__("x25519_arm_apply");

#else

FE_OWN_FRAME static void _divsteps(steps_t *steps)
{
    uint32_t f = steps->f, f_row = steps->f_row;
    uint32_t g = steps->g, g_row = steps->g_row;
    int32_t zeta = steps->zeta;

    for (unsigned i = 0; i < RUN_STEPS; i++) {
        /* An odd g gains f; or, if delta is positive, it loses f, and f becomes the old g. */
        uint32_t times = x25519_opaque(g & 1) * x25519_opaque(SIGN_MASK(zeta) | 1);
        uint32_t swap = SIGN_MASK(times);

        g += times * f;
        g_row += times * f_row;
        f += g & swap;
        f_row += g_row & swap;
        zeta = (zeta ^ (int32_t)swap) - 1;
        g >>= 1;
        f_row <<= 1;
    }
    *steps = (steps_t){ f, g, f_row, g_row, zeta };
}

/* Makes count + 1 limbs out of count. `to` is `from`, or lies before it. */
FE_OWN_FRAME static void _apply(pair_t *to, const pair_t *from, unsigned count, const matrix_t *m)
{
    const int32_t u = m->u, v = m->v, q = m->q, r = m->r;
    const pair_t *end = from + count;
    wide_t first = 0, second = 0;

    do {
        int32_t x = from->first, y = from->second;

        first += (wide_t)u * x;
        first += (wide_t)v * y;
        second += (wide_t)q * x;
        second += (wide_t)r * y;
        to->first = (int32_t)(first & MASK);
        to->second = (int32_t)(second & MASK);
        first >>= BITS;
        second >>= BITS;
        to++;
    } while (++from != end);
    to->first = (int32_t)first;
    to->second = (int32_t)second;
}

#endif

/* A row is low + 2^16 * high, where both are above -2^15 and at most 2^15. */
static void _unpack(uint32_t row, int32_t *low, int32_t *high)
{
    row += 0x7fff7fff;
    *low = (int32_t)(row & 0xffff) - 0x7fff;
    *high = (int32_t)(row >> 16) - 0x7fff;
}

static void _run(steps_t *steps, matrix_t *m)
{
    steps->f_row = 1;
    steps->g_row = UINT32_C(1) << 16;
    _divsteps(steps);
    _unpack(steps->f_row, &m->u, &m->v);
    _unpack(steps->g_row, &m->q, &m->r);
}

/* The matrix of the next BITS steps */
static void _batch(steps_t *steps, matrix_t *m)
{
    _run(steps, m);
#if BITS == 2 * RUN_STEPS
    matrix_t next;
    int32_t u = m->u, v = m->v;

    _run(steps, &next);
    m->u = next.u * u + next.v * m->q;
    m->v = next.u * v + next.v * m->r;
    m->q = next.q * u + next.r * m->q;
    m->r = next.q * v + next.r * m->r;
#endif
}

/* Moves the limb beyond the last to the bottom. The second limb may end a little out of range. */
static void _fold(int32_t *lowest, int32_t *next, int32_t beyond)
{
    wide_t sum = *lowest + (wide_t)beyond * WRAP;

    *lowest = (int32_t)(sum & MASK);
    *next += (int32_t)(sum >> BITS);
}

/* f = p and g = z, which is below p */
static void _load(pair_t fg[LIMBS], const fe_t *z)
{
    for (unsigned i = 0; i < LIMBS; i++) {
        unsigned word = i * BITS / 32, shift = i * BITS % 32;
        uint32_t above = word + 1 < FE_LIMBS ? z->limb[word + 1] : 0;

        fg[i].first = MASK;
        fg[i].second = (int32_t)((z->limb[word] >> shift | above << 1 << (31 - shift)) & MASK);
    }
    fg[0].first -= 18;
    fg[LIMBS - 1].first >>= BITS - TOP_BITS;
}

/* z = d, whose LIMBS + 1 limbs come straight from _apply() */
static void _store(fe_t *z, fe_t *scratch, const pair_t *de)
{
    x25519_fe_set(z, 0);
    for (unsigned i = 0; i < LIMBS; i++) {
        unsigned word = i * BITS / 32, shift = i * BITS % 32;
        uint32_t limb = (uint32_t)de[i].first;

        z->limb[word] |= limb << shift;
        if (word + 1 < FE_LIMBS) {
            z->limb[word + 1] |= limb >> 1 >> (31 - shift);
        }
    }
    z->limb[FE_LIMBS - 1] &= FE_TOP_MASK;

    /* What lies at bit 255 and above counts 19 times. It may be negative, so p is added to it. */
    int64_t rest = (wide_t)de[LIMBS].first * WRAP + 19 * (de[LIMBS - 1].first >> TOP_BITS) - 19;

    for (unsigned i = 0; i < FE_LIMBS; i++, rest >>= 32) {
        scratch->limb[i] = (fe_limb_t)rest;
    }
    scratch->limb[FE_LIMBS - 1] ^= ~FE_TOP_MASK;
    x25519_fe_add(z, z, scratch);
}

/* z = 2^STEPS / z, for z below p */
FE_OWN_FRAME static void _divide(fe_t *z)
{
    /* The limb that the halving drops from f and g needs a place before them. */
    union {
        pair_t fg[1 + LIMBS];
        fe_t scratch;
    } work;
    pair_t *fg = &work.fg[1];
    pair_t de[LIMBS + 1];
    steps_t steps;
    matrix_t m;

    _load(fg, z);
    de[0].first = 0;
    de[0].second = 1;
    steps.zeta = -1;

    for (unsigned done = 0; done < BATCHES; done++) {
        unsigned needed = BATCHES - done + 1; /* the one more is for the sign of f */

        steps.f = (uint32_t)fg[0].first;
        steps.g = (uint32_t)fg[0].second;
        _batch(&steps, &m);
        _apply(work.fg, fg, needed < LIMBS ? needed : LIMBS, &m);
        if (done >= LIMBS) {
            _fold(&de[0].first, &de[1].first, de[LIMBS].first);
            _fold(&de[0].second, &de[1].second, de[LIMBS].second);
        }
        _apply(de, de, done < LIMBS ? done + 1 : LIMBS, &m);
    }
    uint32_t negative = (uint32_t)fg[0].first >> 1 & 1;

    _store(z, &work.scratch, de);
    x25519_fe_negate_if(z, &work.scratch, negative);
}

void x25519_fe_invert(fe_t *z)
{
    x25519_fe_mul(z, z, &_scale);
    x25519_fe_reduce(z);
    _divide(z);
}
