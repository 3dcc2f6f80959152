/* SPDX-License-Identifier: LGPL-2.1-only */

/* LIONESS, a block cipher as wide as the payload: any change to the ciphertext scrambles all of the
 * plaintext, so a payload cannot carry a mark past an honest mix. */

#include "packet/packet.h"

#define ROUNDS 4

static int _lioness(const sphinx_format_t *format, const uint8_t key[SPHINX_KEY_SIZE],
                    sphinx_label_t label, uint8_t *packet, bool decrypt)
{
    uint8_t *left = sphinx_payload_of(format, packet);
    uint8_t *right = left + SPHINX_KEY_SIZE;
    size_t right_size = format->payload_size - (size_t)SPHINX_KEY_SIZE;
    uint8_t keys[ROUNDS * SPHINX_KEY_SIZE];
    uint8_t hash[SPHINX_KEY_SIZE];
    int res = sphinx_stream(key, (uint8_t)label, keys, sizeof(keys));

    /* each round is its own inverse */
    for (unsigned i = 0; res == 0 && i < ROUNDS; i++) {
        unsigned round = decrypt ? ROUNDS - 1 - i : i;
        uint8_t *round_key = &keys[round * SPHINX_KEY_SIZE];
        if (round % 2 == 0) {
            sphinx_xor(round_key, left, SPHINX_KEY_SIZE);
            res = sphinx_stream_xor(round_key, 0, right, right_size);
        }
        else if ((res = sphinx_hmac(round_key, SPHINX_KEY_SIZE, right, right_size, hash)) == 0) {
            sphinx_xor(left, hash, SPHINX_KEY_SIZE);
        }
    }
    sphinx_wipe(keys, sizeof(keys));
    sphinx_wipe(hash, sizeof(hash));
    return res;
}

int sphinx_payload_encrypt(const sphinx_format_t *format, const uint8_t key[SPHINX_KEY_SIZE],
                           sphinx_label_t label, uint8_t *packet)
{
    return _lioness(format, key, label, packet, false);
}

int sphinx_payload_decrypt(const sphinx_format_t *format, const uint8_t key[SPHINX_KEY_SIZE],
                           sphinx_label_t label, uint8_t *packet)
{
    return _lioness(format, key, label, packet, true);
}
