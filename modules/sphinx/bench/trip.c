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

static const sphinx_engine_t *const _engine = &sphinx_free_routes_engine;

static void *_allocate(void *arg, size_t size)
{
    sphinx_bench_trip_t *trip = arg;
    uint8_t *memory = (uint8_t *)trip->memory + trip->used;

    trip->used += SPHINX_ROOM(size, uint8_t);
    return trip->used <= sizeof(trip->memory) ? memory : NULL;
}

int sphinx_bench_setup(sphinx_bench_t *bench)
{
    static const sphinx_host_t host = { .allocate = _allocate };
    sphinx_bench_trip_t *trip = &bench->trip;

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
    trip->directory.routes.expires = UINT32_MAX;
    trip->directory.nodes = trip->nodes;
    trip->directory.count = COUNT(trip->nodes);

    trip->core = (sphinx_core_t){
        .host = &host,
        .arg = trip,
        .options = { .pool = 2, .recent = 1, .tags = SPHINX_HOPS_MAX, .ids = 1, .answers = 1,
                     .messages = 1, .reply_keys = 1, },
        .directory = &trip->directory,
        .self = &trip->nodes[SENDER - 1],
        .key = bench->key,
    };
    trip->engine = _engine->create(&trip->core);
    if (!trip->engine || !sphinx_adjust_time(&trip->core, 0, 1000ULL * START_S)) {
        return SPHINX_ERR_MEMORY;
    }
    _engine->start(trip->engine, 0);

    /* The engine has taken the header's size by now, so this only fixes the path's length. */
    trip->directory.params.min_mixes = trip->directory.params.max_mixes = bench->parameter;
    return 0;
}

/* Steps until a packet leaves, or until the answer is back if that is `wanted`. */
static int _work(sphinx_bench_trip_t *trip, sphinx_event_kind_t wanted, sphinx_output_t *out)
{
    const sphinx_event_t *event = &out->event;

    for (unsigned i = 0; i < STEPS_MAX; i++) {
        uint64_t due = _engine->deadline(trip->engine);
        trip->now = due > trip->now ? due : trip->now;
        memset(out, 0, sizeof(*out));
        _engine->step(trip->engine, trip->now, out);

        if (event->kind == SPHINX_EVENT_RECEIVED) {
            _engine->reply(trip->engine, &event->id, SPHINX_ANSWER_COMPLETE, event->data,
                           event->length);
        }
        else if (out->datagram || event->kind == SPHINX_EVENT_ACKNOWLEDGED) {
            trip->packet = out->datagram;
            trip->length = out->length;
            trip->to = pki_by_id(&trip->directory, out->to.port);
            return event->kind == wanted ? 0 : SPHINX_ERR_CRYPTO;
        }
    }
    return SPHINX_ERR_CRYPTO;
}

/* The next node takes the packet in, and the one before it takes the receipt. */
static void _pass(sphinx_bench_trip_t *trip, sphinx_output_t *out)
{
    const pki_endpoint_t *from = &trip->core.self->endpoint;
    uint8_t receipt[SPHINX_CONTROL_MAX];

    trip->core.self = trip->to;
    memset(out, 0, sizeof(*out));
    _engine->input(trip->engine, trip->now, from, trip->packet, trip->length, out);
    memcpy(receipt, out->control, sizeof(receipt));
    _engine->input(trip->engine, trip->now, &trip->to->endpoint, receipt, out->length, out);
}

int sphinx_bench_create(sphinx_bench_t *bench)
{
    sphinx_bench_trip_t *trip = &bench->trip;
    sphinx_output_t out;
    const sphinx_request_t request = { .recipient = RECIPIENT,
                                       .data = _data,
                                       .length = sizeof(_data) };
    sphinx_id_t id;
    int res = _engine->send(trip->engine, trip->now, &request, &id);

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
