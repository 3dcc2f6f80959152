/* SPDX-License-Identifier: LGPL-2.1-only */

#include <string.h>

#include "hash.h"
#include "periods.h"

enum {
    LEAF,
    INNER
};

bool pki_hash_leaf(uint32_t period, const uint8_t *key_set, unsigned mixes,
                   uint8_t hash[PKI_HASH_SIZE])
{
    const uint8_t head[] = {
        LEAF,
        (uint8_t)(period >> 24),
        (uint8_t)(period >> 16),
        (uint8_t)(period >> 8),
        (uint8_t)period,
    };

    return pki_hash(hash, head, sizeof(head), key_set, PKI_KEY_SET_SIZE(mixes));
}

bool pki_hash_up(unsigned leaf, unsigned level, const uint8_t sibling[PKI_HASH_SIZE],
                 uint8_t hash[PKI_HASH_SIZE])
{
    bool is_right = leaf >> level & 1;
    uint8_t head[1 + PKI_HASH_SIZE] = { INNER };

    memcpy(head + 1, is_right ? sibling : hash, PKI_HASH_SIZE);
    return pki_hash(hash, head, sizeof(head), is_right ? hash : sibling, PKI_HASH_SIZE);
}

/* the hash of the 2^level leaves from @p leaf on */
static bool _subtree(const pki_directory_t *dir, const uint8_t *key_sets, unsigned leaf,
                     unsigned level, uint8_t hash[PKI_HASH_SIZE])
{
    const unsigned mixes = dir->params.max_mixes;
    uint8_t right[PKI_HASH_SIZE];

    if (leaf >= dir->routes.periods) {
        memset(hash, 0, PKI_HASH_SIZE);
        return true;
    }
    if (level-- == 0) {
        const uint8_t *key_set = key_sets + leaf * PKI_KEY_SET_SIZE(mixes);
        return pki_hash_leaf(dir->routes.first_period + leaf, key_set, mixes, hash);
    }
    return _subtree(dir, key_sets, leaf, level, hash) &&
           _subtree(dir, key_sets, leaf + (1U << level), level, right) &&
           pki_hash_up(leaf, level, right, hash);
}

bool pki_make_proof(const pki_directory_t *dir, uint32_t period, uint8_t *proof)
{
    const size_t size = PKI_KEY_SET_SIZE(dir->params.max_mixes);
    const unsigned leaf = period - dir->routes.first_period;
    const uint8_t *key_set = pki_key_set(dir, period);

    if (!key_set) {
        return false;
    }
    memcpy(proof, key_set, size);
    for (unsigned level = 0; level < PKI_TREE_DEPTH; level++) {
        unsigned sibling = (leaf >> level ^ 1) << level;
        if (!_subtree(dir, key_set - leaf * size, sibling, level,
                      proof + size + level * PKI_HASH_SIZE)) {
            return false;
        }
    }
    return true;
}
