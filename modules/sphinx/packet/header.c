/* SPDX-License-Identifier: LGPL-2.1-only */

/* What a hop does to a header. builder.c does the reverse. */

#include <string.h>

#include "packet/packet.h"

#define EPOCH_SIZE 4

int sphinx_header_mac(const sphinx_format_t *format, const uint8_t key[SPHINX_KEY_SIZE],
                      uint32_t epoch, const uint8_t *packet, uint8_t mac[SPHINX_MAC_SIZE])
{
    struct {
        uint8_t input[EPOCH_SIZE + SPHINX_BETA_MAX];
        uint8_t key[SPHINX_KEY_SIZE];
        uint8_t mac[SPHINX_KEY_SIZE];
    } work;

    sphinx_put(work.input, epoch, EPOCH_SIZE);
    memcpy(work.input + EPOCH_SIZE, packet + SPHINX_BETA, format->beta_size);
    int res = sphinx_stream(key, SPHINX_LABEL_MAC, work.key, sizeof(work.key));
    if (res == 0) {
        res = sphinx_hmac(work.key, sizeof(work.key), work.input, EPOCH_SIZE + format->beta_size,
                          work.mac);
    }
    if (res == 0) {
        memcpy(mac, work.mac, SPHINX_MAC_SIZE);
    }
    sphinx_wipe(&work, sizeof(work));
    return res;
}

static int _blind_alpha(unsigned suite, const uint8_t key[SPHINX_KEY_SIZE], uint8_t *packet)
{
    uint8_t factor[SPHINX_KEY_SIZE];
    int res = sphinx_stream(key, SPHINX_LABEL_BLINDING, factor, sizeof(factor));

    if (res == 0) {
        res = sphinx_scalarmult(suite, factor, packet, packet);
    }
    sphinx_wipe(factor, sizeof(factor));
    return res;
}

static int _shift_beta(const sphinx_format_t *format, const uint8_t key[SPHINX_KEY_SIZE],
                       uint8_t *packet, uint16_t *route)
{
    uint8_t plain[SPHINX_BETA_MAX + SPHINX_ROUTING_SIZE];

    memcpy(plain, packet + SPHINX_BETA, format->beta_size);
    memset(plain + format->beta_size, 0, SPHINX_ROUTING_SIZE);
    int res = sphinx_stream_xor(key, SPHINX_LABEL_HEADER, plain,
                                (size_t)format->beta_size + SPHINX_ROUTING_SIZE);
    /* after the route come the next gamma and the next beta, in the packet's own order */
    *route = (uint16_t)sphinx_get(plain, 2);
    memcpy(packet + SPHINX_GAMMA, plain + 2, (size_t)SPHINX_MAC_SIZE + format->beta_size);
    sphinx_wipe(plain, sizeof(plain));
    return res;
}

int sphinx_packet_unwrap(const sphinx_format_t *format, const uint8_t key[SPHINX_KEY_SIZE],
                         uint8_t *packet, uint16_t *route)
{
    if (_blind_alpha(format->suite, key, packet) || _shift_beta(format, key, packet, route)) {
        return SPHINX_ERR_CRYPTO;
    }
    return sphinx_payload_decrypt(format, key, SPHINX_LABEL_PAYLOAD, packet);
}
