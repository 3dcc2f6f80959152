/* SPDX-License-Identifier: LGPL-2.1-only */

#pragma once

/* What the packet, the reply and the members' proofs share. */

#include "rounds/format/packet.h"

/* Keeps these keys apart from those of any other protocol. Its number is that of the key schedule.
 */
#define PROTOCOL      "sphinx rounds 1"
#define PROTOCOL_SIZE (sizeof(PROTOCOL) - 1)

/* The streams of a hop key */
enum {
    LABEL_SECRETS = 1,
    LABEL_BODY,
    LABEL_MASKS,
    LABEL_REPLY,
    LABEL_REPLY_MAC,
};

/* The first `size` bytes of an HMAC */
SPHINX_MUST_CHECK int sphinx_short_mac(const uint8_t key[SPHINX_KEY_SIZE], const uint8_t *data,
                                       size_t length, uint8_t *mac, size_t size);

/* The same, under the first 32 bytes of a hop key's stream */
SPHINX_MUST_CHECK int sphinx_layer_mac(const uint8_t key[SPHINX_KEY_SIZE], uint8_t label,
                                       const uint8_t *data, size_t length, uint8_t *mac,
                                       size_t size);

/* The masks that the mix with this hop key takes off the sums: `masks[i - 1]` for place i */
SPHINX_MUST_CHECK int sphinx_layer_masks(const uint8_t key[SPHINX_KEY_SIZE],
                                         uint64_t masks[SPHINX_SUMS_MAX]);
