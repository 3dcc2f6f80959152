/* SPDX-License-Identifier: LGPL-2.1-only */

/* Four X25519 at once, with AVX2's products of 32 by 32 bits.
 *
 * An element has ten limbs of 26 and 25 bits in turn. Sums and differences are not carried, so
 * their limbs are at most three times a tight one's. Then 19 times a limb fits 32 bits, and a
 * column of a product fits 63. */

#ifdef __x86_64__

#  include <immintrin.h>
#  include <stdint.h>

#  define TARGET  __attribute__((target("avx2")))
#  define LANES   4
#  define LIMBS   10
#  define BITS(i) (26 - (i) % 2)
#  define UNROLL  _Pragma("GCC unroll 12")

typedef uint64_t lanes_t __attribute__((vector_size(8 * LANES)));

typedef struct {
    lanes_t limb[LIMBS];
} fe_t;

TARGET static inline lanes_t _times(lanes_t a, lanes_t b)
{
    return (lanes_t)_mm256_mul_epu32((__m256i)a, (__m256i)b);
}

TARGET static inline lanes_t _all(uint64_t value)
{
    return (lanes_t){ 0 } + value;
}

/* Two chains of carries run side by side. What leaves the top limb is worth 19 in the lowest. */
TARGET static inline __attribute__((always_inline)) void _carry(fe_t *out, lanes_t column[LIMBS])
{
    static const unsigned order[] = { 0, 5, 1, 6, 2, 7, 3, 8, 4, 9, 5, 0 };

    UNROLL
    for (unsigned step = 0; step < sizeof(order) / sizeof(order[0]); step++) {
        const unsigned i = order[step];
        lanes_t carry = column[i] >> BITS(i);

        column[i] &= (UINT64_C(1) << BITS(i)) - 1;
        column[(i + 1) % LIMBS] += i + 1 < LIMBS ? carry : carry + (carry << 1) + (carry << 4);
    }
    UNROLL
    for (unsigned i = 0; i < LIMBS; i++) {
        out->limb[i] = column[i];
    }
}

/* The columns take ten of the sixteen registers. These keep GCC from spilling them: the
 * first makes it add each product at once, and the second makes it read the factors from memory. */
#  ifdef __clang__
#    define IN_REGISTER(vector)
#    define IN_MEMORY(element)
#  else
#    define IN_REGISTER(vector) __asm__("" : "+x"(vector))
#    define IN_MEMORY(element)  __asm__("" : "+m"(element)::"memory")
#  endif

/* The product of two odd limbs counts twice, as each lacks half a bit. */
TARGET static __attribute__((noinline)) void fe_mul(fe_t *out, const fe_t *a, const fe_t *b)
{
    lanes_t column[LIMBS] = { 0 };
    fe_t wrapped;

    UNROLL
    for (unsigned j = 1; j < LIMBS; j++) {
        wrapped.limb[j] = _times(b->limb[j], _all(19));
    }
    UNROLL
    for (unsigned i = 0; i < LIMBS; i++) {
        IN_MEMORY(wrapped);
        const lanes_t once = a->limb[i];
        const lanes_t twice = once + once;

        UNROLL
        for (unsigned j = 0; j < LIMBS; j++) {
            column[(i + j) % LIMBS] +=
                _times(i % 2 && j % 2 ? twice : once, i + j < LIMBS ? b->limb[j] : wrapped.limb[j]);
            IN_REGISTER(column[(i + j) % LIMBS]);
        }
    }
    _carry(out, column);
}

/* A product of two different limbs counts twice as well. */
TARGET static __attribute__((noinline)) void fe_sqr(fe_t *out, const fe_t *a)
{
    lanes_t column[LIMBS] = { 0 };
    fe_t wrapped;

    UNROLL
    for (unsigned j = LIMBS / 2; j < LIMBS; j++) {
        wrapped.limb[j] = _times(a->limb[j], _all(19));
    }
    UNROLL
    for (unsigned i = 0; i < LIMBS; i++) {
        IN_MEMORY(wrapped);
        const lanes_t doubled[3] = { a->limb[i], a->limb[i] << 1, a->limb[i] << 2 };

        UNROLL
        for (unsigned j = 0; j < LIMBS; j++) {
            if (j >= i) {
                column[(i + j) % LIMBS] += _times(doubled[(i != j) + (i % 2 && j % 2)],
                                                  i + j < LIMBS ? a->limb[j] : wrapped.limb[j]);
                IN_REGISTER(column[(i + j) % LIMBS]);
            }
        }
    }
    _carry(out, column);
}

TARGET static inline void fe_add(fe_t *out, const fe_t *a, const fe_t *b)
{
    UNROLL
    for (unsigned i = 0; i < LIMBS; i++) {
        out->limb[i] = a->limb[i] + b->limb[i];
    }
}

/* Adding 2p keeps every limb positive. */
TARGET static inline void fe_sub(fe_t *out, const fe_t *a, const fe_t *b)
{
    UNROLL
    for (unsigned i = 0; i < LIMBS; i++) {
        out->limb[i] = a->limb[i] + 2 * ((UINT64_C(1) << BITS(i)) - (i ? 1 : 19)) - b->limb[i];
    }
}

TARGET static inline void fe_scale_add(fe_t *out, const fe_t *a, const fe_t *b)
{
    lanes_t column[LIMBS];

    UNROLL
    for (unsigned i = 0; i < LIMBS; i++) {
        column[i] = _times(a->limb[i], _all(121665)) + b->limb[i];
    }
    _carry(out, column);
}

TARGET static inline void clear_registers(void)
{
    _mm256_zeroall();
}

#  include "ladder.h"

void psa_sodium_x25519_avx2(psa_sodium_x25519_t *out, const psa_sodium_x25519_t *scalars,
                            const psa_sodium_x25519_t *points, size_t count)
{
    _multiply(out, scalars, points, count);
}

#endif
