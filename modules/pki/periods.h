/* SPDX-License-Identifier: LGPL-2.1-only */

#pragma once

/**
 * @ingroup     pki
 * @{
 * @file
 * @brief       The packet keys of a network of rounds, and their proofs (module `pki_periods`)
 */

#include "pki.h"

#ifdef __cplusplus
extern "C" {
#endif

#define PKI_TREE_DEPTH 9 /**< hashes in a proof */

/** @brief  Bytes in the key set of a cascade of @p mixes mixes and the server */
#define PKI_KEY_SET_SIZE(mixes) (((mixes) + 1) * PKI_KEY_SIZE)

/** @brief  Bytes in a proof: the key set, and then its path to the root */
#define PKI_PROOF_SIZE(mixes) (PKI_KEY_SET_SIZE(mixes) + PKI_TREE_DEPTH * PKI_HASH_SIZE)

/** @brief  Whether the routes have keys for @p period, which is a Unix second / `key_period_s` */
static inline bool pki_has_period(const pki_directory_t *dir, uint32_t period)
{
    return period - dir->routes.first_period < dir->routes.periods;
}

/** @brief  The first step of checking a proof: the hash of its key set. False if hashing fails */
bool pki_hash_leaf(uint32_t period, const uint8_t *key_set, unsigned mixes,
                   uint8_t hash[PKI_HASH_SIZE]);

/**
 * @brief   Each further step. After PKI_TREE_DEPTH of them, a good proof has given the routes' root
 *
 * @param[in]       leaf    the period less `first_period`
 * @param[in]       level   from 0
 * @param[in]       sibling the proof's next hash
 * @param[in,out]   hash    that of the step before, and then this one's
 */
bool pki_hash_up(unsigned leaf, unsigned level, const uint8_t sibling[PKI_HASH_SIZE],
                 uint8_t hash[PKI_HASH_SIZE]);

/** @brief  The key set of @p period; NULL if there is none, or @p dir has no `file` */
const uint8_t *pki_key_set(const pki_directory_t *dir, uint32_t period);

/**
 * @brief   Writes the PKI_PROOF_SIZE() bytes of a proof. It takes up to 800 hashes, so keep it
 * @return  false if pki_key_set() has none, or hashing fails
 */
bool pki_make_proof(const pki_directory_t *dir, uint32_t period, uint8_t *proof);

#ifdef __cplusplus
}
#endif

/** @} */
