/* SPDX-License-Identifier: LGPL-2.1-only */

/* psa_generate_random() has a seed of 32 bits, which on some boards never changes. */

#include "psa_rng.h"
#include "wrap.h"

WRAP(psa_builtin_generate_random);

psa_status_t __wrap_psa_builtin_generate_random(uint8_t *output, size_t output_size)
{
    return psa_rng_generate(output, output_size);
}
