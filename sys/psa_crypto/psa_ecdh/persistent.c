/* SPDX-License-Identifier: LGPL-2.1-only */

/* RIOT does not hand back the id of a persistent key, as the specification asks. */

#include "internal.h"

PSA_ECDH_WRAP(psa_import_key);

psa_status_t __wrap_psa_import_key(const psa_key_attributes_t *attributes, const uint8_t *data,
                                   size_t data_length, psa_key_id_t *key)
{
    psa_status_t status = __real_psa_import_key(attributes, data, data_length, key);

    if (attributes && !PSA_KEY_LIFETIME_IS_VOLATILE(attributes->lifetime) &&
        psa_ecdh_curve_of(attributes)) {
        *key = status == PSA_SUCCESS ? attributes->id : PSA_KEY_ID_NULL;
    }
    return status;
}
