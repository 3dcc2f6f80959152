/* SPDX-License-Identifier: LGPL-2.1-only */

/* MACs under a hop key, and under the key that a member shares with the first mix. */

#include <string.h>

#include "layers.h"

int sphinx_layer_mac(const uint8_t key[SPHINX_KEY_SIZE], uint8_t label, const uint8_t *data,
                     size_t length, uint8_t mac[SPHINX_MAC_SIZE])
{
    struct {
        uint8_t key[SPHINX_KEY_SIZE];
        uint8_t mac[SPHINX_KEY_SIZE];
    } work;
    int res = sphinx_stream(key, label, work.key, sizeof(work.key));

    if (res == 0) {
        res = sphinx_hmac(work.key, sizeof(work.key), data, length, work.mac);
    }
    if (res == 0) {
        memcpy(mac, work.mac, SPHINX_MAC_SIZE);
    }
    sphinx_wipe(&work, sizeof(work));
    return res;
}

int sphinx_member_key(const pki_directory_t *dir, sphinx_member_peer_t peer, psa_key_id_t own,
                      const uint8_t other[PKI_KEY_SIZE], uint8_t key[SPHINX_KEY_SIZE])
{
    uint8_t context[PROTOCOL_SIZE + 1 + PKI_NETWORK_ID_SIZE];
    uint8_t secret[SPHINX_KEY_SIZE];
    int res = sphinx_agree(dir->params.suite, own, other, secret);

    memcpy(context, PROTOCOL, PROTOCOL_SIZE);
    context[PROTOCOL_SIZE] = (uint8_t)peer;
    memcpy(context + PROTOCOL_SIZE + 1, dir->network_id, PKI_NETWORK_ID_SIZE);
    if (res == 0) {
        res = sphinx_hmac(context, sizeof(context), secret, sizeof(secret), key);
    }
    sphinx_wipe(secret, sizeof(secret));
    return res;
}

int sphinx_member_mac(const sphinx_round_t *round, const uint8_t key[SPHINX_KEY_SIZE],
                      const uint8_t *packet, uint8_t mac[SPHINX_MEMBER_MAC_SIZE])
{
    uint8_t input[4 + SPHINX_ROUND_PACKET_MAX];
    uint8_t whole[SPHINX_KEY_SIZE];
    size_t length = sphinx_round_packet_size(round, 0);

    sphinx_put(input, round->start, 4);
    memcpy(input + 4, packet, length);
    int res = sphinx_hmac(key, SPHINX_KEY_SIZE, input, 4 + length, whole);
    if (res == 0) {
        memcpy(mac, whole, SPHINX_MEMBER_MAC_SIZE);
    }
    sphinx_wipe(whole, sizeof(whole));
    return res;
}
