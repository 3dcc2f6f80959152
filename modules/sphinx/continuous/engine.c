/* SPDX-License-Identifier: LGPL-2.1-only */

/* The engine's life. The directory's routing does the rest. */

#include <string.h>

#include "internal.h"

#define IS_HOP      (IS_USED(MODULE_SPHINX_MIX) || IS_USED(MODULE_SPHINX_SERVER))
#define HAS_HISTORY (IS_HOP || IS_USED(MODULE_SPHINX_CLOCK))

static bool _serves_free_routes(const pki_directory_t *dir, const pki_node_t *self)
{
    (void)self;
    return !pki_is_rounds(dir) && !pki_is_cascade(dir);
}

static bool _serves_cascade(const pki_directory_t *dir, const pki_node_t *self)
{
    (void)self;
    return pki_is_cascade(dir);
}

static const sphinx_routing_t *_routing_of(const pki_directory_t *dir)
{
    return pki_is_cascade(dir) ? &sphinx_cascade_routing : &sphinx_free_routing;
}

static int _check(const pki_directory_t *dir, const pki_node_t *self)
{
    if (!sphinx_format_fits(&dir->params)) {
        return SPHINX_ERR_GEOMETRY;
    }
    if (self->roles & ~SPHINX_CONTINUOUS_ROLES) {
        return SPHINX_ERR_ROLES;
    }
    return _routing_of(dir)->check(dir, self);
}

static void *_create(sphinx_core_t *core)
{
    const sphinx_options_t *options = &core->options;
    const size_t seats =
        IS_USED(MODULE_SPHINX_MIX) && pki_is_cascade(core->directory) ? options->pool : 0;
    bool ok = true;
    sphinx_continuous_t *engine = sphinx_allocate(core, sizeof(*engine), &ok);

    if (!ok) {
        return NULL;
    }
    engine->core = core;
    engine->routing = _routing_of(core->directory);
    engine->notice_serial = core->directory->routes.notice_serial;
    engine->cells = sphinx_allocate(core, sphinx_pool_bytes(options, core->directory), &ok);
    engine->seats = sphinx_allocate(core, seats * sizeof(*engine->seats), &ok);
    engine->owing = sphinx_allocate(core, seats * sizeof(*engine->owing), &ok);
    engine->recent = sphinx_allocate(core, options->recent * sizeof(*engine->recent), &ok);
    engine->messages = sphinx_allocate(core, options->messages * sizeof(*engine->messages), &ok);
    engine->reply_keys =
        sphinx_allocate(core, options->reply_keys * sizeof(*engine->reply_keys), &ok);
    engine->builder = sphinx_allocate(core, options->messages ? sizeof(*engine->builder) : 0, &ok);
    if (IS_HOP) {
        sphinx_replay_init(&engine->replay, core, &ok);
    }
    if (IS_USED(MODULE_SPHINX_SERVER)) {
        sphinx_deliveries_init(&engine->deliveries, core, &ok);
    }
    return ok ? engine : NULL;
}

static void _follow_time(sphinx_continuous_t *engine, uint64_t now)
{
    if (!IS_HOP) {
        engine->core->history_lost = false; /* a client has none */
    }
    else if (engine->core->has_time) {
        sphinx_replay_follow_time(&engine->replay, now);
    }
}

static void _start(void *state, uint64_t now)
{
    sphinx_continuous_t *engine = state;

    engine->routes_serial = engine->core->directory->routes.serial;
    sphinx_format_init(&engine->format, engine->core->directory);
    sphinx_pool_init(engine);
    engine->routing->start(engine);
    sphinx_clock_start(engine, now);
    sphinx_refresh_start(engine, now);
    _follow_time(engine, now);
}

