/* SPDX-License-Identifier: LGPL-2.1-only */

#pragma once

/**
 * @ingroup     sys_x25519
 * @{
 *
 * @file
 * @brief       Arithmetic modulo p = 2^255 - 19 (internal)
 *
 * An element is a 256-bit number in full limbs, least significant first, and stands for its
 * residue. Any such number is *loose*. One below 2^255 + 2^232 is also *tight*: adding or
 * subtracting it wraps around 2^256 once at most, even after making up for that wrap.
 *
 * A result may be the same object as any operand.
 */

#include <stdint.h>

#include "x25519.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef uint32_t fe_limb_t;  /**< one digit of an element */
typedef uint64_t fe_dlimb_t; /**< holds a limb product plus two limbs */
typedef x25519_fe_t fe_t;    /**< an element of the field */

#define FE_BYTES     32          /**< size of an encoded element */
#define FE_LIMBS     8           /**< limbs in an element */
#define FE_LIMB_BITS 32          /**< bits in a limb */
#define FE_TOP_MASK  0x7fffffffU /**< the top limb without bit 255 */

/** @brief  Gives a function its own frame, which is thus gone before the next one needs room */
#define FE_OWN_FRAME __attribute__((noinline))

#ifdef X25519_PORTABLE
#  define FE_PRIMITIVE extern /**< linkage of what each implementation supplies */
#else
#  define FE_PRIMITIVE __attribute__((always_inline)) static inline
#endif

/**
 * @name    The operations that each implementation supplies
 * @{
 */
/** @brief  r = a + b; @p b is tight, and the others are loose */
FE_PRIMITIVE void x25519_fe_add(fe_t *r, const fe_t *a, const fe_t *b);

/** @brief  r = a - b; @p b is tight, and the others are loose */
FE_PRIMITIVE void x25519_fe_sub(fe_t *r, const fe_t *a, const fe_t *b);

/** @brief  r = a * b; the operands are loose and the result is tight */
FE_PRIMITIVE void x25519_fe_mul(fe_t *r, const fe_t *a, const fe_t *b);

/** @brief  r = a * a; the operand is loose and the result is tight */
FE_PRIMITIVE void x25519_fe_sqr(fe_t *r, const fe_t *a);

/** @brief  r = a + 121665 * b; all three are loose */
FE_PRIMITIVE void x25519_fe_add_a24(fe_t *r, const fe_t *a, const fe_t *b);

/** @brief  Copy the pair @p a to @p r if @p bit is 1, and keep @p r if it is 0 */
FE_PRIMITIVE void x25519_fe_select(fe_t r[2], const fe_t a[2], uint32_t bit);

/** @brief  Copy entry @p index of @p comb to @p r, reading all entries */
FE_PRIMITIVE void x25519_fe_lookup(fe_t r[3], const x25519_comb_t *comb, uint32_t index);

/** @brief  Clear what the caller's earlier calls left on the stack */
FE_PRIMITIVE void x25519_fe_wipe_stack(void);
/** @} */

/**
 * @brief   Read a little-endian number without its top bit; the result is tight
 */
void x25519_fe_decode(fe_t *r, const uint8_t in[FE_BYTES]);

/**
 * @brief   Replace the tight element @p r by its least residue
 */
void x25519_fe_reduce(fe_t *r);

/**
 * @brief   r = @p word
 */
void x25519_fe_set(fe_t *r, fe_limb_t word);

/**
 * @brief   r = a
 */
void x25519_fe_copy(fe_t *r, const fe_t *a);

/**
 * @brief   Negate the loose element @p r if @p bit is 1, and keep it if it is 0
 *
 * @param[in,out]   r       the element
 * @param[out]      scratch working space
 * @param[in]       bit     may be secret
 */
void x25519_fe_negate_if(fe_t *r, fe_t *scratch, uint32_t bit);

/**
 * @brief   Replace the loose element @p z by its loose inverse; zero stays zero
 */
void x25519_fe_invert(fe_t *z);

/**
 * @brief   Write the least residue of @p ratio[0] / @p ratio[1], which are loose, and wipe both
 */
void x25519_fe_encode_ratio(uint8_t out[FE_BYTES], fe_t ratio[2]);

/**
 * @brief   Hide a value from the compiler, which might branch on it if it knew that it is 0 or 1
 */
__attribute__((always_inline)) static inline uint32_t x25519_opaque(uint32_t value)
{
    __asm__("" : "+r"(value));
    return value;
}

#ifdef __cplusplus
}
#endif

#ifndef X25519_PORTABLE
#  include "fe_arm.h"
#endif

/** @} */
