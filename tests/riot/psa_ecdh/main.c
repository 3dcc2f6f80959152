/* SPDX-License-Identifier: LGPL-2.1-only */

#include <stdlib.h>

#include "common.h"
#include "fmt.h"
#include "uECC.h"

/* RFC 7748, section 6.1 */
const curve_t x25519 = {
    .family = PSA_ECC_FAMILY_MONTGOMERY,
    .bits = 255,
    .point_size = 32,
    .scalar = "77076d0a7318a57d3c16c17251b26645df4c2f87ebc0992ab177fba51db92c2a",
    .point = "8520f0098930a754748b7ddcb43ef75a0dbf3a0d26381af4eba4a98eaa9b4e6a",
    .peer = "de9edb7d7b7dc1b4d35b61c2ece435373f8343c85b78674dadfc7e146f882b4f",
    .secret = "4a5d9d5ba4ce2de1728e3bf480350f25e07e21c947d19e3376f09b3c1e161742",
};

/* RFC 5903, section 8.1 */
const curve_t p256 = {
    .family = PSA_ECC_FAMILY_SECP_R1,
    .bits = 256,
    .point_size = 65,
    .scalar = "c88f01f510d9ac3f70a292daa2316de544e9aab8afe84049c62a9c57862d1433",
    .point = "04dad0b65394221cf9b051e1feca5787d098dfe637fc90b9ef945d0c3772581180"
             "5271a0461cdb8252d61f1c456fa3e59ab1f45b33accf5f58389e0577b8990bb3",
    .peer = "04d12dfb5289c8d4f81208b70270398c342296970a0bccb74c736fc7554494bf63"
            "56fbf3ca366cc23e8157854c13c58d6aac23f046ada30f8353e74f33039872ab",
    .secret = "d6840f6b42f6edafd13116e0e12565202fef8e9ece7dce03812464d04b9442de",
};

unsigned agreements;
unsigned derivations;

__typeof__(psa_ecdh_p256) __real_psa_ecdh_p256, __wrap_psa_ecdh_p256;
__typeof__(uECC_compute_public_key) __real_uECC_compute_public_key, __wrap_uECC_compute_public_key;

psa_status_t __wrap_psa_ecdh_p256(uint8_t out[PSA_ECDH_SIZE], const uint8_t scalar[PSA_ECDH_SIZE],
                                  const uint8_t point[PSA_ECDH_P256_POINT_SIZE])
{
    agreements++;
    return __real_psa_ecdh_p256(out, scalar, point);
}

int __wrap_uECC_compute_public_key(const uint8_t *scalar, uint8_t *point, uECC_Curve curve)
{
    derivations++;
    return __real_uECC_compute_public_key(scalar, point, curve);
}

void set_up(void)
{
    agreements = 0;
    derivations = 0;
}

uint8_t *bytes(const char *hex)
{
    static uint8_t buffers[4][PSA_ECDH_P256_POINT_SIZE];
    static unsigned next;
    uint8_t *buffer = buffers[next++ % 4];

    memset(buffer, 0, sizeof(buffers[0]));
    fmt_hex_bytes(buffer, hex);
    return buffer;
}

psa_key_attributes_t attributes_of(const curve_t *curve)
{
    psa_key_attributes_t attributes = psa_key_attributes_init();

    psa_set_key_type(&attributes, PSA_KEY_TYPE_ECC_KEY_PAIR(curve->family));
    psa_set_key_bits(&attributes, curve->bits);
    psa_set_key_usage_flags(&attributes, PSA_KEY_USAGE_DERIVE);
    psa_set_key_algorithm(&attributes, PSA_ALG_ECDH);
    return attributes;
}

psa_status_t import(const curve_t *curve, const psa_key_attributes_t *attributes, psa_key_id_t *key)
{
    psa_key_attributes_t usual = attributes_of(curve);

    return psa_import_key(attributes ? attributes : &usual, bytes(curve->scalar), 32, key);
}

psa_status_t agree(psa_key_id_t key, const uint8_t *point, size_t size, uint8_t *secret)
{
    size_t length = 1;
    psa_status_t status =
        psa_raw_key_agreement(PSA_ALG_ECDH, key, point, size, secret, 32, &length);

    return length == (status == PSA_SUCCESS ? 32U : 0) ? status : PSA_ERROR_CORRUPTION_DETECTED;
}

void check_and_destroy(const curve_t *curve, psa_key_id_t key)
{
    uint8_t point[PSA_ECDH_P256_POINT_SIZE];
    uint8_t secrets[2][32];
    psa_key_id_t other;
    size_t length;

    SUCCEEDS(psa_export_public_key(key, point, curve->point_size, &length));
    EXPECT(curve->point_size, length);
    SUCCEEDS(import(curve, NULL, &other));
    SUCCEEDS(agree(other, point, length, secrets[0]));
    SUCCEEDS(agree(key, bytes(curve->point), length, secrets[1]));
    SAME(secrets[0], secrets[1], 32);
    SUCCEEDS(psa_destroy_key(other));
    SUCCEEDS(psa_destroy_key(key));
    EXPECT(PSA_ERROR_INVALID_HANDLE, agree(key, point, length, secrets[0]));
}

int main(void)
{
    psa_crypto_init();
    TESTS_START();
    TESTS_RUN(tests_curves());
    TESTS_RUN(tests_refusals());
    TESTS_RUN(tests_locations());
    int failed = TESTS_END();
#ifdef CPU_NATIVE
    exit(failed);
#endif
    return failed;
}
