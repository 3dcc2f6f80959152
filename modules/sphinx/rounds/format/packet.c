/* SPDX-License-Identifier: LGPL-2.1-only */

/* The packet of a round: what a sensor builds, and what each hop takes off. Everything after a
 * hop's gamma is its body. The gamma covers it, and a stream encrypts it. */

#include <string.h>

#include "layers.h"

#define KIND   SPHINX_ID_SIZE
#define LENGTH (KIND + 1)

_Static_assert(SPHINX_ROUND_PACKET_MAX - SPHINX_BETA <= SPHINX_STREAM_MAX, "a body is one stream");

/* The first stream of a hop key */
typedef struct {
    uint8_t mac_key[SPHINX_KEY_SIZE];
    uint8_t blinding[SPHINX_KEY_SIZE];
} secrets_t;

int sphinx_round_init(sphinx_round_t *round, const pki_directory_t *dir, uint32_t start)
{
    *round = (sphinx_round_t){
        .start = start,
        .suite = (uint8_t)dir->params.suite,
        .mixes = (uint8_t)dir->params.max_mixes,
        .data_size = (uint8_t)dir->params.data_size,
    };
    return sphinx_round_bind(round, dir->routes.hash);
}

int sphinx_round_bind(sphinx_round_t *round, const uint8_t hash[PKI_HASH_SIZE])
{
    uint8_t input[PKI_HASH_SIZE + 4];

    memcpy(input, hash, PKI_HASH_SIZE);
    sphinx_put(input + PKI_HASH_SIZE, round->start, 4);
    return sphinx_hmac((const uint8_t *)PROTOCOL, PROTOCOL_SIZE, input, sizeof(input), round->salt);
}

/* Turns a shared secret, in place, into the hop key */
static int _derive(const sphinx_round_t *round, unsigned place, unsigned sender,
                   uint8_t key[SPHINX_KEY_SIZE], secrets_t *secrets)
{
    uint8_t input[3 + SPHINX_KEY_SIZE];

    input[0] = (uint8_t)place;
    sphinx_put(input + 1, sender, 2);
    memcpy(input + 3, key, SPHINX_KEY_SIZE);
    int res = sphinx_hmac(round->salt, sizeof(round->salt), input, sizeof(input), key);
    sphinx_wipe(input, sizeof(input));
    return res ? res : sphinx_stream(key, LABEL_SECRETS, (uint8_t *)secrets, sizeof(*secrets));
}

static int _blind(unsigned suite, uint8_t scalar[SPHINX_KEY_SIZE],
                  const uint8_t factor[SPHINX_KEY_SIZE])
{
    if (sphinx_is_p256(suite)) {
        sphinx_p256_blind(scalar, factor);
        return 0;
    }
    return sphinx_scalar_blind(scalar, factor) ? 0 : SPHINX_ERR_CRYPTO;
}

/* Draws the ephemeral key, and makes alpha and the hop keys */
static int _agree(const sphinx_round_t *round, unsigned sender, const uint8_t *key_set,
                  uint8_t alpha[SPHINX_KEY_SIZE], sphinx_hop_keys_t *keys)
{
    uint8_t scalar[SPHINX_KEY_SIZE];
    secrets_t secrets;
    int res = sphinx_random(scalar, sizeof(scalar));

    if (res == 0) {
        res = sphinx_scalarmult(round->suite, scalar, sphinx_base_of(round->suite), alpha);
    }
    for (unsigned place = 0; res == 0 && place <= round->mixes; place++) {
        uint8_t *key = keys->of[place];

        if (sphinx_scalarmult_fixed(round->suite, place, scalar, key_set + place * PKI_KEY_SIZE,
                                    key) ||
            _derive(round, place, place ? 0 : sender, key, &secrets) ||
            (place < round->mixes && _blind(round->suite, scalar, secrets.blinding))) {
            res = SPHINX_ERR_CRYPTO;
        }
    }
    sphinx_wipe(scalar, sizeof(scalar));
    sphinx_wipe(&secrets, sizeof(secrets));
    return res;
}

int sphinx_round_create(const sphinx_round_t *round, unsigned sender, const uint8_t *key_set,
                        const sphinx_payload_t *payload, uint8_t *packet, sphinx_hop_keys_t *keys)
{
    const uint8_t *end = packet + sphinx_round_packet_size(round, 0);
    uint8_t *body = packet + SPHINX_BETA + round->mixes * SPHINX_MAC_SIZE;
    int res = _agree(round, sender, key_set, packet, keys);

    memset(body, 0, (size_t)(end - body));
    memcpy(body, payload->id.bytes, SPHINX_ID_SIZE);
    body[KIND] = payload->kind;
    body[LENGTH] = payload->length;
    if (payload->length) {
        memcpy(body + SPHINX_ROUND_PAYLOAD_EXTRA, payload->data, payload->length);
    }
    for (unsigned place = round->mixes + 1U; res == 0 && place-- > 0; body -= SPHINX_MAC_SIZE) {
        size_t length = (size_t)(end - body);

        res = sphinx_stream_xor(keys->of[place], LABEL_BODY, body, length);
        if (res == 0) {
            res = sphinx_layer_mac(keys->of[place], LABEL_SECRETS, body, length,
                                   body - SPHINX_MAC_SIZE);
        }
    }
    return res;
}

int sphinx_round_open(const sphinx_round_t *round, unsigned place, unsigned sender,
                      psa_key_id_t key, uint8_t *packet, sphinx_opened_t *opened)
{
    struct {
        secrets_t secrets;
        uint8_t mac[SPHINX_KEY_SIZE];
    } work;
    uint8_t *body = packet + SPHINX_BETA;
    size_t length = sphinx_round_packet_size(round, place) - SPHINX_BETA;

    /* X25519 would ignore this bit, and no gamma covers it */
    bool loose = !sphinx_is_p256(round->suite) && packet[SPHINX_KEY_SIZE - 1] >> 7;
    int res = loose ? -EINVAL : sphinx_agree_first(round->suite, key, packet, opened->key);
    if (res == 0) {
        res = _derive(round, place, sender, opened->key, &work.secrets);
    }
    if (res == 0) {
        res = sphinx_hmac(work.secrets.mac_key, SPHINX_KEY_SIZE, body, length, work.mac);
    }
    if (res == 0 && !sphinx_equal(work.mac, packet + SPHINX_GAMMA, SPHINX_MAC_SIZE)) {
        res = -EBADMSG;
    }
    if (res == 0) {
        res = sphinx_stream_xor(opened->key, LABEL_BODY, body, length);
    }
    if (res == 0) {
        res = sphinx_stream(opened->key, LABEL_TAG, opened->tag, sizeof(opened->tag));
    }
    if (res == 0 && place < round->mixes) {
        res = sphinx_scalarmult(round->suite, work.secrets.blinding, packet, packet);
        memmove(packet + SPHINX_MAC_SIZE, packet, SPHINX_KEY_SIZE);
    }
    if (res) {
        sphinx_wipe(opened, sizeof(*opened));
    }
    sphinx_wipe(&work, sizeof(work));
    return res;
}

bool sphinx_round_payload(const sphinx_round_t *round, const uint8_t *packet,
                          sphinx_payload_t *payload)
{
    const uint8_t *body = packet + SPHINX_BETA;

    memcpy(payload->id.bytes, body, SPHINX_ID_SIZE);
    payload->kind = body[KIND];
    payload->length = body[LENGTH];
    payload->data = body + SPHINX_ROUND_PAYLOAD_EXTRA;
    return payload->length <= round->data_size;
}
