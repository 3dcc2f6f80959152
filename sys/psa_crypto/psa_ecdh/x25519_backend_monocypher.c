/* SPDX-License-Identifier: LGPL-2.1-only */

/* Not constant time on the Cortex-M0+ and M3. */

#include "monocypher.h"
#include "psa_ecdh.h"

const char psa_ecdh_x25519_backend[] = "monocypher";

psa_status_t psa_ecdh_x25519(uint8_t out[PSA_ECDH_SIZE], const uint8_t scalar[PSA_ECDH_SIZE],
                             const uint8_t point[PSA_ECDH_SIZE])
{
    crypto_x25519(out, scalar, point);
    return PSA_SUCCESS;
}
