/* SPDX-License-Identifier: LGPL-2.1-only */

#pragma once

/**
 * @defgroup    psa_ecdh Key agreement for RIOT's PSA Crypto
 * @brief       `psa_raw_key_agreement()` and X25519 keys, added from outside
 *
 * Applications call the standard `psa_*` functions. This header is for backends. The module
 * `psa_ecdh_x25519` uses ours unless the application names another:
 *
 * | module                              | constant time                   |
 * |-------------------------------------|---------------------------------|
 * | `psa_ecdh_x25519_backend_builtin`   | yes                             |
 * | `psa_ecdh_x25519_backend_tweetnacl` | not on the Cortex-M0+ and M3    |
 * | `psa_ecdh_x25519_backend_custom`    | the application defines it      |
 * @{
 * @file
 */

#include "psa/crypto.h"

#ifdef __cplusplus
extern "C" {
#endif

#define PSA_ECDH_X25519_SIZE 32 /**< bytes in a key and in a shared secret */

/** @brief  Names the X25519 backend */
extern const char psa_ecdh_x25519_backend[];

/**
 * @brief   The backend's X25519 of RFC 7748
 *
 * The scalar is clamped, the top bit of the point is clear, and the buffers are distinct, aligned
 * to a word and in RAM. The caller refuses a zero result.
 */
psa_status_t psa_ecdh_x25519(uint8_t out[PSA_ECDH_X25519_SIZE],
                             const uint8_t scalar[PSA_ECDH_X25519_SIZE],
                             const uint8_t point[PSA_ECDH_X25519_SIZE]);

#ifdef __cplusplus
}
#endif

/** @} */
