/* SPDX-License-Identifier: LGPL-2.1-only */

#pragma once

/* ChaCha20 and HMAC-SHA-256 in C, written to suit a Cortex-M at -Os, where SHA-256's compression is
 * assembly.
 *
 * Only lengths steer branches and addresses, and no buffer needs alignment. The working arrays are
 * wiped, but not what the compiler spills from its registers. */

#include <stddef.h>
#include <stdint.h>

#define SYMMETRIC_KEY_SIZE   32 /* of ChaCha20 */
#define SYMMETRIC_NONCE_SIZE 12
#define SYMMETRIC_MAC_SIZE   32

/* RFC 8439, from block 0. `out` is `in`, or lies before it, or does not overlap it. It may
 * overlap the key. */
void symmetric_chacha20(uint8_t *out, const uint8_t key[SYMMETRIC_KEY_SIZE],
                        const uint8_t nonce[SYMMETRIC_NONCE_SIZE], const uint8_t *in,
                        size_t length);

/* RFC 2104. `mac` may overlap the inputs. */
void symmetric_hmac_sha256(uint8_t mac[SYMMETRIC_MAC_SIZE], const uint8_t *key, size_t key_length,
                           const uint8_t *data, size_t length);

/* A board's memset() goes byte by byte. */
static inline void symmetric_wipe(uint32_t *words, size_t count)
{
    for (volatile uint32_t *word = words; word != words + count; word += 2) {
        word[0] = 0;
        word[1] = 0;
    }
}

/* for an array of an even number of words */
#define SYMMETRIC_WIPE(array) symmetric_wipe(array, sizeof(array) / sizeof(uint32_t))
