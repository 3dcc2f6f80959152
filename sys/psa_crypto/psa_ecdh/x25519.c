/* SPDX-License-Identifier: LGPL-2.1-only */

/* What RFC 7748 asks around the multiplication, so that no backend has to get it right. */

#include <stdalign.h>
#include <string.h>

#include "crypto/helper.h"
#include "internal.h"

static bool _clamp(uint8_t scalar[PSA_ECDH_SIZE])
{
    scalar[0] &= 0xf8;
    scalar[PSA_ECDH_SIZE - 1] = (scalar[PSA_ECDH_SIZE - 1] & 0x7f) | 0x40;
    return true;
}

static bool _mask(uint8_t *point)
{
    point[PSA_ECDH_SIZE - 1] &= 0x7f;
    return true;
}

static psa_status_t _multiply(uint8_t *out, const uint8_t *scalar, const uint8_t *point)
{
    psa_status_t status = psa_ecdh_x25519(out, scalar, point);
    uint8_t any = 0;

    if (status != PSA_SUCCESS) {
        return status;
    }
    for (unsigned i = 0; i < PSA_ECDH_SIZE; i++) {
        any |= out[i];
    }
    return any ? PSA_SUCCESS : PSA_ERROR_INVALID_ARGUMENT;
}

static psa_status_t _derive_public(uint8_t *point, const uint8_t *scalar)
{
    alignas(uint32_t) uint8_t work[3][PSA_ECDH_SIZE] = { [2] = { 9 } };

    memcpy(work[1], scalar, PSA_ECDH_SIZE);
    psa_status_t status = psa_ecdh_x25519(work[0], work[1], work[2]);
    memcpy(point, work[0], PSA_ECDH_SIZE);
    crypto_secure_wipe(work, sizeof(work));
    return status;
}

const psa_ecdh_curve_t psa_ecdh_curve_x25519 = {
    .bits = 255,
    .point_size = PSA_ECDH_SIZE,
    .accept_scalar = _clamp,
    .accept_point = _mask,
    .multiply = _multiply,
    .derive_public = _derive_public,
};
