/* SPDX-License-Identifier: LGPL-2.1-only */

/* The sender's side of the packet format, in steps of one scalar multiplication. */

#include <string.h>

#include "packet/packet.h"

int sphinx_builder_begin(sphinx_builder_t *builder, const sphinx_format_t *format, uint8_t *packet)
{
    int res = sphinx_random(builder->scalar, sizeof(builder->scalar));

    builder->done = 0;
    return res ? res
               : sphinx_scalarmult(format->suite, builder->scalar, sphinx_base_of(format->suite),
                                   packet);
}

static int _blind_scalar(unsigned suite, uint8_t scalar[SPHINX_KEY_SIZE],
                         const uint8_t key[SPHINX_KEY_SIZE])
{
    uint8_t factor[SPHINX_KEY_SIZE];
    int res = sphinx_stream(key, SPHINX_LABEL_BLINDING, factor, sizeof(factor));

    if (res == 0 && sphinx_is_p256(suite)) {
        sphinx_p256_blind(scalar, factor);
    }
    else if (res == 0 && !sphinx_scalar_blind(scalar, factor)) {
        res = SPHINX_ERR_CRYPTO;
    }
    sphinx_wipe(factor, sizeof(factor));
    return res;
}

int sphinx_builder_add_hop(sphinx_builder_t *builder, const sphinx_format_t *format,
                           const uint8_t public_key[SPHINX_KEY_SIZE], unsigned place)
{
    uint8_t *key = builder->keys[builder->done++];
    int res = sphinx_scalarmult_fixed(format->suite, place, builder->scalar, public_key, key);

    if (res == 0) {
        res = sphinx_derive(format, SPHINX_PURPOSE_HOP, key);
    }
    if (res == 0 && builder->done < builder->path.hops) {
        res = _blind_scalar(format->suite, builder->scalar, key);
    }
    return res;
}

/* Makes the end of beta what the last hop will see there: the zeros that each hop before it has
 * appended, as they have been encrypted since. */
static int _write_filler(const sphinx_builder_t *builder, size_t beta_size, uint8_t *beta)
{
    uint8_t shifted[SPHINX_BETA_MAX + SPHINX_ROUTING_SIZE];
    int res = 0;

    memset(beta, 0, beta_size);
    for (unsigned hop = 0; res == 0 && hop + 1 < builder->path.hops; hop++) {
        memcpy(shifted, beta, beta_size);
        memset(shifted + beta_size, 0, SPHINX_ROUTING_SIZE);
        res = sphinx_stream_xor(builder->keys[hop], SPHINX_LABEL_HEADER, shifted,
                                beta_size + SPHINX_ROUTING_SIZE);
        memcpy(beta, shifted + SPHINX_ROUTING_SIZE, beta_size);
    }
    sphinx_wipe(shifted, sizeof(shifted));
    return res;
}

static int _write_header(const sphinx_builder_t *builder, const sphinx_format_t *format,
                         uint32_t epoch, uint8_t *packet, uint8_t token[SPHINX_MAC_SIZE])
{
    const pki_path_t *path = &builder->path;
    uint8_t *gamma = packet + SPHINX_GAMMA;
    uint8_t *beta = packet + SPHINX_BETA;
    size_t padding = format->beta_size - (size_t)path->hops * SPHINX_ROUTING_SIZE;

    /* The last routing has the token for its gamma. The padding after it is random, as zeros would
     * tell the last mix how long the path was. */
    if (_write_filler(builder, format->beta_size, beta) ||
        sphinx_random(beta + 2, SPHINX_MAC_SIZE + padding)) {
        return SPHINX_ERR_CRYPTO;
    }
    memcpy(token, beta + 2, SPHINX_MAC_SIZE);

    size_t encrypted = SPHINX_ROUTING_SIZE + padding;
    for (unsigned hop = path->hops; hop-- > 0;) {
        if (hop + 1 < path->hops) {
            memmove(beta + 2, gamma, format->beta_size - 2U);
            encrypted = format->beta_size;
        }
        sphinx_put(beta, path->ids[hop + 1] | (hop == path->recipient ? SPHINX_DELIVER : 0), 2);
        if (sphinx_stream_xor(builder->keys[hop], SPHINX_LABEL_HEADER, beta, encrypted) ||
            sphinx_header_mac(format, builder->keys[hop], epoch, packet, gamma)) {
            return SPHINX_ERR_CRYPTO;
        }
    }
    return 0;
}

int sphinx_builder_finish(const sphinx_builder_t *builder, const sphinx_format_t *format,
                          uint32_t epoch, const sphinx_payload_t *payload, uint8_t *packet,
                          sphinx_reply_keys_t *reply)
{
    const pki_path_t *path = &builder->path;
    int res = _write_header(builder, format, epoch, packet, reply->token);

    sphinx_payload_write(format, payload, packet);
    for (unsigned hop = path->recipient + 1U; res == 0 && hop-- > 0;) {
        res = sphinx_payload_encrypt(format, builder->keys[hop], SPHINX_LABEL_PAYLOAD, packet);
    }
    reply->mixes = (uint8_t)(path->hops - path->recipient - 1);
    memcpy(reply->keys, &builder->keys[path->recipient], (reply->mixes + 1U) * SPHINX_KEY_SIZE);
    return res;
}

int sphinx_reply_decrypt(const sphinx_format_t *format, const sphinx_reply_keys_t *reply,
                         uint8_t *packet)
{
    /* each return mix has decrypted the payload once, like any other */
    for (unsigned mix = reply->mixes; mix > 0; mix--) {
        if (sphinx_payload_encrypt(format, reply->keys[mix], SPHINX_LABEL_PAYLOAD, packet)) {
            return SPHINX_ERR_CRYPTO;
        }
    }
    return sphinx_payload_decrypt(format, reply->keys[0], SPHINX_LABEL_REPLY, packet);
}
