/* SPDX-License-Identifier: LGPL-2.1-only */

/* All that a sensor computes in a round, with a full message and a full answer: it checks its
 * ticket, builds and signs an upload, checks the gateway's response, and opens the last reply. */

#include <string.h>

#include "internal.h"

#define SENDER 1

static const uint8_t _data[CONFIG_SPHINX_DATA_MAX] = "sphinx";

static int _upload(sphinx_bench_t *bench, sphinx_hop_keys_t *keys,
                   uint8_t answer_key[SPHINX_ANSWER_KEY_SIZE])
{
    sphinx_bench_round_t *state = &bench->round;
    sphinx_round_t *round = &state->round;
    const sphinx_record_t record = {
        .kind = SPHINX_RECORD_MESSAGE,
        .length = sizeof(_data),
        .data = _data,
    };
    const sphinx_query_t query = {
        .type = TYPE_UPLOAD,
        .id = SENDER,
        .submission_size = sphinx_submission_size(round),
    };
    uint8_t *submission = state->upload + SPHINX_UPLOAD_HEAD;

    sphinx_record_write(&record, sphinx_submission_records(round, submission));
    if (sphinx_submission_seal(round, SENDER, state->key_set[0], &state->mix_keys, submission,
                               keys) ||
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
    int res = sphinx_round_bind(round, bench->public_key);
    if (res == 0) {
        res = _upload(bench, &state->keys[0], state->answer_key[0]);
    }
    if (res == 0) {
        res =
            sphinx_round_reply_seal(round, state->keys[0].of[round->mixes], &content, state->reply);
    }
    for (unsigned place = 0; res == 0 && place < round->mixes; place++) {
        res = sphinx_round_reply_layer(round, state->keys[0].of[place], state->reply);
        if (res == 0) {
            res = sphinx_ticket_sign(round, state->mix_keys.of[place], response.ticket.mark,
                                     response.ticket.value);
        }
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

    if (!sphinx_answer_read(state->response, state->length, &response) ||
        !sphinx_answer_check(state->response, state->length, state->answer_key[0]) ||
        sphinx_round_bind(&state->round, bench->public_key) ||
        !sphinx_ticket_check(&state->round, &state->mix_keys, &response.ticket) ||
        _upload(bench, &state->keys[1], state->answer_key[1])) {
        return SPHINX_ERR_CRYPTO;
    }
    memcpy(state->reply, response.data, response.length);
    if (sphinx_round_reply_open(&state->round, &state->keys[0], state->reply, &content) ||
        content.length != sizeof(_data) || memcmp(content.data, _data, sizeof(_data)) != 0) {
        return SPHINX_ERR_CRYPTO;
    }
    return 0;
}
