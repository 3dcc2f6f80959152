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
 * residue. Any such number is *loose*. One below 2^255 + 2^232 is also *tight*: a sum or a
 * difference of two tight numbers wraps around 2^256 once at most.
 *
 * A result may be the same object as any operand.
 */

#include <stdint.h>

#include "x25519_arch.h"

#ifdef __cplusplus
extern "C" {
#endif

#ifdef __SIZEOF_INT128__
typedef uint64_t fe_limb_t;                         /**< one digit of an element */
__extension__ typedef unsigned __int128 fe_dlimb_t; /**< holds a limb product plus two limbs */
#else
typedef uint32_t fe_limb_t;  /**< one digit of an element */
typedef uint64_t fe_dlimb_t; /**< holds a limb product plus two limbs */
#endif

#define FE_BYTES     32                             /**< size of an encoded element */
#define FE_LIMBS     (FE_BYTES / sizeof(fe_limb_t)) /**< limbs in an element */
#define FE_LIMB_BITS (8 * sizeof(fe_limb_t))        /**< bits in a limb */
#define FE_TOP_MASK  ((fe_limb_t) - 1 >> 1)         /**< the top limb without bit 255 */

/**
 * @brief   An element of the field
 */
typedef struct {
    fe_limb_t limb[FE_LIMBS]; /**< least significant first */
} fe_t;

#ifdef X25519_PORTABLE
#  define FE_PRIMITIVE extern /**< linkage of what each implementation supplies */
#else
#  define FE_PRIMITIVE __attribute__((always_inline)) static inline
#endif

/**
 * @name    The operations that each implementation supplies
 * @{
 */
/** @brief  r = a + b; the operands are tight and the result is loose */
FE_PRIMITIVE void x25519_fe_add(fe_t *r, const fe_t *a, const fe_t *b);

/** @brief  r = a - b; the operands are tight and the result is loose */
FE_PRIMITIVE void x25519_fe_sub(fe_t *r, const fe_t *a, const fe_t *b);

/** @brief  r = a * b; the operands are loose and the result is tight */
FE_PRIMITIVE void x25519_fe_mul(fe_t *r, const fe_t *a, const fe_t *b);

/** @brief  r = a * a; the operand is loose and the result is tight */
FE_PRIMITIVE void x25519_fe_sqr(fe_t *r, const fe_t *a);

/** @brief  r = a + 121665 * b; all three are loose */
FE_PRIMITIVE void x25519_fe_add_a24(fe_t *r, const fe_t *a, const fe_t *b);

/** @brief  Copy the pair @p a to @p r if @p bit is 1, and keep @p r if it is 0 */
FE_PRIMITIVE void x25519_fe_select(fe_t r[2], const fe_t a[2], uint32_t bit);

/** @brief  Clear what the caller's earlier calls into this header left on the stack */
FE_PRIMITIVE void x25519_fe_wipe_stack(void);
/** @} */

/**
 * @brief   Read a little-endian number without its top bit; the result is tight
 */
void x25519_fe_decode(fe_t *r, const uint8_t in[FE_BYTES]);

/**
 * @brief   Write the least residue of the tight element @p a, little-endian
 */
void x25519_fe_encode(uint8_t out[FE_BYTES], const fe_t *a);

/**
 * @brief   Replace the loose element @p z by its tight inverse; zero stays zero
 *
 * @param[in,out]   z       the element
 * @param[out]      scratch working space, for the caller to wipe
 */
void x25519_fe_invert(fe_t *z, fe_t scratch[4]);

#ifdef __cplusplus
}
#endif

#ifndef X25519_PORTABLE
#  include "fe_arm.h"
#endif

/** @} */
