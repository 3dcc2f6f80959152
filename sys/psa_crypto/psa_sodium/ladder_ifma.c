/* SPDX-License-Identifier: LGPL-2.1-only */

/* Eight X25519 at once, with the products of 52 by 52 bits of AVX-512 IFMA.
 *
 * An element has five limbs of 51 bits. The instructions ignore a factor's bits above the 52nd, so
 * every operation ends with a carry, and leaves limbs below 2^51 + 2^15. A product comes in halves
 * of 52 bits: the high one counts twice in the next column. No column reaches 2^61. */

#ifdef __x86_64__

#  include <immintrin.h>
#  include <stdint.h>

#  define TARGET  __attribute__((target("avx512f,avx512ifma")))
#  define INLINE  inline __attribute__((always_inline))
#  define LANES   8
#  define LIMBS   5
#  define BITS(i) 51
#  define UNROLL  _Pragma("GCC unroll 10")

#  define LIMB_MASK ((UINT64_C(1) << 51) - 1)

typedef uint64_t lanes_t __attribute__((vector_size(8 * LANES)));

typedef struct {
    lanes_t limb[LIMBS];
} fe_t;

TARGET static INLINE lanes_t _add_low(lanes_t sum, lanes_t a, lanes_t b)
{
    return (lanes_t)_mm512_madd52lo_epu64((__m512i)sum, (__m512i)a, (__m512i)b);
}

TARGET static INLINE lanes_t _add_high(lanes_t sum, lanes_t a, lanes_t b)
{
    return (lanes_t)_mm512_madd52hi_epu64((__m512i)sum, (__m512i)a, (__m512i)b);
}

TARGET static INLINE lanes_t _all(uint64_t value)
{
    return (lanes_t){ 0 } + value;
}

/* All columns carry at once. What leaves the top limb is worth 19 in the lowest. */
TARGET static INLINE void _carry(fe_t *out, const lanes_t column[LIMBS])
{
    out->limb[0] = _add_low(column[0] & LIMB_MASK, column[LIMBS - 1] >> 51, _all(19));
    UNROLL
    for (unsigned i = 1; i < LIMBS; i++) {
        out->limb[i] = (column[i] & LIMB_MASK) + (column[i - 1] >> 51);
    }
}

/* Of ten columns, the upper five are worth 19 in the lower. */
TARGET static INLINE void _reduce(fe_t *out, const lanes_t wide[2 * LIMBS])
{
    lanes_t column[LIMBS];

    UNROLL
    for (unsigned i = 0; i < LIMBS; i++) {
        const lanes_t upper = wide[i + LIMBS];

        column[i] = wide[i] + upper + (upper << 1) + (upper << 4);
    }
    _carry(out, column);
}

TARGET static INLINE void fe_mul(fe_t *out, const fe_t *a, const fe_t *b)
{
    lanes_t wide[2 * LIMBS] = { 0 };

    UNROLL
    for (unsigned i = 0; i < LIMBS; i++) {
        UNROLL
        for (unsigned j = 0; j < LIMBS; j++) {
            wide[i + j + 1] = _add_high(wide[i + j + 1], a->limb[i], b->limb[j]);
        }
    }
    UNROLL
    for (unsigned k = 0; k < 2 * LIMBS; k++) {
        wide[k] += wide[k];
    }
    UNROLL
    for (unsigned i = 0; i < LIMBS; i++) {
        UNROLL
        for (unsigned j = 0; j < LIMBS; j++) {
            wide[i + j] = _add_low(wide[i + j], a->limb[i], b->limb[j]);
        }
    }
    _reduce(out, wide);
}

/* A product of two different limbs counts twice. So each column gathers what counts four times,
 * doubles it, adds what counts twice, doubles again, and adds the rest. */
TARGET static INLINE void fe_sqr(fe_t *out, const fe_t *a)
{
    lanes_t wide[2 * LIMBS] = { 0 };

    UNROLL
    for (unsigned weight = 4; weight > 0; weight /= 2) {
        UNROLL
        for (unsigned k = 0; k < 2 * LIMBS; k++) {
            wide[k] += wide[k];
        }
        UNROLL
        for (unsigned i = 0; i < LIMBS; i++) {
            UNROLL
            for (unsigned j = 0; j < LIMBS; j++) {
                const unsigned times = j > i ? 2 : j == i ? 1 : 0;

                if (times == weight) {
                    wide[i + j] = _add_low(wide[i + j], a->limb[i], a->limb[j]);
                }
                if (2 * times == weight) {
                    wide[i + j + 1] = _add_high(wide[i + j + 1], a->limb[i], a->limb[j]);
                }
            }
        }
    }
    _reduce(out, wide);
}

TARGET static INLINE void fe_add(fe_t *out, const fe_t *a, const fe_t *b)
{
    lanes_t column[LIMBS];

    UNROLL
    for (unsigned i = 0; i < LIMBS; i++) {
        column[i] = a->limb[i] + b->limb[i];
    }
    _carry(out, column);
}

/* Adding 2p keeps every limb positive. */
TARGET static INLINE void fe_sub(fe_t *out, const fe_t *a, const fe_t *b)
{
    lanes_t column[LIMBS];

    UNROLL
    for (unsigned i = 0; i < LIMBS; i++) {
        column[i] = a->limb[i] + 2 * (LIMB_MASK - (i ? 0 : 18)) - b->limb[i];
    }
    _carry(out, column);
}

TARGET static INLINE void fe_scale_add(fe_t *out, const fe_t *a, const fe_t *b)
{
    lanes_t column[LIMBS];

    UNROLL
    for (unsigned i = 0; i < LIMBS; i++) {
        const lanes_t below = a->limb[(i + LIMBS - 1) % LIMBS];
        const lanes_t high = _add_high(_all(0), below, _all(121665));

        column[i] = _add_low(b->limb[i], a->limb[i], _all(121665));
        column[i] = _add_low(column[i], high, _all(i ? 2 : 2 * 19));
    }
    _carry(out, column);
}

/* VZEROALL reaches only the first sixteen. */
TARGET static INLINE void clear_registers(void)
{
    __asm__ volatile(".irp n, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31\n"
                     "vpxord %%zmm\\n, %%zmm\\n, %%zmm\\n\n"
                     ".endr" ::
                         : "xmm16", "xmm17", "xmm18", "xmm19", "xmm20", "xmm21", "xmm22", "xmm23",
                           "xmm24", "xmm25", "xmm26", "xmm27", "xmm28", "xmm29", "xmm30", "xmm31",
                           "memory");
    _mm256_zeroall();
}

#  include "ladder.h"

void psa_sodium_x25519_ifma(psa_sodium_x25519_t *out, const psa_sodium_x25519_t *scalars,
                            const psa_sodium_x25519_t *points, size_t count)
{
    _multiply(out, scalars, points, count);
}

#endif