static void _drop_packets(sphinx_continuous_t *engine)
{
    if (IS_USED(MODULE_SPHINX_CLIENT)) {
        sphinx_build_abort(engine);
        sphinx_reply_keys_expire(engine, SPHINX_NEVER);
    }
    for (sphinx_cell_state_t state = SPHINX_CELL_RECEIVED; state < SPHINX_CELL_STATES; state++) {
        sphinx_pool_drop_all(engine, state, SPHINX_DROP_stopped);
    }
}

static void _follow(void *state, uint64_t now)
{
    sphinx_continuous_t *engine = state;
    const pki_directory_t *dir = engine->core->directory;
    sphinx_format_t format;

    sphinx_format_init(&format, dir);
    if (memcmp(format.context, engine->format.context, sizeof(format.context)) != 0) {
        _drop_packets(engine);
        engine->format = format;
        sphinx_pool_init(engine);
        _follow_time(engine, now);
    }
    const bool rerouted = dir->routes.serial != engine->routes_serial;
    engine->routes_serial = dir->routes.serial;
    sphinx_clock_follow(engine, now);
    sphinx_refresh_follow(engine, now);
    if (IS_USED(MODULE_SPHINX_CLIENT) && !engine->core->next) {
        sphinx_build_abort(engine); /* its path may have lost a node */
    }
    if (engine->routing->follow) {
        engine->routing->follow(engine, now, rerouted);
    }
}

static void _stop(void *state)
{
    _drop_packets(state);
    sphinx_clock_stop(state);
}

static void _status(const void *state, uint64_t now, sphinx_status_t *status)
{
    const sphinx_continuous_t *engine = state;

    status->held = engine->cells_used;
    status->obstacle = engine->refresh.stranger         ? SPHINX_ERR_NOT_MEMBER
                       : sphinx_is_expired(engine, now) ? SPHINX_ERR_EXPIRED
                                                        : 0;
    if (SPHINX_PLAYS(engine->core, PKI_ROLE_MIX | PKI_ROLE_SERVER) && engine->core->has_time) {
        status->wait_ms = sphinx_replay_wait(&engine->replay, now);
    }
    if (engine->routing->status) {
        engine->routing->status(engine, status);
    }
}

static void _input(void *state, uint64_t now, const pki_endpoint_t *from, const uint8_t *datagram,
                   size_t length, sphinx_output_t *out)
{
    sphinx_continuous_t *engine = state;

    if (engine->routing->input(engine, now, from, datagram, length, out)) {
        return;
    }
    if (length == SPHINX_RECEIPT_SIZE && datagram[0] == SPHINX_TYPE_RECEIPT) {
        sphinx_link_receipt(engine, from, datagram);
    }
    else if (length == SPHINX_TIME_SIZE && datagram[0] == SPHINX_TYPE_TIME_REQUEST) {
        sphinx_clock_request(engine, now, from, datagram, out);
    }
    else if (length == SPHINX_TIME_SIZE && datagram[0] == SPHINX_TYPE_TIME_ANSWER) {
        sphinx_clock_answer(engine, now, datagram, out);
    }
    else if (length > 0 && datagram[0] == SPHINX_TYPE_BLOCK_REQUEST) {
        sphinx_refresh_request(engine, from, datagram, length, out);
    }
    else if (length > 0 && datagram[0] == SPHINX_TYPE_BLOCK_ANSWER) {
        sphinx_refresh_answer(engine, now, datagram, length, out);
    }
    else {
        sphinx_drop(engine->core, SPHINX_DROP_malformed, out);
    }
}

static bool _has_notice(const sphinx_continuous_t *engine)
{
    return engine->core->directory->routes.notice_serial != engine->notice_serial;
}

static void _step(void *state, uint64_t now, sphinx_output_t *out)
{
    sphinx_continuous_t *engine = state;

    if (IS_USED(MODULE_SPHINX_CLIENT) && sphinx_client_discard_step(engine, now, out)) {
        return;
    }
    if (!engine->core->self) {
        return;
    }
    _follow_time(engine, now);
    if (IS_USED(MODULE_SPHINX_CLIENT)) {
        sphinx_reply_keys_expire(engine, now);
    }
    if (_has_notice(engine)) {
        engine->notice_serial = engine->core->directory->routes.notice_serial;
        out->event.kind = SPHINX_EVENT_NOTICE;
        return;
    }
    engine->routing->step(engine, now, out);
}

