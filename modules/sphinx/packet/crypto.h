/* SPDX-License-Identifier: LGPL-2.1-only */

#pragma once

/**
 * @ingroup     sphinx
 * @{
 * @file
 * @brief       The primitives (internal). All but the scalar arithmetic go through PSA
 *
 * A function that returns an int returns 0, or SPHINX_ERR_CRYPTO unless it says otherwise.
 * A `suite` is a PKI_SUITE_* that is built in. In both suites a point is its x coordinate.
 */

#include "core/build.h"
#include "psa/crypto.h"
#include "sphinx/config.h"
#include "sphinx/types.h"

#ifdef __cplusplus
extern "C" {
#endif

#define SPHINX_KEY_SIZE        32 /**< bytes in a key, a scalar, a point and a whole HMAC */
#define SPHINX_P256_POINT_SIZE 65 /**< bytes in a P-256 point as PSA takes it */

/** @brief  Longest stream that a packet needs: a continuous header's, or a body's in rounds */
#define SPHINX_STREAM_MAX (CONFIG_SPHINX_DATA_MAX > 91 ? CONFIG_SPHINX_DATA_MAX + 89 : 180)

/** @brief  Makes a result that must be checked */
#define SPHINX_MUST_CHECK __attribute__((warn_unused_result))

extern const uint8_t sphinx_base_point[SPHINX_KEY_SIZE];      /**< of X25519 */
extern const uint8_t sphinx_p256_base_point[SPHINX_KEY_SIZE]; /**< of P-256 */

/** @brief  Whether @p suite is P-256; constantly false in a build without that suite */
static inline bool sphinx_is_p256(unsigned suite)
{
    return IS_USED(MODULE_SPHINX_P256) && suite == PKI_SUITE_P256;
}

/** @brief  Whether this build has a suite */
static inline bool sphinx_has_suite(unsigned suite)
{
    return suite == PKI_SUITE_X25519 || sphinx_is_p256(suite);
}

/** @brief  The base point of a suite */
static inline const uint8_t *sphinx_base_of(unsigned suite)
{
    return sphinx_is_p256(suite) ? sphinx_p256_base_point : sphinx_base_point;
}

/** @brief  Sets PSA up; may be called again */
SPHINX_MUST_CHECK int sphinx_crypto_init(void);

/**
 * @brief   Fills @p out from the cryptographic generator
 * @retval  SPHINX_ERR_NO_ENTROPY   the generator has no seed yet
 */
SPHINX_MUST_CHECK int sphinx_random(void *out, size_t length);

/** @brief  Imports a private key that serves key agreement and cannot be exported */
SPHINX_MUST_CHECK int sphinx_key_import(unsigned suite, const uint8_t bytes[SPHINX_KEY_SIZE],
                                        psa_key_id_t *key);

/** @brief  Where PSA is to keep a key; all zeros is RAM */
typedef struct {
    psa_key_id_t id;             /**< of a persistent key, else 0 */
    psa_key_location_t location; /**< of a secure element, else 0 */
} sphinx_key_place_t;

/**
 * @brief   Like sphinx_key_import(), to any place. Without @p bytes, PSA generates the key
 * @retval  SPHINX_ERR_NO_ENTROPY   the generator has no seed yet
 * @retval  SPHINX_ERR_STORAGE      the key could not be stored
 */
SPHINX_MUST_CHECK int sphinx_key_create(unsigned suite, const uint8_t *bytes,
                                        sphinx_key_place_t place, psa_key_id_t *key);

/**
 * @brief   Finds a persistent key, its location and its suite, which may not be built in
 * @retval  SPHINX_ERR_NO_KEY       there is none
 * @retval  SPHINX_ERR_STORAGE      it cannot be read
 */
SPHINX_MUST_CHECK int sphinx_key_find(psa_key_id_t key, unsigned *suite,
                                      psa_key_location_t *location);

/** @brief  Destroys a key; 0 stands for none. False if it is still there */
bool sphinx_key_destroy(psa_key_id_t key);

/**
 * @brief   Multiplies @p point by a key that PSA holds; @p out may be @p point
 * @retval  -EINVAL     the point has a small order (X25519), or is not on the curve (P-256)
 */
SPHINX_MUST_CHECK int sphinx_agree(unsigned suite, psa_key_id_t key,
                                   const uint8_t point[SPHINX_KEY_SIZE],
                                   uint8_t out[SPHINX_KEY_SIZE]);

/** @brief  sphinx_agree() with any 32 bytes, clamped or reduced, as a scalar that is used once */
SPHINX_MUST_CHECK int sphinx_scalarmult(unsigned suite, const uint8_t scalar[SPHINX_KEY_SIZE],
                                        const uint8_t point[SPHINX_KEY_SIZE],
                                        uint8_t out[SPHINX_KEY_SIZE]);

/**
 * @brief   sphinx_scalarmult() of a point that will come again, and thus is worth a table
 *
 * The base point needs no such hint.
 *
 * @param[in]   place   which table it gets, from 0 up. The point that had it loses it. A place
 *                      beyond the backend's tables only makes the call slower
 */
SPHINX_MUST_CHECK int sphinx_scalarmult_fixed(unsigned suite, unsigned place,
                                              const uint8_t scalar[SPHINX_KEY_SIZE],
                                              const uint8_t point[SPHINX_KEY_SIZE],
                                              uint8_t out[SPHINX_KEY_SIZE]);

/** @brief  sphinx_agree() with a point that sphinx_scalarmult() will multiply next, as in a hop */
SPHINX_MUST_CHECK int sphinx_agree_first(unsigned suite, psa_key_id_t key,
                                         const uint8_t point[SPHINX_KEY_SIZE],
                                         uint8_t out[SPHINX_KEY_SIZE]);

/** @brief  HMAC-SHA-256, with a key of at most 32 bytes */
SPHINX_MUST_CHECK int sphinx_hmac(const uint8_t *key, size_t key_length, const uint8_t *data,
                                  size_t length, uint8_t out[SPHINX_KEY_SIZE]);

/** @brief  XORs the ChaCha20 stream of @p key and @p label into at most SPHINX_STREAM_MAX bytes */
SPHINX_MUST_CHECK int sphinx_stream_xor(const uint8_t key[SPHINX_KEY_SIZE], uint8_t label,
                                        uint8_t *data, size_t length);

/** @brief  Writes that stream to @p out */
SPHINX_MUST_CHECK int sphinx_stream(const uint8_t key[SPHINX_KEY_SIZE], uint8_t label, uint8_t *out,
                                    size_t length);

/**
 * @brief   Replaces @p scalar by one that X25519 treats as its product with @p factor
 *
 * Both are taken as X25519 takes them: clamped. Constant time.
 *
 * @return  false, about once in 2^126, if there is no such scalar
 */
SPHINX_MUST_CHECK bool sphinx_scalar_blind(uint8_t scalar[SPHINX_KEY_SIZE],
                                           const uint8_t factor[SPHINX_KEY_SIZE]);

/**
 * @brief   Finds a P-256 point with the coordinate @p x
 * @return  false unless 0 < x < p and there is such a point
 */
SPHINX_MUST_CHECK bool sphinx_p256_lift(uint8_t point[SPHINX_P256_POINT_SIZE],
                                        const uint8_t x[SPHINX_KEY_SIZE]);

/** @brief  Makes any bytes a P-256 scalar: their value modulo n, or 1 in the place of 0 */
void sphinx_p256_reduce(uint8_t out[SPHINX_KEY_SIZE], const uint8_t in[SPHINX_KEY_SIZE]);

/** @brief  Multiplies @p scalar by @p factor modulo n, after reducing both. Constant time */
void sphinx_p256_blind(uint8_t scalar[SPHINX_KEY_SIZE], const uint8_t factor[SPHINX_KEY_SIZE]);

/**
 * @brief   Runs known-answer tests on the backends that @p suite uses
 * @retval  SPHINX_ERR_SELF_TEST    an answer was wrong, or there was none
 */
SPHINX_MUST_CHECK int sphinx_self_test(unsigned suite);

/** @brief  Compares in constant time */
SPHINX_MUST_CHECK bool sphinx_equal(const void *a, const void *b, size_t length);

/** @brief  Whether all bytes are zero, in constant time */
SPHINX_MUST_CHECK bool sphinx_is_zero(const void *data, size_t length);

/** @brief  XORs @p mask into @p data */
void sphinx_xor(uint8_t *data, const uint8_t *mask, size_t length);

/** @brief  Zeroes memory in a way that the compiler keeps */
void sphinx_wipe(void *data, size_t length);

/** @brief  Writes the low @p length bytes of @p value, big-endian */
void sphinx_put(uint8_t *out, uint64_t value, size_t length);

/** @brief  Reads @p length bytes, big-endian */
uint64_t sphinx_get(const uint8_t *in, size_t length);

#ifdef __cplusplus
}
#endif

/** @} */
