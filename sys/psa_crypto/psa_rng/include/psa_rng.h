/* SPDX-License-Identifier: LGPL-2.1-only */

#pragma once

/**
 * @defgroup    psa_rng A sound generator behind psa_generate_random()
 * @brief       Replaces RIOT's, whose seed has 32 bits and on some boards never changes
 *
 * `psa_generate_random()` returns `PSA_ERROR_INSUFFICIENT_ENTROPY` until 256 bits have been
 * credited. At boot they come from `periph_hwrng`, else from the noise of a radio that has
 * `NETOPT_RANDOM`. Otherwise the application adds them. `psa_generate_key()` asks for more: a
 * radio's noise does not count for it.
 * @{
 * @file
 */

#include <stdbool.h>
#include <stddef.h>

#include "psa/crypto.h"

#ifdef __cplusplus
extern "C" {
#endif

#ifdef DOXYGEN
/** @brief  Mix the hardware's noise in, but credit none of it */
#  define CONFIG_PSA_RNG_DISTRUST_HARDWARE
#endif

/**
 * @brief   Mixes @p data into the generator; thread-safe
 *
 * @param   bits    how much of it nobody else can know, and no other boot has had
 *
 * @return  the bits that are still missing, not counting those from a radio
 */
unsigned psa_rng_add_entropy(const void *data, size_t length, unsigned bits);

/** @brief  Whether 256 bits have come from `periph_hwrng` or psa_rng_add_entropy() */
bool psa_rng_is_fit_for_keys(void);

/** @brief  What psa_generate_random() calls; thread-safe */
psa_status_t psa_rng_generate(uint8_t *output, size_t output_size);

#ifdef __cplusplus
}
#endif

/** @} */
