/* SPDX-License-Identifier: LGPL-2.1-only */

/* Import, generation and export of the keys that psa_ecdh_curve_of() names. Others go to RIOT.
 *
 * A public key is derived when it is asked for. At import, that would double the cost of a scalar
 * that is used once. */

#include <string.h>

#include "crypto/helper.h"
#include "internal.h"

#define DRAWS_MAX 8 /* one in 2^32 is no P-256 key, so more would mean a broken generator */

_Static_assert(CONFIG_PSA_MAX_KEY_SIZE >= PSA_ECDH_SIZE, "RIOT's key slots are too small");

/* whether a size belongs to another curve of the family: X448, P-192, P-224, P-384 or P-521 */
static psa_status_t _wrong_size(const psa_ecdh_curve_t *curve, size_t bytes)
{
    bool other = curve->point_size == PSA_ECDH_SIZE
                     ? bytes == 56
                     : bytes == 24 || bytes == 28 || bytes == 48 || bytes == 66;

    return other ? PSA_ERROR_NOT_SUPPORTED : PSA_ERROR_INVALID_ARGUMENT;
}

/* RIOT cannot read a stored key pair back unless it has a public key */
static psa_status_t _store_public(const psa_ecdh_curve_t *curve, psa_key_slot_t *slot,
                                  const uint8_t *scalar)
{
    uint8_t *point;
    size_t *length;

    psa_get_public_key_data_from_key_slot(slot, &point, &length);
    *length = curve->point_size;
    return curve->derive_public(point, scalar);
}

psa_status_t psa_ecdh_import(const psa_key_attributes_t *attributes, const uint8_t *data,
                             size_t data_length, psa_key_slot_t *slot, size_t *bits)
{
    const psa_ecdh_curve_t *curve = psa_ecdh_curve_of(attributes);
    bool pair = PSA_KEY_TYPE_IS_KEY_PAIR(attributes->type);
    uint8_t *key;
    size_t *key_length;

    if (data_length != (pair ? PSA_ECDH_SIZE : curve->point_size)) {
        bool two_coordinates = !pair && curve->point_size > PSA_ECDH_SIZE;
        return _wrong_size(curve, two_coordinates ? data_length / 2 : data_length);
    }
    if (psa_get_key_data_from_key_slot(slot, &key, &key_length) < data_length) {
        return PSA_ERROR_INSUFFICIENT_MEMORY;
    }
    memcpy(key, data, data_length);
    if (!(pair ? curve->accept_scalar(key) : curve->accept_point(key))) {
        return PSA_ERROR_INVALID_ARGUMENT; /* RIOT wipes the slot */
    }
    *key_length = data_length;
    *bits = curve->bits;
    if (IS_USED(MODULE_PSA_PERSISTENT_STORAGE) && pair &&
        !PSA_KEY_LIFETIME_IS_VOLATILE(attributes->lifetime)) {
        return _store_public(curve, slot, key);
    }
    return PSA_SUCCESS;
}

/* From psa_generate_random(), which can refuse. RIOT's backends use a generator that cannot. */
static psa_status_t _generate(const psa_ecdh_curve_t *curve, const psa_key_attributes_t *attributes,
                              psa_key_id_t *key)
{
    uint8_t scalar[PSA_ECDH_SIZE];
    psa_status_t status = PSA_SUCCESS;
    bool found = false;

    for (unsigned i = 0; status == PSA_SUCCESS && !found; i++) {
        status = i < DRAWS_MAX ? psa_generate_random(scalar, sizeof(scalar))
                               : PSA_ERROR_INSUFFICIENT_ENTROPY;
        found = status == PSA_SUCCESS && curve->accept_scalar(scalar);
    }
    if (found) {
        status = psa_import_key(attributes, scalar, sizeof(scalar), key);
    }
    crypto_secure_wipe(scalar, sizeof(scalar));
    return status;
}

psa_status_t psa_ecdh_generate(const psa_key_attributes_t *attributes, psa_key_id_t *key,
                               __typeof__(psa_generate_key) *riot)
{
    const psa_ecdh_curve_t *curve = psa_ecdh_curve_of(attributes);

    *key = PSA_KEY_ID_NULL;
    if (!PSA_KEY_TYPE_IS_KEY_PAIR(attributes->type)) {
        return PSA_ERROR_INVALID_ARGUMENT;
    }
    if (attributes->bits != curve->bits) {
        return _wrong_size(curve, PSA_BITS_TO_BYTES(attributes->bits));
    }
    if (psa_ecdh_in_element(attributes)) {
        return psa_ecdh_se_create(attributes, key, riot);
    }
    return psa_key_lifetime_is_external(attributes->lifetime) ? riot(attributes, key)
                                                              : _generate(curve, attributes, key);
}

static psa_status_t _export_slot(const psa_key_slot_t *slot, const psa_ecdh_curve_t *curve,
                                 bool public, uint8_t *data, size_t size, size_t *length)
{
    bool pair = PSA_KEY_TYPE_IS_KEY_PAIR(slot->attr.type);
    size_t needed = pair && !public ? PSA_ECDH_SIZE : curve->point_size;
    bool external = psa_key_lifetime_is_external(slot->attr.lifetime);
    psa_status_t status = PSA_SUCCESS;
    uint8_t *stored;
    size_t *stored_length;

    if (pair && !public && !(slot->attr.policy.usage & PSA_KEY_USAGE_EXPORT)) {
        return PSA_ERROR_NOT_PERMITTED;
    }
    if (external && !(pair && public)) {
        return PSA_ERROR_NOT_SUPPORTED;
    }
    if (size < needed) {
        return PSA_ERROR_BUFFER_TOO_SMALL;
    }
    if (external) {
        psa_get_public_key_data_from_key_slot(slot, &stored, &stored_length);
    }
    else {
        psa_get_key_data_from_key_slot(slot, &stored, &stored_length);
    }
    if (pair && public && !external) {
        status = curve->derive_public(data, stored);
    }
    else {
        memcpy(data, stored, needed);
    }
    *length = status == PSA_SUCCESS ? needed : 0;
    return status;
}

psa_status_t psa_ecdh_export(psa_key_id_t key, bool public_part, uint8_t *data, size_t size,
                             size_t *length, __typeof__(psa_export_key) *riot)
{
    psa_key_slot_t *slot;

    if (data && length && psa_get_and_lock_key_slot(key, &slot) == PSA_SUCCESS) {
        const psa_ecdh_curve_t *curve = psa_ecdh_curve_of(&slot->attr);
        *length = 0;
        psa_status_t status =
            curve ? _export_slot(slot, curve, public_part, data, size, length) : 0;
        psa_unlock_key_slot(slot);
        if (curve) {
            return status;
        }
    }
    return riot(key, data, size, length);
}
