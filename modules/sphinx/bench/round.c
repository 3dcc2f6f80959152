/* SPDX-License-Identifier: LGPL-2.1-only */

/* All that a sensor computes in a round, with a full message and a full answer: it builds and signs
 * an upload, checks the gateway's response, and opens the last round's reply. */

#include <string.h>

#include "internal.h"

#define SENDER 1

static const uint8_t _data[CONFIG_SPHINX_DATA_MAX] = "sphinx";

static int _upload(sphinx_bench_t *bench, sphinx_hop_keys_t *keys,
                   uint8_t answer_key[SPHINX_ANSWER_KEY_SIZE])
{
    sphinx_bench_round_t *state = &bench->round;
    sphinx_round_t *round = &state->round;
    const sphinx_payload_t payload = { .length = sizeof(_data), .data = _data };
    const sphinx_query_t query = {
        .type = TYPE_UPLOAD,
        .id = SENDER,
        .packet_size = sphinx_round_packet_size(round, 0),
    };
    uint8_t *packet = state->upload + UPLOAD_PACKET;

    round->start++;
    if (sphinx_round_bind(round, bench->public_key) ||
        sphinx_round_create(round, SENDER, state->key_set[0], &payload, packet, keys) ||
        sphinx_member_mac(round, bench->secret, packet, state->upload + UPLOAD_MIX_MAC) ||
        !sphinx_query_write(&query, bench->secret, state->upload, answer_key)) {
        return SPHINX_ERR_CRYPTO;
    }
    return 0;
}

int sphinx_bench_round_before(sphinx_bench_t *bench)
{
    sphinx_bench_round_t *state = &bench->round;
    sphinx_round_t *round = &state->round;
    const sphinx_reply_t content = { SPHINX_REPLY_ANSWERED, sizeof(_data), _data };
    sphinx_gateway_answer_t response = { .type = TYPE_RESPONSE, .data = state->reply };

    *round = (sphinx_round_t){
        .suite = (uint8_t)bench->suite,
        .mixes = (uint8_t)bench->parameter,
        .data_size = sizeof(_data),
    };
    for (unsigned place = 0; place <= round->mixes; place++) {
        memcpy(state->key_set[place], bench->public_key, PKI_KEY_SIZE);
    }
    int res = _upload(bench, &state->keys[0], state->answer_key[0]);
    if (res == 0) {
        res =
            sphinx_round_reply_seal(round, state->keys[0].of[round->mixes], &content, state->reply);
    }
    for (unsigned place = 0; res == 0 && place < round->mixes; place++) {
        res = sphinx_round_reply_layer(round, state->keys[0].of[place], state->reply);
    }
    response.length = sphinx_round_reply_size(round);
    state->length = sphinx_answer_write(&response, state->answer_key[0], state->response);
    return res;
}

/* The response is signed for the upload before, so that no gateway has to work meanwhile. */
int sphinx_bench_round(sphinx_bench_t *bench)
{
    sphinx_bench_round_t *state = &bench->round;
    sphinx_gateway_answer_t response;
    sphinx_reply_t content;

    if (_upload(bench, &state->keys[1], state->answer_key[1]) ||
        !sphinx_answer_read(state->response, state->length, &response) ||
        !sphinx_answer_check(state->response, state->length, state->answer_key[0])) {
        return SPHINX_ERR_CRYPTO;
    }
    memcpy(state->reply, response.data, response.length);
    if (sphinx_round_reply_open(&state->round, &state->keys[0], state->reply, &content) ||
        content.length != sizeof(_data) || memcmp(content.data, _data, sizeof(_data)) != 0) {
        return SPHINX_ERR_CRYPTO;
    }
    return 0;
}
