/* SPDX-License-Identifier: LGPL-2.1-only */

/* The reply of a round. The server's tag is under every layer, its own too. */

#include <string.h>

#include "layers.h"

#define STATUS SPHINX_ROUND_TAG_SIZE
#define LENGTH (STATUS + 1)

static int _tag(const sphinx_round_t *round, const uint8_t key[SPHINX_KEY_SIZE],
                const uint8_t *reply, uint8_t tag[SPHINX_ROUND_TAG_SIZE])
{
    return sphinx_layer_mac(key, LABEL_REPLY_MAC, reply + STATUS,
                            sphinx_round_reply_size(round) - STATUS, tag, SPHINX_ROUND_TAG_SIZE);
}

int sphinx_round_reply_layer(const sphinx_round_t *round, const uint8_t key[SPHINX_KEY_SIZE],
                             uint8_t *reply)
{
    return sphinx_stream_xor(key, LABEL_REPLY, reply, sphinx_round_reply_size(round));
}

int sphinx_round_reply_seal(const sphinx_round_t *round, const uint8_t key[SPHINX_KEY_SIZE],
                            const sphinx_reply_t *content, uint8_t *reply)
{
    uint8_t *data = reply + SPHINX_ROUND_REPLY_EXTRA;

    reply[STATUS] = content->status;
    reply[LENGTH] = content->length;
    if (content->length) {
        memmove(data, content->data, content->length);
    }
    memset(data + content->length, 0, (size_t)round->data_size - content->length);
    int res = _tag(round, key, reply, reply);
    return res ? res : sphinx_round_reply_layer(round, key, reply);
}

int sphinx_round_reply_open(const sphinx_round_t *round, const sphinx_hop_keys_t *keys,
                            uint8_t *reply, sphinx_reply_t *content)
{
    uint8_t tag[SPHINX_ROUND_TAG_SIZE];
    int res = 0;

    for (unsigned place = 0; res == 0 && place <= round->mixes; place++) {
        res = sphinx_round_reply_layer(round, keys->of[place], reply);
    }
    if (res == 0) {
        res = _tag(round, keys->of[round->mixes], reply, tag);
    }
    if (res == 0 && (!sphinx_equal(tag, reply, sizeof(tag)) || reply[LENGTH] > round->data_size)) {
        res = -EBADMSG;
    }
    if (res == 0) {
        *content = (sphinx_reply_t){ .status = reply[STATUS],
                                     .length = reply[LENGTH],
                                     .data = reply + SPHINX_ROUND_REPLY_EXTRA };
    }
    return res;
}
