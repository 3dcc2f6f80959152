/* SPDX-License-Identifier: LGPL-2.1-only */

/* Directory files as a dishonest authority could sign them: every signature counts as good. */

#include "pki/cbor.h"
#include "subject.h"

__typeof__(psa_verify_hash) __wrap_psa_verify_hash;

psa_status_t __wrap_psa_verify_hash(psa_key_id_t key, psa_algorithm_t algorithm,
                                    const uint8_t *hash, size_t hash_length,
                                    const uint8_t *signature, size_t signature_length)
{
    (void)key;
    (void)algorithm;
    (void)hash;
    (void)hash_length;
    (void)signature;
    (void)signature_length;
    return PSA_SUCCESS;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t length)
{
    static pki_node_t nodes[CONFIG_PKI_NODES_MAX];
    static uint8_t authority[PKI_AUTHORITY_SIZE];
    pki_directory_t directory;
    pki_cbor_t file;

    if (!authority[0]) {
        REQUIRE(sphinx_crypto_init() == 0);
        REQUIRE(sphinx_p256_lift(authority, sphinx_base_of(PKI_SUITE_P256)));
    }
    if (pki_cbor_read(&file, authority, data, length)) {
        return 0;
    }
    pki_cbor_copy(&file, &directory, nodes);
    REQUIRE(directory.count <= CONFIG_PKI_NODES_MAX);
    REQUIRE(length <= PKI_CBOR_SIZE_MAX(directory.count));
    for (size_t i = 0; i < directory.count; i++) {
        REQUIRE(!pki_check_node(&nodes[i], i ? nodes[i - 1].id : 0));
        REQUIRE(pki_by_id(&directory, nodes[i].id) == &nodes[i]);
    }
    return 0;
}
