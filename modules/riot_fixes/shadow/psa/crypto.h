/* SPDX-License-Identifier: LGPL-2.1-only */

#pragma once

/* RIOT defines the sizes of a shared secret as nothing, so code that uses them does not compile.
 * This file is found in place of RIOT's header, and gives them their values. */

#pragma GCC system_header
#include_next "psa/crypto.h"

#undef PSA_RAW_KEY_AGREEMENT_OUTPUT_MAX_SIZE
#define PSA_RAW_KEY_AGREEMENT_OUTPUT_MAX_SIZE 32

#undef PSA_RAW_KEY_AGREEMENT_OUTPUT_SIZE
#define PSA_RAW_KEY_AGREEMENT_OUTPUT_SIZE(key_type, key_bits)                     \
    (PSA_KEY_TYPE_IS_ECC_KEY_PAIR(key_type) &&                                    \
             PSA_BITS_TO_BYTES(key_bits) == PSA_RAW_KEY_AGREEMENT_OUTPUT_MAX_SIZE \
         ? PSA_RAW_KEY_AGREEMENT_OUTPUT_MAX_SIZE                                  \
         : 0)