static uint64_t _deadline(const void *state)
{
    const sphinx_continuous_t *engine = state;
    uint64_t due =
        IS_USED(MODULE_SPHINX_CLIENT) ? sphinx_client_discard_deadline(engine) : SPHINX_NEVER;

    if (!engine->core->self) {
        return due;
    }
    if ((engine->core->history_lost && engine->core->has_time) || _has_notice(engine) ||
        sphinx_pool_first(engine, SPHINX_CELL_RECEIVED)) {
        return 0;
    }
    due = sphinx_earlier(due, engine->routing->deadline(engine));
    due = sphinx_earlier(due, sphinx_clock_deadline(engine));
    due = sphinx_earlier(due, sphinx_refresh_deadline(engine));
    if (SPHINX_PLAYS(engine->core, PKI_ROLE_SERVER)) {
        due = sphinx_earlier(due, sphinx_server_deadline(engine));
    }
    if (SPHINX_PLAYS(engine->core, PKI_ROLE_CLIENT)) {
        due = sphinx_earlier(due, sphinx_reply_keys_deadline(engine));
    }
    return due;
}

static int _send(void *state, uint64_t now, const sphinx_request_t *request, sphinx_id_t *id)
{
    sphinx_continuous_t *engine = state;

    if (!IS_USED(MODULE_SPHINX_CLIENT)) {
        return SPHINX_ERR_NOT_CLIENT;
    }
    if (!engine->core->has_time) {
        return engine->refresh.stranger ? SPHINX_ERR_NOT_MEMBER : SPHINX_ERR_NO_TIME;
    }
    if (sphinx_is_expired(engine, now)) {
        return SPHINX_ERR_EXPIRED;
    }
    return engine->routing->accept(engine, now, request, id);
}

static int _reply(void *state, const sphinx_id_t *id, sphinx_answer_status_t status,
                  const uint8_t *data, size_t length)
{
    return IS_USED(MODULE_SPHINX_SERVER) ? sphinx_server_reply(state, id, status, data, length)
                                         : SPHINX_ERR_NO_REQUEST;
}

static void _import_fact(void *state, const sphinx_fact_t *fact)
{
    sphinx_continuous_t *engine = state;

    sphinx_clock_import(engine, fact);
    if (IS_HOP) {
        sphinx_replay_import(&engine->replay, fact);
    }
    if (IS_USED(MODULE_SPHINX_SERVER)) {
        sphinx_deliveries_import(&engine->deliveries, fact);
    }
}

static void _export_history(const void *state)
{
    const sphinx_continuous_t *engine = state;

    sphinx_clock_export(engine);
    if (IS_HOP) {
        sphinx_replay_export(&engine->replay);
    }
    if (IS_USED(MODULE_SPHINX_SERVER)) {
        sphinx_deliveries_export(&engine->deliveries);
    }
}

#define SHARED                                                                             \
    .check = _check, .create = _create, .start = _start, .follow = _follow, .stop = _stop, \
    .input = _input, .step = _step, .deadline = _deadline, .send = _send, .reply = _reply, \
    .status = _status, .import_fact = HAS_HISTORY ? _import_fact : NULL,                   \
    .export_history = HAS_HISTORY ? _export_history : NULL

/* To the node they are two, so a change of routing starts it anew, with other tables. */
const sphinx_engine_t sphinx_free_routes_engine = { SHARED, .serves = _serves_free_routes };
const sphinx_engine_t sphinx_lockstep_engine = {
    SHARED,
    .serves = _serves_cascade,
    .fit = sphinx_cascade_fit,
};
