/* SPDX-License-Identifier: LGPL-2.1-only */

/* Makes a secure element with one P-256 key a location of RIOT's PSA. The key is made in the
 * element and never leaves it. RIOT keeps its attributes and its public key. */

#include "auto_init_utils.h"
#include "internal.h"

static psa_key_id_t _volatile_key;

static psa_status_t _allocate(psa_drv_se_context_t *context, void *persistent_data,
                              const psa_key_attributes_t *attributes,
                              psa_key_creation_method_t method, psa_key_slot_number_t *slot)
{
    (void)context;
    (void)persistent_data;
    *slot = 0;
    return method == PSA_KEY_CREATION_GENERATE &&
                   psa_ecdh_curve_of(attributes) == &psa_ecdh_curve_p256
               ? PSA_SUCCESS
               : PSA_ERROR_NOT_SUPPORTED;
}

static psa_status_t _generate(psa_drv_se_context_t *context, psa_key_slot_number_t slot,
                              const psa_key_attributes_t *attributes, uint8_t *public_key,
                              size_t size, size_t *length)
{
    (void)context;
    (void)slot;
    (void)attributes;
    (void)size; /* RIOT passes 0 */
    *length = PSA_ECDH_P256_POINT_SIZE;
    return psa_ecdh_se_generate(public_key);
}

/* RIOT calls this only when a key could not be made */
static psa_status_t _abort(psa_drv_se_context_t *context, void *persistent_data,
                           psa_key_slot_number_t slot)
{
    (void)context;
    (void)persistent_data;
    (void)slot;
    return PSA_SUCCESS;
}

psa_status_t psa_ecdh_se_create(const psa_key_attributes_t *attributes, psa_key_id_t *key,
                                __typeof__(psa_generate_key) *riot)
{
    bool persistent = !PSA_KEY_LIFETIME_IS_VOLATILE(attributes->lifetime);
    psa_key_attributes_t stored;

    if (persistent && attributes->id != PSA_ECDH_SE_KEY_ID) {
        return PSA_ERROR_INVALID_ARGUMENT;
    }
    /* RIOT would find a clash only after the element had overwritten its key */
    psa_status_t status = psa_get_key_attributes(PSA_ECDH_SE_KEY_ID, &stored);
    if (status == PSA_SUCCESS) {
        return persistent ? PSA_ERROR_ALREADY_EXISTS : PSA_ERROR_INSUFFICIENT_STORAGE;
    }
    if (status != PSA_ERROR_DOES_NOT_EXIST) {
        return status;
    }
    if (_volatile_key) {
        return PSA_ERROR_INSUFFICIENT_STORAGE;
    }
    status = riot(attributes, key);
    if (status == PSA_SUCCESS && persistent) {
        *key = PSA_ECDH_SE_KEY_ID;
    }
    else if (status == PSA_SUCCESS) {
        _volatile_key = *key;
    }
    return status;
}

/* A new key, which nobody knows, erases the old one. */
psa_status_t psa_ecdh_se_destroy(psa_key_id_t key, __typeof__(psa_destroy_key) *riot)
{
    psa_key_attributes_t attributes;
    uint8_t unused[PSA_ECDH_P256_POINT_SIZE];
    bool in_element =
        psa_get_key_attributes(key, &attributes) == PSA_SUCCESS && psa_ecdh_in_element(&attributes);
    psa_status_t status = riot(key);

    if (status != PSA_SUCCESS || !in_element) {
        return status;
    }
    _volatile_key = PSA_KEY_ID_NULL;
    return psa_ecdh_se_generate(unused);
}

static void _register(void)
{
    static const psa_drv_se_key_management_t keys = {
        .p_allocate = _allocate,
        .p_generate = _generate,
        .p_destroy = _abort,
    };
    static const psa_drv_se_t driver = {
        .hal_version = PSA_DRV_SE_HAL_VERSION,
        .key_management = &keys,
    };

    /* if CONFIG_PSA_MAX_SE_COUNT leaves no room, PSA refuses the location as invalid */
    psa_register_secure_element(PSA_ECDH_SE_LOCATION, &driver, NULL, NULL);
}

/* after RIOT's own secure elements */
AUTO_INIT(_register, 1590);
