/* SPDX-License-Identifier: LGPL-2.1-only */

/* The packet of a round: what a sensor builds, and what each hop takes off.
 *
 * All that follows alpha is a mix's *body*, and has the same size at every mix. A mix computes a
 * MAC of it, the digest, but has nothing to compare that with: the digests of a whole batch are
 * checked at once, in its sum. Only the server finds a MAC in the packet, gamma, which covers the
 * records. */

#include <string.h>

#include "layers.h"

#define BODY SPHINX_KEY_SIZE

_Static_assert(SPHINX_ROUND_PACKET_MAX - BODY <= SPHINX_STREAM_MAX, "a body is one stream");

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

/* Puts the layer of one mix on the body, and adds that mix's part to the terms. */
static int _wrap(const sphinx_round_t *round, unsigned place, const uint8_t key[SPHINX_KEY_SIZE],
                 uint8_t *body, uint64_t terms[SPHINX_SUMS_MAX])
{
    struct {
        uint8_t digest[SPHINX_SUM_SIZE];
        uint64_t masks[SPHINX_SUMS_MAX];
    } work = { 0 };
    size_t length = sphinx_round_packet_size(round) - BODY;
    int res = sphinx_stream_xor(key, LABEL_BODY, body, length);

    if (res == 0 && place > 0) {
        res = sphinx_layer_mac(key, LABEL_SECRETS, body, length, work.digest, SPHINX_SUM_SIZE);
        terms[place - 1] += sphinx_get(work.digest, SPHINX_SUM_SIZE);
    }
    if (res == 0 && place + 1U < round->mixes) {
        res = sphinx_layer_masks(key, work.masks);
    }
    for (unsigned later = place + 1; later < round->mixes; later++) {
        terms[later - 1] += work.masks[later - 1];
    }
    sphinx_wipe(&work, sizeof(work));
    return res;
}

int sphinx_round_create(const sphinx_round_t *round, unsigned sender, const uint8_t *key_set,
                        uint8_t *packet, sphinx_hop_keys_t *keys, uint64_t terms[SPHINX_SUMS_MAX])
{
    uint8_t *records = packet + SPHINX_ROUND_RECORDS;
    size_t length = SPHINX_RECORD_SIZE((size_t)round->data_size);
    const uint8_t *server = keys->of[round->mixes];
    int res = _agree(round, sender, key_set, packet, keys);

    memset(terms, 0, SPHINX_SUMS_MAX * sizeof(*terms));
    if (res == 0) {
        res = sphinx_stream_xor(server, LABEL_BODY, records, length);
    }
    if (res == 0) {
        res = sphinx_layer_mac(server, LABEL_SECRETS, records, length, packet + BODY,
                               SPHINX_MAC_SIZE);
    }
    for (unsigned place = round->mixes; res == 0 && place-- > 0;) {
        res = _wrap(round, place, keys->of[place], packet + BODY, terms);
    }
    return res;
}

static int _open_at_mix(const sphinx_round_t *round, unsigned place, const secrets_t *secrets,
                        uint8_t *packet, sphinx_opened_t *opened)
{
    uint8_t digest[SPHINX_SUM_SIZE] = { 0 };
    size_t length = sphinx_round_packet_size(round) - BODY;
    int res = 0;

    if (place > 0) {
        res = sphinx_short_mac(secrets->mac_key, packet + BODY, length, digest, sizeof(digest));
        opened->digest = sphinx_get(digest, sizeof(digest));
        sphinx_wipe(digest, sizeof(digest));
    }
    if (res == 0 && place + 1U < round->mixes) {
        res = sphinx_layer_masks(opened->key, opened->masks);
    }
    return res ? res : sphinx_stream_xor(opened->key, LABEL_BODY, packet + BODY, length);
}

static int _open_at_server(const sphinx_round_t *round, const secrets_t *secrets, uint8_t *packet,
                           const sphinx_opened_t *opened)
{
    uint8_t gamma[SPHINX_MAC_SIZE];
    uint8_t *records = packet + SPHINX_ROUND_RECORDS;
    size_t length = SPHINX_RECORD_SIZE((size_t)round->data_size);
    int res = sphinx_short_mac(secrets->mac_key, records, length, gamma, sizeof(gamma));

    if (res == 0 && !sphinx_equal(gamma, packet + BODY, sizeof(gamma))) {
        res = -EBADMSG;
    }
    sphinx_wipe(gamma, sizeof(gamma));
    return res ? res : sphinx_stream_xor(opened->key, LABEL_BODY, records, length);
}

int sphinx_round_peel(const sphinx_round_t *round, unsigned place, unsigned sender, uint8_t *packet,
                      sphinx_opened_t *opened, uint8_t blinding[SPHINX_KEY_SIZE])
{
    secrets_t secrets = { 0 };

    /* X25519 would ignore this bit, and no digest covers it */
    bool loose = !sphinx_is_p256(round->suite) && packet[SPHINX_KEY_SIZE - 1] >> 7;
    int res = loose ? -EINVAL : _derive(round, place, sender, opened->key, &secrets);
    if (res == 0) {
        res = place < round->mixes ? _open_at_mix(round, place, &secrets, packet, opened)
                                   : _open_at_server(round, &secrets, packet, opened);
    }
    memcpy(blinding, secrets.blinding, SPHINX_KEY_SIZE);
    sphinx_wipe(&secrets, sizeof(secrets));
    return res;
}
