/* SPDX-License-Identifier: LGPL-2.1-only */

/* psa_raw_key_agreement(), of which RIOT has only a stub. It checks the policy and the peer's key,
 * and then dispatches: by the key's location first, and by its curve for a local key. */

#include <stdalign.h>
#include <string.h>

#include "crypto/helper.h"
#include "internal.h"

/* Hardware wants aligned buffers in RAM, and the caller's may be neither, or overlap. */
typedef struct {
    alignas(uint32_t) uint8_t secret[PSA_ECDH_SIZE];
    uint8_t scalar[PSA_ECDH_SIZE];
    uint8_t point[PSA_ECDH_P256_POINT_SIZE];
} work_t;

const psa_ecdh_curve_t *psa_ecdh_curve_of(const psa_key_attributes_t *attributes)
{
    if (!PSA_KEY_TYPE_IS_ECC(attributes->type)) {
        return NULL;
    }
    psa_ecc_family_t family = PSA_KEY_TYPE_ECC_GET_FAMILY(attributes->type);
    if (IS_USED(MODULE_PSA_ECDH_X25519) && family == PSA_ECC_FAMILY_MONTGOMERY) {
        return &psa_ecdh_curve_x25519;
    }
    /* keys for signatures stay RIOT's */
    if (IS_USED(MODULE_PSA_ECDH_P256) && family == PSA_ECC_FAMILY_SECP_R1 &&
        PSA_ALG_IS_ECDH(attributes->policy.alg)) {
        return &psa_ecdh_curve_p256;
    }
    return NULL;
}

bool psa_ecdh_serves(const psa_key_attributes_t *attributes)
{
    return attributes && psa_ecdh_curve_of(attributes);
}

static psa_status_t _dispatch(const psa_key_slot_t *slot, const psa_ecdh_curve_t *curve,
                              work_t *work)
{
    uint8_t *key;
    size_t *key_length;

    if (psa_ecdh_in_element(&slot->attr)) {
        return psa_ecdh_se_agree(work->secret, work->point);
    }
    /* RIOT's interface to its own drivers has no key agreement */
    if (psa_key_lifetime_is_external(slot->attr.lifetime)) {
        return PSA_ERROR_NOT_SUPPORTED;
    }
    psa_get_key_data_from_key_slot(slot, &key, &key_length);
    memcpy(work->scalar, key, PSA_ECDH_SIZE);
    return curve->multiply(work->secret, work->scalar, work->point);
}

static psa_status_t _agree(const psa_key_slot_t *slot, const uint8_t *peer, size_t peer_length,
                           uint8_t *output, size_t output_size)
{
    const psa_key_attributes_t *attr = &slot->attr;
    const psa_ecdh_curve_t *curve = psa_ecdh_curve_of(attr);
    work_t work;

    if (!(attr->policy.usage & PSA_KEY_USAGE_DERIVE) || attr->policy.alg != PSA_ALG_ECDH) {
        return PSA_ERROR_NOT_PERMITTED;
    }
    if (!PSA_KEY_TYPE_IS_ECC_KEY_PAIR(attr->type)) {
        return PSA_ERROR_INVALID_ARGUMENT;
    }
    if (!curve || attr->bits != curve->bits) {
        return PSA_ERROR_NOT_SUPPORTED;
    }
    if (peer_length != curve->point_size) {
        return PSA_ERROR_INVALID_ARGUMENT;
    }
    if (output_size < PSA_ECDH_SIZE) {
        return PSA_ERROR_BUFFER_TOO_SMALL;
    }
    memcpy(work.point, peer, peer_length);
    psa_status_t status = curve->accept_point(work.point) ? _dispatch(slot, curve, &work)
                                                          : PSA_ERROR_INVALID_ARGUMENT;
    if (status == PSA_SUCCESS) {
        memcpy(output, work.secret, PSA_ECDH_SIZE);
    }
    crypto_secure_wipe(&work, sizeof(work));
    return status;
}

psa_status_t psa_ecdh_agree(psa_algorithm_t alg, psa_key_id_t private_key, const uint8_t *peer_key,
                            size_t peer_key_length, uint8_t *output, size_t output_size,
                            size_t *output_length)
{
    psa_key_slot_t *slot;

    if (!peer_key || !output || !output_length) {
        return PSA_ERROR_INVALID_ARGUMENT;
    }
    *output_length = 0;
    if (alg != PSA_ALG_ECDH) {
        return PSA_ALG_IS_RAW_KEY_AGREEMENT(alg) ? PSA_ERROR_NOT_SUPPORTED
                                                 : PSA_ERROR_INVALID_ARGUMENT;
    }
    psa_status_t status = psa_get_and_lock_key_slot(private_key, &slot);
    if (status != PSA_SUCCESS) {
        return status == PSA_ERROR_DOES_NOT_EXIST ? PSA_ERROR_INVALID_HANDLE : status;
    }
    status = _agree(slot, peer_key, peer_key_length, output, output_size);
    psa_unlock_key_slot(slot);
    if (status == PSA_SUCCESS) {
        *output_length = PSA_ECDH_SIZE;
    }
    return status;
}
