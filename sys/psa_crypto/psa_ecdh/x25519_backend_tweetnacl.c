/* SPDX-License-Identifier: LGPL-2.1-only */

/* Not constant time on the Cortex-M0+ and M3. */

#include "psa_ecdh.h"
#include "tweetnacl.h"

const char psa_ecdh_x25519_backend[] = "tweetnacl";

psa_status_t psa_ecdh_x25519(uint8_t out[PSA_ECDH_SIZE], const uint8_t scalar[PSA_ECDH_SIZE],
                             const uint8_t point[PSA_ECDH_SIZE])
{
    return crypto_scalarmult(out, scalar, point) == 0 ? PSA_SUCCESS : PSA_ERROR_GENERIC_ERROR;
}
