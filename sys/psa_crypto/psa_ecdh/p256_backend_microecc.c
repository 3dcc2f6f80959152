/* SPDX-License-Identifier: LGPL-2.1-only */

/* Not constant time on any core. It blinds its coordinates with RIOT's `random`. */

#include "psa_ecdh.h"
#include "uECC.h"

const char psa_ecdh_p256_backend[] = "micro-ecc";

psa_status_t psa_ecdh_p256(uint8_t out[PSA_ECDH_SIZE], const uint8_t scalar[PSA_ECDH_SIZE],
                           const uint8_t point[PSA_ECDH_P256_POINT_SIZE])
{
    return uECC_shared_secret(point + 1, scalar, out, uECC_secp256r1()) ? PSA_SUCCESS
                                                                        : PSA_ERROR_GENERIC_ERROR;
}
