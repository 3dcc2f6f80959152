/* SPDX-License-Identifier: LGPL-2.1-only */

/* The checks of P-256 that come before any backend. A point that is not on the curve lies on a
 * weaker one, and its products would give the private key away. */

#include "auto_init_utils.h"
#include "internal.h"
#include "random.h"
#include "uECC.h"

#define UNCOMPRESSED 4

static const uint8_t _order[PSA_ECDH_SIZE] = {
    0xff, 0xff, 0xff, 0xff, 0x00, 0x00, 0x00, 0x00, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff,
    0xbc, 0xe6, 0xfa, 0xad, 0xa7, 0x17, 0x9e, 0x84, 0xf3, 0xb9, 0xca, 0xc2, 0xfc, 0x63, 0x25, 0x51,
};

/* 0 < scalar < n, in constant time */
static bool _in_range(uint8_t scalar[PSA_ECDH_SIZE])
{
    uint32_t borrow = 0;
    uint32_t any = 0;

    for (unsigned i = PSA_ECDH_SIZE; i-- > 0;) {
        borrow = ((uint32_t)scalar[i] - _order[i] - borrow) >> 31;
        any |= scalar[i];
    }
    return borrow & (0 - any) >> 31;
}

static bool _on_curve(uint8_t *point)
{
    return point[0] == UNCOMPRESSED && uECC_valid_public_key(point + 1, uECC_secp256r1());
}

static psa_status_t _derive_public(uint8_t *point, const uint8_t *scalar)
{
    point[0] = UNCOMPRESSED;
    return uECC_compute_public_key(scalar, point + 1, uECC_secp256r1()) ? PSA_SUCCESS
                                                                        : PSA_ERROR_GENERIC_ERROR;
}

const psa_ecdh_curve_t psa_ecdh_curve_p256 = {
    .bits = 256,
    .point_size = PSA_ECDH_P256_POINT_SIZE,
    .accept_scalar = _in_range,
    .accept_point = _on_curve,
    .multiply = psa_ecdh_p256,
    .derive_public = _derive_public,
};

#ifdef CPU_NATIVE
/* On native, micro-ecc opens /dev/urandom, which RIOT's VFS hides. This is what it does on boards.
 */
static int _random(uint8_t *out, unsigned size)
{
    random_bytes(out, size);
    return 1;
}

static void _set_random(void)
{
    uECC_set_rng(_random);
}

AUTO_INIT(_set_random, 1580);
#endif
