/* SPDX-License-Identifier: LGPL-2.1-only */

/* The nRF52840's CryptoCell 310. This code has not run on hardware. */

#include "cpu.h"
#include "crypto/helper.h"
#include "cryptocell_310_util.h"
#include "crys_ec_mont_api.h"
#include "psa_ecdh.h"

const char psa_ecdh_x25519_backend[] = "cryptocell";

psa_status_t psa_ecdh_x25519(uint8_t out[PSA_ECDH_SIZE], const uint8_t scalar[PSA_ECDH_SIZE],
                             const uint8_t point[PSA_ECDH_SIZE])
{
    CRYS_ECMONT_TempBuff_t work;
    size_t length = PSA_ECDH_SIZE;

    cryptocell_310_enable();
    CRYSError_t error =
        CRYS_ECMONT_Scalarmult(out, &length, scalar, PSA_ECDH_SIZE, point, PSA_ECDH_SIZE, &work);
    cryptocell_310_disable();
    crypto_secure_wipe(&work, sizeof(work));
    return error == CRYS_OK && length == PSA_ECDH_SIZE ? PSA_SUCCESS : PSA_ERROR_HARDWARE_FAILURE;
}
