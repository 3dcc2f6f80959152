/* SPDX-License-Identifier: LGPL-2.1-only */

#include <string.h>

#include "sphinx/node.h"

void sphinx_node_init(sphinx_node_t *node, const sphinx_memory_t *memory, const sphinx_host_t *host,
                      void *arg)
{
    memset(node, 0, sizeof(*node));
    sphinx_engine_init(&node->engine, memory);
    node->host = host;
    node->arg = arg;
}

void sphinx_node_deinit(sphinx_node_t *node)
{
    sphinx_node_stop(node);
    if (!node->place.id) {
        sphinx_key_destroy(node->key);
    }
    node->key = 0;
}

const pki_node_t *sphinx_node_self(const sphinx_node_t *node)
{
    const pki_directory_t *dir = node->directory;

    return node->key && dir && dir->params.suite == node->suite ? pki_by_key(dir, node->public_key)
                                                                : NULL;
}

const char *sphinx_node_check_directory(const sphinx_node_t *node, const pki_directory_t *next)
{
    const char *fault = pki_check_header(next);

    if (!fault && !sphinx_has_suite(next->params.suite)) {
        fault = sphinx_strerror(SPHINX_ERR_SUITE);
    }
    if (!fault && !sphinx_format_fits(&next->params)) {
        fault = sphinx_strerror(SPHINX_ERR_GEOMETRY);
    }
    if (!fault && node->directory) {
        fault = pki_check_successor(node->directory, next);
    }
    return fault;
}

static bool _can_go_on(const pki_directory_t *dir, const pki_node_t *self, const pki_node_t *before)
{
    return self && self->id == before->id && self->roles == before->roles &&
           self->endpoint.port == before->endpoint.port &&
           memcmp(self->endpoint.address, before->endpoint.address,
                  sizeof(self->endpoint.address)) == 0 &&
           (!(self->roles & PKI_ROLE_CLIENT) || pki_has_paths(dir, self));
}

void sphinx_node_set_directory(sphinx_node_t *node, const pki_directory_t *next,
                               const pki_node_t *before)
{
    sphinx_engine_t *engine = &node->engine;

    node->directory = next;
    if (engine->directory) {
        engine->directory = next;
    }
    if (!engine->self) {
        return;
    }
    const pki_node_t *self = sphinx_node_self(node);
    if (_can_go_on(next, self, before)) {
        sphinx_engine_follow(engine, sphinx_node_now(node), self);
    }
    else {
        engine->self = before;
        sphinx_node_stop(node);
    }
}

int sphinx_node_set_time(sphinx_node_t *node, uint64_t unix_ms)
{
    sphinx_engine_t *engine = &node->engine;

    if (!engine->directory) {
        engine->clock.known = false; /* it has never run, so nothing rests on the old time */
    }
    return sphinx_engine_set_time(engine, sphinx_node_now(node), unix_ms,
                                  engine->directory ? node->directory->params.skew_s : 0);
}

int sphinx_node_missing(const sphinx_node_t *node)
{
    const pki_node_t *self = sphinx_node_self(node);
    uint8_t random;
    int res = sphinx_crypto_init();

    if (res || (res = sphinx_random(&random, sizeof(random)))) {
        return res;
    }
    if (!node->directory) {
        return SPHINX_ERR_NO_DIRECTORY;
    }
    if (!sphinx_has_suite(node->directory->params.suite)) {
        return SPHINX_ERR_SUITE;
    }
    if (!node->key) {
        return SPHINX_ERR_NO_KEY;
    }
    bool can_ask = node->engine.ask_clocks && pki_count(node->directory, PKI_ROLE_CLOCK) > 0 &&
                   !(self && (self->roles & PKI_ROLE_CLOCK));
    return node->engine.clock.known || can_ask ? 0 : SPHINX_ERR_NO_TIME;
}

static int _check(const pki_directory_t *dir, const pki_node_t *self)
{
    if (pki_check_header(dir)) {
        return SPHINX_ERR_BAD_DIRECTORY;
    }
    for (size_t i = 0; i < dir->count; i++) {
        if (pki_check_node(&dir->nodes[i], i ? dir->nodes[i - 1].id : 0)) {
            return SPHINX_ERR_BAD_DIRECTORY;
        }
    }
    if (!sphinx_format_fits(&dir->params)) {
        return SPHINX_ERR_GEOMETRY;
    }
    if (!self) {
        return SPHINX_ERR_WRONG_KEY;
    }
    if (self->roles & ~SPHINX_ROLES) {
        return SPHINX_ERR_ROLES;
    }
    if ((self->roles & PKI_ROLE_CLIENT) && !pki_has_paths(dir, self)) {
        return SPHINX_ERR_FEW_MIXES;
    }
    return 0;
}

int sphinx_node_start(sphinx_node_t *node)
{
    const pki_node_t *self = sphinx_node_self(node);
    int res;

    if (node->engine.self) {
        return 0;
    }
    /* the self-test comes before the checks, as a wrong backend makes the key look wrong too */
    if ((res = sphinx_node_missing(node)) || (res = sphinx_self_test(node->suite)) ||
        (res = _check(node->directory, self)) || (res = node->host->open(node->arg, self))) {
        return res;
    }
    sphinx_engine_start(&node->engine, sphinx_node_now(node), node->directory, self, node->key);
    return 0;
}

void sphinx_node_stop(sphinx_node_t *node)
{
    if (!node->engine.self) {
        return;
    }
    sphinx_engine_stop(&node->engine);
    node->host->close(node->arg);
    /* a result callback may start the node again */
    while (!node->engine.self && sphinx_node_step(node) != SPHINX_NEVER) {
    }
}

static void _dispatch(sphinx_node_t *node, sphinx_output_t *out)
{
    const sphinx_event_t *event = &out->event;

    if (out->datagram && !node->host->transmit(node->arg, &out->to, out->datagram, out->length)) {
        node->engine.stats.dropped[SPHINX_DROP_send_failed]++;
    }
    if (event->kind != SPHINX_EVENT_NONE && node->host->observe) {
        node->host->observe(node->arg, event);
    }
    if (event->callback) {
        const sphinx_result_t result = {
            .id = event->id,
            .acknowledged = event->kind == SPHINX_EVENT_ACKNOWLEDGED,
            .answer = event->data,
            .answer_length = event->length,
        };
        event->callback(&result, event->arg);
    }
    if (SPHINX_BUILT_SERVER && event->kind == SPHINX_EVENT_RECEIVED &&
        !(node->receiver &&
          node->receiver(&event->id, event->data, event->length, node->receiver_arg))) {
        sphinx_engine_reply(&node->engine, &event->id, NULL, 0);
    }
    sphinx_wipe(&out->event, sizeof(out->event));
}

void sphinx_node_input(sphinx_node_t *node, const pki_endpoint_t *from, const uint8_t *datagram,
                       size_t length)
{
    sphinx_output_t out;

    sphinx_engine_input(&node->engine, sphinx_node_now(node), from, datagram, length, &out);
    _dispatch(node, &out);
}

uint64_t sphinx_node_step(sphinx_node_t *node)
{
    uint64_t now = sphinx_node_now(node);
    uint64_t due = sphinx_engine_deadline(&node->engine);
    sphinx_output_t out;

    if (due > now) {
        return due;
    }
    sphinx_engine_step(&node->engine, now, &out);
    _dispatch(node, &out);
    return sphinx_engine_deadline(&node->engine);
}
