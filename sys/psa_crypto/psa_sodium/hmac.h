/* SPDX-License-Identifier: LGPL-2.1-only */

#pragma once

/* HMAC-SHA-256 for short keys. A mix makes four for each packet. libsodium's SHA-256 is portable C,
 * so this uses the SHA instructions of x86-64 where the processor has them. */

#include <stddef.h>
#include <stdint.h>

#define PSA_SODIUM_MAC_SIZE 32

/* Finds out what the processor has. Until then, libsodium does the work. */
void psa_sodium_hmac_init(void);

/* The key has at most 64 bytes. `mac` may overlap it, and the input. */
void psa_sodium_hmac(const uint8_t *key, size_t key_length, const uint8_t *input, size_t length,
                     uint8_t mac[PSA_SODIUM_MAC_SIZE]);
