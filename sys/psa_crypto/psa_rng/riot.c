/* SPDX-License-Identifier: LGPL-2.1-only */

/* Seeds the generator at boot, and puts it behind psa_generate_random(). Neither the nRF52's
 * generator nor a radio's noise has been read by this code on hardware. */

#include <string.h>

#include "auto_init_utils.h"
#include "container.h"
#include "crypto/helper.h"
#include "generator.h"
#include "macros/utils.h"
#include "modules.h"
#include "mutex.h"
#include "psa_rng.h"
#include "random.h"

#if IS_USED(MODULE_PERIPH_HWRNG)
#  include "periph/hwrng.h"
#  define BITS_A_SAMPLE 128 /* a quarter of its size */
#else
#  define BITS_A_SAMPLE 32 /* a sixteenth: nobody has evaluated this noise */
#endif

#if IS_USED(MODULE_NETIF)
#  include "net/netif.h"
#endif

#define SAMPLES_MAX (2 * PSA_RNG_SEED_BITS / BITS_A_SAMPLE)

static psa_rng_t _rng;
static unsigned _sound_bits; /* those of the credited ones that are not from a radio */
static mutex_t _lock = MUTEX_INIT;

psa_status_t psa_rng_generate(uint8_t *output, size_t output_size)
{
    mutex_lock(&_lock);
    psa_status_t status = psa_rng_read(&_rng, output, output_size);
    mutex_unlock(&_lock);
    return status;
}

static void _add(const void *data, size_t length, unsigned bits, bool sound)
{
    uint32_t seed[PSA_RNG_SEED_BITS / 32];

    mutex_lock(&_lock);
    if (psa_rng_add(&_rng, data, length, bits) == PSA_SUCCESS && sound) {
        unsigned credit = length < PSA_RNG_SEED_BITS / 8 ? MIN(bits, 8 * (unsigned)length) : bits;
        _sound_bits += MIN(credit, PSA_RNG_SEED_BITS - _sound_bits);
    }
    /* RIOT's own generator serves micro-ecc and the network stack, so it gets a real seed too */
    if (psa_rng_read(&_rng, (uint8_t *)seed, sizeof(seed)) == PSA_SUCCESS) {
        random_init_by_array(seed, ARRAY_SIZE(seed));
    }
    mutex_unlock(&_lock);
    crypto_secure_wipe(seed, sizeof(seed));
}

unsigned psa_rng_add_entropy(const void *data, size_t length, unsigned bits)
{
    _add(data, length, bits, true);
    return PSA_RNG_SEED_BITS - _sound_bits;
}

bool psa_rng_is_fit_for_keys(void)
{
    return _sound_bits == PSA_RNG_SEED_BITS;
}

static bool _read_noise(uint8_t sample[PSA_RNG_SAMPLE_SIZE])
{
#if IS_USED(MODULE_PERIPH_HWRNG)
    hwrng_read(sample, PSA_RNG_SAMPLE_SIZE);
    return true;
#else
#  if IS_USED(MODULE_NETIF)
    for (netif_t *netif = NULL; (netif = netif_iter(netif));) {
        if (netif_get_opt(netif, NETOPT_RANDOM, 0, sample, PSA_RNG_SAMPLE_SIZE) ==
            PSA_RNG_SAMPLE_SIZE) {
            return true;
        }
    }
#  endif
    (void)sample;
    return false;
#endif
}

static void _seed(void)
{
    uint8_t sample[PSA_RNG_SAMPLE_SIZE] = { 0 };
    uint8_t previous[PSA_RNG_SAMPLE_SIZE] = { 0 };

    psa_crypto_init();
    for (unsigned i = 0; i < SAMPLES_MAX && _read_noise(sample); i++) {
        bool credit = !IS_ACTIVE(CONFIG_PSA_RNG_DISTRUST_HARDWARE) &&
                      psa_rng_sample_is_healthy(sample) &&
                      !crypto_equals(sample, previous, sizeof(sample));
        _add(sample, sizeof(sample), credit ? BITS_A_SAMPLE : 0, IS_USED(MODULE_PERIPH_HWRNG));
        memcpy(previous, sample, sizeof(sample));
    }
    crypto_secure_wipe(previous, sizeof(previous));
    crypto_secure_wipe(sample, sizeof(sample));
}

/* after the network interfaces and the crypto peripherals */
AUTO_INIT(_seed, 1600);
