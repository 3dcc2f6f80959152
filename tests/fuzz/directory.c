/* SPDX-License-Identifier: LGPL-2.1-only */

/* Directory files as a dishonest authority could sign them: every signature counts as good. */

#include <string.h>

#include "pki/cbor.h"
#include "pki/periods.h"
#include "pki/serve.h"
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

static void _use(const pki_cbor_t *file, const uint8_t *data, size_t length)
{
    static pki_node_t nodes[CONFIG_PKI_NODES_MAX];
    uint8_t bytes[PKI_PROOF_SIZE(PKI_CASCADE_MAX)];
    pki_directory_t dir;

    pki_cbor_copy(file, &dir, nodes);
    dir.file = (pki_bytes_t){ data, length };
    REQUIRE(dir.count <= CONFIG_PKI_NODES_MAX);
    for (size_t i = 0; i < dir.count; i++) {
        const pki_node_t *node = &nodes[i];
        REQUIRE(!pki_check_entry(&dir, node, i ? nodes[i - 1].id : 0));
        REQUIRE(pki_by_id(&dir, node->id) == node);
        if (file->form == PKI_FORM_EXTRACT && node->roles == PKI_ROLE_CLIENT) {
            size_t size = pki_cbor_extract_head(bytes, &dir, node);
            REQUIRE(size <= PKI_EXTRACT_HEAD_MAX);
        }
    }
    for (unsigned i = 0; pki_is_rounds(&dir) && i <= dir.params.max_mixes; i++) {
        unsigned role = i < dir.params.max_mixes ? PKI_ROLE_MIX : PKI_ROLE_SERVER;
        REQUIRE(pki_by_id(&dir, dir.routes.cascade[i])->roles == role);
    }
    pki_bytes_t served = pki_serve(&dir, 0);
    REQUIRE(!served.data || (served.data >= data && served.data + served.length <= data + length));
    REQUIRE(pki_make_proof(&dir, dir.routes.first_period, bytes) ==
            (pki_is_rounds(&dir) && file->form == PKI_FORM_FILE));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t length)
{
    /* the curve's base point: the first authority of the inputs that a run starts from */
    static pki_trust_t first;
    const char *fault;
    pki_cbor_t file;

    if (!first.length) {
        REQUIRE(sphinx_crypto_init() == 0 && psa_crypto_init() == PSA_SUCCESS);
        REQUIRE(sphinx_p256_lift(first.anchor, sphinx_base_of(PKI_SUITE_P256)));
        first.length = PKI_AUTHORITY_SIZE;
    }
    if (!pki_cbor_open(&file, &first, PKI_FORM_ANY, data, length) ||
        !pki_cbor_open(&file, NULL, PKI_FORM_ANY, data, length)) {
        pki_trust_t trust = first;
        pki_verdict_t verdict = pki_judge(&trust, &file.header, &file.header, file.form, 0, &fault);
        REQUIRE((verdict == PKI_REFUSED) == (fault != NULL));
        REQUIRE(!fault || !memcmp(trust.anchor, first.anchor, sizeof(trust.anchor)));
        _use(&file, data, length);
    }
    return 0;
}
