/* SPDX-License-Identifier: LGPL-2.1-only */

/* The nRF52840's CryptoCell 310. This code has not run on hardware. */

#include "cpu.h"
#include "crypto/helper.h"
#include "cryptocell_310_util.h"
#include "crys_ecpki_build.h"
#include "crys_ecpki_dh.h"
#include "crys_ecpki_domain.h"
#include "psa_ecdh.h"

const char psa_ecdh_p256_backend[] = "cryptocell";

/* Too large for a thread's stack. Like the hardware and PSA itself, it serves one caller. */
static struct {
    CRYS_ECPKI_UserPrivKey_t own;
    CRYS_ECPKI_UserPublKey_t peer;
    union {
        CRYS_ECPKI_BUILD_TempData_t check;
        CRYS_ECDH_TempData_t agree;
    };
} _work;

static psa_status_t _multiply(uint8_t *out, const uint8_t *scalar, const uint8_t *point)
{
    const CRYS_ECPKI_Domain_t *domain = CRYS_ECPKI_GetEcDomain(CRYS_ECPKI_DomainID_secp256r1);
    uint32_t length = PSA_ECDH_SIZE;

    /* the plain BuildPublKey would not check that the point is on the curve */
    if (CRYS_ECPKI_BuildPublKeyPartlyCheck(domain, (uint8_t *)point, PSA_ECDH_P256_POINT_SIZE,
                                           &_work.peer, &_work.check) != CRYS_OK) {
        return PSA_ERROR_INVALID_ARGUMENT;
    }
    if (CRYS_ECPKI_BuildPrivKey(domain, scalar, PSA_ECDH_SIZE, &_work.own) != CRYS_OK ||
        CRYS_ECDH_SVDP_DH(&_work.peer, &_work.own, out, &length, &_work.agree) != CRYS_OK ||
        length != PSA_ECDH_SIZE) {
        return PSA_ERROR_HARDWARE_FAILURE;
    }
    return PSA_SUCCESS;
}

psa_status_t psa_ecdh_p256(uint8_t out[PSA_ECDH_SIZE], const uint8_t scalar[PSA_ECDH_SIZE],
                           const uint8_t point[PSA_ECDH_P256_POINT_SIZE])
{
    cryptocell_310_enable();
    psa_status_t status = _multiply(out, scalar, point);
    cryptocell_310_disable();
    crypto_secure_wipe(&_work, sizeof(_work));
    return status;
}
