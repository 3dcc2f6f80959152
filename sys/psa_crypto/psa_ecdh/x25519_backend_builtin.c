/* SPDX-License-Identifier: LGPL-2.1-only */

#include "psa_ecdh.h"
#include "x25519.h"

const char psa_ecdh_x25519_backend[] = "builtin " X25519_IMPLEMENTATION;

psa_status_t psa_ecdh_x25519(uint8_t out[PSA_ECDH_SIZE], const uint8_t scalar[PSA_ECDH_SIZE],
                             const uint8_t point[PSA_ECDH_SIZE])
{
    x25519_scalarmult(out, scalar, point);
    return PSA_SUCCESS;
}
