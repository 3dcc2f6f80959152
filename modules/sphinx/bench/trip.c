/* SPDX-License-Identifier: LGPL-2.1-only */

/* A full message and a full answer through the real engine, in virtual time. */

#include <string.h>

#include "internal.h"

#define SENDER     1
#define RECIPIENT  2
#define EPOCH_S    3600
#define START_S    (1000 * EPOCH_S + EPOCH_S / 2)
#define STEPS_MAX  (2 * SPHINX_HOPS_MAX) /* more than a create takes */
#define COUNT(all) (sizeof(all) / sizeof((all)[0]))

static const pki_params_t _params = {
    .min_mixes = PKI_MIXES_MIN,
    .max_mixes = CONFIG_SPHINX_MIXES_MAX,
    .data_size = CONFIG_SPHINX_DATA_MAX,
    .epoch_s = EPOCH_S,
    .skew_s = 1,
    .delay_ms = 500,
    .answer_ms = 1000,
    .timeout_ms = 600000,
    .tries = 1,
    .link_ms = 100,
    .link_tries = 2,
};

static const uint8_t _data[CONFIG_SPHINX_DATA_MAX] = "sphinx";

int sphinx_bench_setup(sphinx_bench_t *bench)
{
    sphinx_bench_trip_t *trip = &bench->trip;
    /* clang-format off */
    const sphinx_memory_t memory = {
        .cells = trip->cells, .cell_count = COUNT(trip->cells),
        .recent = trip->recent, .recent_count = COUNT(trip->recent),
        .tags = trip->tags, .tag_count = COUNT(trip->tags),
        .ids = &trip->id, .id_count = 1,
        .answers = &trip->answer, .answer_count = 1,
        .messages = &trip->message, .message_count = 1,
        .tickets = &trip->ticket, .ticket_count = 1,
        .builder = &trip->builder,
    };
    /* clang-format on */

    for (uint16_t id = 1; id <= COUNT(trip->nodes); id++) {
        pki_node_t *node = &trip->nodes[id - 1];
        node->id = node->endpoint.port = id;
        node->roles = id == SENDER      ? PKI_ROLE_CLIENT
                      : id == RECIPIENT ? PKI_ROLE_SERVER
                                        : PKI_ROLE_MIX;
        memcpy(node->public_key, bench->public_key, sizeof(node->public_key));
    }
    trip->directory.params = _params;
    trip->directory.params.suite = (uint8_t)bench->suite;
    trip->directory.nodes = trip->nodes;
    trip->directory.count = COUNT(trip->nodes);

    sphinx_engine_init(&trip->engine, &memory);
    int res = sphinx_engine_set_time(&trip->engine, 0, 1000ULL * START_S, _params.skew_s);
    sphinx_engine_start(&trip->engine, 0, &trip->directory, &trip->nodes[SENDER - 1], bench->key);

    /* The engine has taken the header's size by now, so this only fixes the path's length. */
    trip->directory.params.min_mixes = trip->directory.params.max_mixes = bench->parameter;
    return res;
}

/* Steps until a packet leaves, or until the answer is back if that is `wanted`. */
static int _work(sphinx_bench_trip_t *trip, sphinx_event_kind_t wanted, sphinx_output_t *out)
{
    const sphinx_event_t *event = &out->event;

    for (unsigned i = 0; i < STEPS_MAX; i++) {
        uint64_t due = sphinx_engine_deadline(&trip->engine);
        trip->now = due > trip->now ? due : trip->now;
        sphinx_engine_step(&trip->engine, trip->now, out);

        if (event->kind == SPHINX_EVENT_RECEIVED) {
            sphinx_engine_reply(&trip->engine, &event->id, event->data, event->length);
        }
        else if (out->datagram || event->kind == SPHINX_EVENT_ACKNOWLEDGED) {
            trip->packet = out->datagram;
            trip->to = pki_by_id(&trip->directory, out->to.port);
            return event->kind == wanted ? 0 : SPHINX_ERR_CRYPTO;
        }
    }
    return SPHINX_ERR_CRYPTO;
}

/* The next node takes the packet in, and the one before it takes the receipt. */
static void _pass(sphinx_bench_trip_t *trip, sphinx_output_t *out)
{
    sphinx_engine_t *engine = &trip->engine;
    const pki_endpoint_t *from = &engine->self->endpoint;
    uint8_t receipt[SPHINX_CONTROL_MAX];

    engine->self = trip->to;
    sphinx_engine_input(engine, trip->now, from, trip->packet, engine->format.size, out);
    memcpy(receipt, out->control, sizeof(receipt));
    sphinx_engine_input(engine, trip->now, &trip->to->endpoint, receipt, out->length, out);
}

int sphinx_bench_create(sphinx_bench_t *bench)
{
    sphinx_bench_trip_t *trip = &bench->trip;
    sphinx_output_t out;
    int res = sphinx_engine_send(&trip->engine, trip->now, RECIPIENT, _data, sizeof(_data), NULL,
                                 NULL, NULL);

    return res ? res : _work(trip, SPHINX_EVENT_NONE, &out);
}

int sphinx_bench_hop(sphinx_bench_t *bench)
{
    sphinx_output_t out;

    _pass(&bench->trip, &out);
    return _work(&bench->trip, SPHINX_EVENT_NONE, &out);
}

int sphinx_bench_acknowledge(sphinx_bench_t *bench)
{
    sphinx_output_t out;

    _pass(&bench->trip, &out);
    if (_work(&bench->trip, SPHINX_EVENT_ACKNOWLEDGED, &out) || out.event.length != sizeof(_data) ||
        memcmp(out.event.data, _data, sizeof(_data)) != 0) {
        return SPHINX_ERR_CRYPTO;
    }
    return 0;
}
