/* SPDX-License-Identifier: LGPL-2.1-only */

#pragma once

/* What the packet, the reply and the members' MACs share. */

#include "rounds/format/packet.h"

/* Keeps these keys apart from those of any other protocol, or version of this one */
#define PROTOCOL      "sphinx rounds 1"
#define PROTOCOL_SIZE (sizeof(PROTOCOL) - 1)

/* The streams of a hop key */
enum {
    LABEL_SECRETS = 1,
    LABEL_BODY,
    LABEL_TAG,
    LABEL_REPLY,
    LABEL_REPLY_MAC,
};

/* Authenticates `data` under the first 32 bytes of a hop key's stream */
SPHINX_MUST_CHECK int sphinx_layer_mac(const uint8_t key[SPHINX_KEY_SIZE], uint8_t label,
                                       const uint8_t *data, size_t length,
                                       uint8_t mac[SPHINX_MAC_SIZE]);
