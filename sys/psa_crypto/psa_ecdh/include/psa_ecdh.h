/* SPDX-License-Identifier: LGPL-2.1-only */

#pragma once

/**
 * @defgroup    psa_ecdh Key agreement for RIOT's PSA Crypto
 * @brief       `psa_raw_key_agreement()` with X25519 and P-256, added from outside
 *
 * Applications call the standard `psa_*` functions. This header is for backends, and for those who
 * keep a key in a secure element. docs/reference/backends.md says how to choose.
 *
 * | module              | `<module>_backend_...`                                         |
 * |---------------------|----------------------------------------------------------------|
 * | `psa_ecdh_x25519`   | `builtin`, `monocypher`, `tweetnacl`, `cryptocell` or `custom` |
 * | `psa_ecdh_p256`     | `microecc`, `cryptocell` or `custom`                           |
 * | `psa_ecdh_se`       | `atecc608`, `test` or `custom`                                 |
 *
 * With `custom`, the application defines that module's part of this header.
 *
 * @warning Monocypher and TweetNaCl are not constant time on the Cortex-M0+ and M3, and micro-ecc
 *          is not on any core.
 * @{
 * @file
 */

#include "psa/crypto.h"

#ifdef __cplusplus
extern "C" {
#endif

#define PSA_ECDH_SIZE            32 /**< bytes in a private key and in a shared secret */
#define PSA_ECDH_P256_POINT_SIZE 65 /**< bytes in an uncompressed point: 4, x, y */

/** @brief  The secure element's location, for PSA_KEY_LIFETIME_FROM_PERSISTENCE_AND_LOCATION() */
#define PSA_ECDH_SE_LOCATION PSA_KEY_LOCATION_SE_MAX

/** @brief  The element holds one key. If that is persistent, it has this id */
#define PSA_ECDH_SE_KEY_ID ((psa_key_id_t)0x2ecd0001)

/**
 * @name    Tables of the X25519 backend `builtin`
 *
 * A point with a table is multiplied two to three times as fast. The base point's is in flash.
 * @{
 */
#ifndef CONFIG_PSA_ECDH_TABLE_COMBS
/** @brief  The size of a table in RAM, in combs of 768 bytes: 1 to 4. With 0 there are no tables */
#  define CONFIG_PSA_ECDH_TABLE_COMBS 2
#endif

#ifndef CONFIG_PSA_ECDH_TABLES
/** @brief  The places of psa_ecdh_x25519_prepare() */
#  define CONFIG_PSA_ECDH_TABLES 0
#endif

#ifndef CONFIG_PSA_ECDH_SPARE_TABLES
/** @brief  1 gives psa_ecdh_x25519_prepare_spare() its table, of one comb */
#  define CONFIG_PSA_ECDH_SPARE_TABLES 0
#endif

/**
 * @brief   Builds a table for a public key, unless it has one or there is no such @p place
 *
 * That takes about as long as an agreement without a table, and changes no result. The key that
 * had the place loses its table. No other thread may be in an agreement with that key meanwhile.
 */
void psa_ecdh_x25519_prepare(unsigned place, const uint8_t point[PSA_ECDH_SIZE]);

/** @brief  The same in a place of its own, for a key that serves just two agreements */
void psa_ecdh_x25519_prepare_spare(const uint8_t point[PSA_ECDH_SIZE]);
/** @} */

extern const char psa_ecdh_x25519_backend[]; /**< names the X25519 backend */
extern const char psa_ecdh_p256_backend[];   /**< names the P-256 backend */
extern const char psa_ecdh_se_backend[];     /**< names the secure element */

/**
 * @brief   The backend's X25519 of RFC 7748
 *
 * The scalar is clamped, the top bit of the point is clear, and the buffers are distinct, aligned
 * to a word and in RAM. The caller refuses a zero result.
 */
psa_status_t psa_ecdh_x25519(uint8_t out[PSA_ECDH_SIZE], const uint8_t scalar[PSA_ECDH_SIZE],
                             const uint8_t point[PSA_ECDH_SIZE]);

/**
 * @brief   The backend's P-256: the x coordinate of @p scalar times @p point
 *
 * The scalar is in [1, n - 1], the point is on the curve, and the buffers are distinct, aligned to
 * a word and in RAM.
 */
psa_status_t psa_ecdh_p256(uint8_t out[PSA_ECDH_SIZE], const uint8_t scalar[PSA_ECDH_SIZE],
                           const uint8_t point[PSA_ECDH_P256_POINT_SIZE]);

/** @brief  Replaces the element's P-256 key by a new one, and gives its public key */
psa_status_t psa_ecdh_se_generate(uint8_t public_key[PSA_ECDH_P256_POINT_SIZE]);

/** @brief  psa_ecdh_p256() with the element's key */
psa_status_t psa_ecdh_se_agree(uint8_t out[PSA_ECDH_SIZE],
                               const uint8_t point[PSA_ECDH_P256_POINT_SIZE]);

#ifdef __cplusplus
}
#endif

/** @} */
