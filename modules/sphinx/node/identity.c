/* SPDX-License-Identifier: LGPL-2.1-only */

/* The life of a node's key. */

#include <string.h>

#include "internal.h"

static unsigned _suite_of(const sphinx_node_t *node)
{
    return node->core.directory ? node->core.directory->params.suite : PKI_SUITE_X25519;
}

int sphinx_node_set_key(sphinx_node_t *node, const uint8_t bytes[PKI_KEY_SIZE], bool unused,
                        bool keep)
{
    const sphinx_key_place_t place = { .id = keep ? node->core.host->place.id : 0 };
    unsigned suite = _suite_of(node);
    uint8_t public_key[PKI_KEY_SIZE];
    psa_key_id_t key;

    if (keep && !place.id) {
        return SPHINX_ERR_NO_STORAGE;
    }
    if (node->core.self) {
        return SPHINX_ERR_RUNNING;
    }
    if (!sphinx_has_suite(suite)) {
        return SPHINX_ERR_SUITE;
    }
    if (sphinx_crypto_init() ||
        sphinx_scalarmult(suite, bytes, sphinx_base_of(suite), public_key)) {
        return SPHINX_ERR_CRYPTO;
    }
    if (node->core.directory && !pki_by_key(node->core.directory, public_key)) {
        /* a wrong backend makes the key look wrong too */
        return sphinx_self_test(suite) ? SPHINX_ERR_SELF_TEST : SPHINX_ERR_WRONG_KEY;
    }
    if (node->key_is_own) {
        return memcmp(public_key, node->public_key, PKI_KEY_SIZE) == 0 ? 0 : SPHINX_ERR_HAS_KEY;
    }
    int res = IS_USED(MODULE_SPHINX_KEYGEN) && keep ? sphinx_key_create(suite, bytes, place, &key)
                                                    : sphinx_key_import(suite, bytes, &key);
    if (res) {
        return res;
    }
    sphinx_key_destroy(node->core.key);
    node->core.key = key;
    node->suite = (uint8_t)suite;
    node->place = place;
    node->key_is_own = keep;
    memcpy(node->public_key, public_key, PKI_KEY_SIZE);
    node->core.history_lost = !unused;
    return 0;
}

/* The public key comes from a key agreement, which also shows that the key can serve. */
static int _adopt(sphinx_node_t *node, unsigned suite, psa_key_id_t key, sphinx_key_place_t place,
                  bool unused)
{
    if (sphinx_agree(suite, key, sphinx_base_of(suite), node->public_key)) {
        return SPHINX_ERR_CRYPTO;
    }
    node->core.key = key;
    node->suite = (uint8_t)suite;
    node->place = place;
    node->key_is_own = true;
    node->core.history_lost = !unused;
    return 0;
}

int sphinx_node_generate_key(sphinx_node_t *node, unsigned suite)
{
    sphinx_key_place_t place = node->core.host->place;
    psa_key_id_t key;
    int res;

    if (!suite) {
        suite = !node->core.directory && place.location ? PKI_SUITE_P256 : _suite_of(node);
    }
    if (suite != PKI_SUITE_P256) {
        place.location = PSA_KEY_LOCATION_LOCAL_STORAGE; /* the element has no other curve */
    }
    if (node->core.key) {
        return SPHINX_ERR_HAS_KEY;
    }
    if (!sphinx_has_suite(suite)) {
        return SPHINX_ERR_SUITE;
    }
    if ((res = sphinx_crypto_init()) || (res = sphinx_self_test(suite)) ||
        (res = sphinx_key_create(suite, NULL, place, &key))) {
        return res;
    }
    res = _adopt(node, suite, key, place, true);
    if (res) {
        sphinx_key_destroy(key);
    }
    return res;
}

int sphinx_node_restore_key(sphinx_node_t *node)
{
    psa_key_id_t id = node->core.host->place.id;
    sphinx_key_place_t place = { .id = id };
    unsigned suite;
    int res;

    if ((res = sphinx_crypto_init()) || (res = sphinx_key_find(id, &suite, &place.location))) {
        return res;
    }
    return sphinx_has_suite(suite) ? _adopt(node, suite, id, place, false) : SPHINX_ERR_SUITE;
}

int sphinx_node_fingerprint(const sphinx_node_t *node, uint8_t out[SPHINX_FINGERPRINT_SIZE])
{
    static const uint8_t label[] = "sphinx fingerprint";
    uint8_t input[1 + PKI_KEY_SIZE] = { node->suite };
    uint8_t mac[SPHINX_KEY_SIZE];

    if (!node->core.key) {
        return SPHINX_ERR_NO_KEY;
    }
    memcpy(&input[1], node->public_key, PKI_KEY_SIZE);
    if (sphinx_hmac(label, sizeof(label) - 1, input, sizeof(input), mac)) {
        return SPHINX_ERR_CRYPTO;
    }
    memcpy(out, mac, SPHINX_FINGERPRINT_SIZE);
    return 0;
}

/* The key's agreement with itself works in a secure element too. */
int sphinx_node_secret(const sphinx_node_t *node, uint8_t out[SPHINX_KEY_SIZE])
{
    return node->core.key ? sphinx_agree(node->suite, node->core.key, node->public_key, out)
                          : SPHINX_ERR_NO_KEY;
}

int sphinx_node_reset(sphinx_node_t *node)
{
    const sphinx_host_t *host = node->core.host;

    sphinx_node_stop(node);
    if (node->core.self) {
        return SPHINX_ERR_RUNNING;
    }
    bool gone = sphinx_key_destroy(node->core.key);
    node->core.key = 0;
    node->key_is_own = false;
    node->place = (sphinx_key_place_t){ 0 };
    sphinx_node_forget_directory(node);
    sphinx_node_release(node);
    return (!host->erase || host->erase(node->core.arg)) && gone ? 0 : SPHINX_ERR_STORAGE;
}
