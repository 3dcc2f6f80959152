/* SPDX-License-Identifier: LGPL-2.1-only */

/* The first ATECC608 of atca_params.h. This code has not run on hardware. */

#include <string.h>

#include "atca_params.h"
#include "psa_ecdh.h"

/* must be set up to generate a private key, and to give out the result of ECDH in the clear */
#ifndef CONFIG_PSA_ECDH_ATECC608_SLOT
#  define CONFIG_PSA_ECDH_ATECC608_SLOT 2
#endif

const char psa_ecdh_se_backend[] = "atecc608";

static psa_status_t _status(ATCA_STATUS status)
{
    return status == ATCA_SUCCESS ? PSA_SUCCESS : PSA_ERROR_HARDWARE_FAILURE;
}

psa_status_t psa_ecdh_se_generate(uint8_t public_key[PSA_ECDH_P256_POINT_SIZE])
{
    if (!atca_devs_ptr[0]) {
        return PSA_ERROR_COMMUNICATION_FAILURE;
    }
    public_key[0] = 4;
    return _status(calib_genkey(atca_devs_ptr[0], CONFIG_PSA_ECDH_ATECC608_SLOT, public_key + 1));
}

psa_status_t psa_ecdh_se_agree(uint8_t out[PSA_ECDH_SIZE],
                               const uint8_t point[PSA_ECDH_P256_POINT_SIZE])
{
    uint8_t any = 0;

    if (!atca_devs_ptr[0]) {
        return PSA_ERROR_COMMUNICATION_FAILURE;
    }
    /* a slot that keeps its result answers with success and no data */
    memset(out, 0, PSA_ECDH_SIZE);
    psa_status_t status =
        _status(calib_ecdh(atca_devs_ptr[0], CONFIG_PSA_ECDH_ATECC608_SLOT, point + 1, out));
    for (unsigned i = 0; i < PSA_ECDH_SIZE; i++) {
        any |= out[i];
    }
    return status == PSA_SUCCESS && !any ? PSA_ERROR_HARDWARE_FAILURE : status;
}
