/* SPDX-License-Identifier: LGPL-2.1-only */

/* RIOT's CryptoCell backends switch the hardware off after each use, but its HMAC does not switch
 * it on. This does, and gives it the aligned output that it assumes. It has not run on hardware. */

#include <string.h>

#include "cpu.h"
#include "crypto/helper.h"
#include "cryptocell_310_util.h"
#include "psa_mac.h"
#include "wrap.h"

#define MAC_SIZE PSA_HASH_LENGTH(PSA_ALG_SHA_256)

WRAP(psa_mac_compute_hmac_sha256);

psa_status_t __wrap_psa_mac_compute_hmac_sha256(const psa_key_attributes_t *attributes,
                                                const uint8_t *key, size_t key_length,
                                                const uint8_t *input, size_t input_length,
                                                uint8_t *mac, size_t mac_size, size_t *mac_length)
{
    uint32_t result[16]; /* the library's type for any hash */

    cryptocell_310_enable();
    psa_status_t status = __real_psa_mac_compute_hmac_sha256(
        attributes, key, key_length, input, input_length, (uint8_t *)result, MAC_SIZE, mac_length);
    cryptocell_310_disable();
    if (status == PSA_SUCCESS) {
        *mac_length = mac_size < MAC_SIZE ? mac_size : MAC_SIZE;
        memcpy(mac, result, *mac_length);
    }
    crypto_secure_wipe(result, sizeof(result));
    return status;
}
