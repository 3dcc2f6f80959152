/* SPDX-License-Identifier: LGPL-2.1-only */

/* RIOT's PSA has no key agreement and no Montgomery keys, and no hook through which a backend could
 * add them. These hand psa_ecdh its keys, and leave all others to RIOT. */

#include "modules.h"
#include "psa_crypto_algorithm_dispatch.h"
#include "psa_ecdh/driver.h"
#include "wrap.h"

#if IS_USED(MODULE_PSA_RNG)
#  include "psa_rng.h"
#endif

WRAP(psa_raw_key_agreement);
WRAP(psa_algorithm_dispatch_import_key);
WRAP(psa_import_key);
WRAP(psa_generate_key);
WRAP(psa_export_key);
WRAP(psa_export_public_key);
WRAP(psa_destroy_key);

/* RIOT's is a stub. */
psa_status_t __wrap_psa_raw_key_agreement(psa_algorithm_t alg, psa_key_id_t private_key,
                                          const uint8_t *peer_key, size_t peer_key_length,
                                          uint8_t *output, size_t output_size,
                                          size_t *output_length)
{
    return psa_ecdh_agree(alg, private_key, peer_key, peer_key_length, output, output_size,
                          output_length);
}

/* RIOT refuses to import a key pair. */
psa_status_t __wrap_psa_algorithm_dispatch_import_key(const psa_key_attributes_t *attributes,
                                                      const uint8_t *data, size_t data_length,
                                                      psa_key_slot_t *slot, size_t *bits)
{
    return psa_ecdh_serves(attributes) ? psa_ecdh_import(attributes, data, data_length, slot, bits)
                                       : __real_psa_algorithm_dispatch_import_key(
                                             attributes, data, data_length, slot, bits);
}

/* RIOT does not hand back the id of a persistent key, as the specification asks. */
psa_status_t __wrap_psa_import_key(const psa_key_attributes_t *attributes, const uint8_t *data,
                                   size_t data_length, psa_key_id_t *key)
{
    psa_status_t status = __real_psa_import_key(attributes, data, data_length, key);

    if (IS_USED(MODULE_PSA_PERSISTENT_STORAGE) && key && psa_ecdh_serves(attributes) &&
        !PSA_KEY_LIFETIME_IS_VOLATILE(attributes->lifetime)) {
        *key = status == PSA_SUCCESS ? attributes->id : PSA_KEY_ID_NULL;
    }
    return status;
}

/* RIOT's backends draw a key from a generator that cannot refuse. */
psa_status_t __wrap_psa_generate_key(const psa_key_attributes_t *attributes, psa_key_id_t *key)
{
#if IS_USED(MODULE_PSA_RNG)
    if (key && attributes && !psa_key_lifetime_is_external(attributes->lifetime) &&
        !psa_rng_is_fit_for_keys()) {
        *key = PSA_KEY_ID_NULL;
        return PSA_ERROR_INSUFFICIENT_ENTROPY;
    }
#endif
    return key && psa_ecdh_serves(attributes)
               ? psa_ecdh_generate(attributes, key, __real_psa_generate_key)
               : __real_psa_generate_key(attributes, key);
}

/* RIOT exports only what a key's slot holds, and derives nothing. */
psa_status_t __wrap_psa_export_key(psa_key_id_t key, uint8_t *data, size_t size, size_t *length)
{
    return psa_ecdh_export(key, false, data, size, length, __real_psa_export_key);
}

psa_status_t __wrap_psa_export_public_key(psa_key_id_t key, uint8_t *data, size_t size,
                                          size_t *length)
{
    return psa_ecdh_export(key, true, data, size, length, __real_psa_export_public_key);
}

/* RIOT forgets a key without telling its secure element. */
psa_status_t __wrap_psa_destroy_key(psa_key_id_t key)
{
    return IS_USED(MODULE_PSA_ECDH_SE) ? psa_ecdh_se_destroy(key, __real_psa_destroy_key)
                                       : __real_psa_destroy_key(key);
}
