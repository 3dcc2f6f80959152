/* SPDX-License-Identifier: LGPL-2.1-only */

#pragma once

/**
 * @ingroup     psa_ecdh
 * @{
 * @file
 * @brief       What RIOT's PSA would call if it had hooks for key agreement
 *
 * riot_fixes makes those calls. An argument `riot` is RIOT's own version of the function, for the
 * keys that are not served here.
 */

#include <stdbool.h>

#include "psa_crypto_slot_management.h"

#ifdef __cplusplus
extern "C" {
#endif

/** @brief  Whether a key with these attributes, which may be NULL, is one for key agreement */
bool psa_ecdh_serves(const psa_key_attributes_t *attributes);

/** @brief  psa_raw_key_agreement() */
psa_status_t psa_ecdh_agree(psa_algorithm_t alg, psa_key_id_t private_key, const uint8_t *peer_key,
                            size_t peer_key_length, uint8_t *output, size_t output_size,
                            size_t *output_length);

/** @brief  Checks a key that psa_ecdh_serves(), and puts it into @p slot */
psa_status_t psa_ecdh_import(const psa_key_attributes_t *attributes, const uint8_t *data,
                             size_t data_length, psa_key_slot_t *slot, size_t *bits);

/** @brief  psa_generate_key() for a key that psa_ecdh_serves() */
psa_status_t psa_ecdh_generate(const psa_key_attributes_t *attributes, psa_key_id_t *key,
                               __typeof__(psa_generate_key) *riot);

/** @brief  psa_export_key() or psa_export_public_key() */
psa_status_t psa_ecdh_export(psa_key_id_t key, bool public_part, uint8_t *data, size_t size,
                             size_t *length, __typeof__(psa_export_key) *riot);

/** @brief  psa_destroy_key(), which also erases a key in the secure element */
psa_status_t psa_ecdh_se_destroy(psa_key_id_t key, __typeof__(psa_destroy_key) *riot);

#ifdef __cplusplus
}
#endif

/** @} */
