/* SPDX-License-Identifier: LGPL-2.1-only */

/* The engine of a sensor in a network of rounds: what is due when.
 *
 * In each round: the result of the round before last, the history and any notice, the choice of a
 * message, the packet, the upload with its repeats, and fetching. All but the exchanges is done
 * with the radio off. */

#include <stddef.h>

#include "internal.h"

#define FIRST_JOIN_SHARE 50 /* of a round; spreads the joins of sensors that start together */

typedef enum {
    WORK_DISCARD,
    WORK_GIVE_UP,
    WORK_BLOCK,
    WORK_BEGIN,
    WORK_RESULT,
    WORK_SAVE,
    WORK_ASSIGN,
    WORK_JOIN,
    WORK_BUILD,
    WORK_UPLOAD,
    WORK_FETCH,
} work_t;

static bool _serves(const pki_directory_t *dir, const pki_node_t *self)
{
    return pki_is_rounds(dir) && self->roles == PKI_ROLE_CLIENT;
}

static int _check(const pki_directory_t *dir, const pki_node_t *self)
{
    if (!pki_by_id(dir, self->gateway) || !pki_by_id(dir, dir->routes.cascade[0])) {
        return SPHINX_ERR_BAD_DIRECTORY;
    }
    return sphinx_round_fits(&dir->params) ? 0 : SPHINX_ERR_GEOMETRY;
}

static void *_create(sphinx_core_t *core)
{
    bool ok = true;
    sphinx_sensor_t *sensor = sphinx_allocate(core, sizeof(*sensor), &ok);
    sphinx_queued_t *queue = sphinx_allocate(core, core->options.messages * sizeof(*queue), &ok);

    if (!ok) {
        return NULL;
    }
    sensor->core = core;
    sensor->queue = queue;
    return sensor;
}

static void _follow(void *state, uint64_t now)
{
    sphinx_sensor_t *sensor = state;
    const sphinx_core_t *core = sensor->core;
    const pki_node_t *gateway = pki_by_id(core->directory, core->self->gateway);

    sphinx_sensor_learn(sensor, now, core->directory);
    sensor->fetch.proofs = (sphinx_pause_t){ 0 };
    /* routes that come late may have another timetable */
    sensor->round.left |=
        sphinx_sensor_routes(sensor, sensor->round.start)->round_s != sensor->round.round_s;
    if (sphinx_member_key(core->directory, SPHINX_MEMBER_GATEWAY, core->key, gateway->public_key,
                          sensor->link.key) &&
        sphinx_random(sensor->link.key, sizeof(sensor->link.key))) {
        sphinx_drop(sensor->core, SPHINX_DROP_crypto, NULL);
    }
}

static void _start(void *state, uint64_t now)
{
    sphinx_sensor_t *sensor = state;

    _follow(sensor, now);
    sensor->link.heard = now;
    sensor->link.join_at =
        now + sphinx_sensor_jitter(sphinx_earlier(
                  1000ULL * sensor->newer.round_s / FIRST_JOIN_SHARE, SPHINX_FIRST_JOIN_MAX_MS));
}

static void _stop(void *state)
{
    sphinx_sensor_t *sensor = state;

    sphinx_sensor_abandon(sensor, UINT32_MAX);
    /* all from the clock on starts anew */
    sphinx_wipe(&sensor->clock, sizeof(*sensor) - offsetof(sphinx_sensor_t, clock));
}

static void _input(void *state, uint64_t now, const pki_endpoint_t *from, const uint8_t *datagram,
                   size_t length, sphinx_output_t *out)
{
    (void)from;
    sphinx_sensor_hear(state, now, datagram, length, out);
}

static void _count_away(sphinx_sensor_t *sensor, const sphinx_sensor_routes_t *routes,
                        uint32_t start)
{
    bool first = sensor->round.end == 0;
    /* A host that has slept through a round loses messages too, but only a group shows that. */
    bool stepped =
        !first && start != sensor->round.end &&
        (sensor->round.left || sensor->round.away || sensor->core->directory->params.group > 1);

    sensor->round.away -= sensor->round.away > 0;
    if (first || stepped || sensor->link.stranger || !sphinx_sensor_key_set(sensor, start) ||
        routes->serial < sensor->notice) {
        sphinx_sensor_stay_away(sensor, stepped ? AWAY_AFTER_STEP : AWAY_AFTER_REFUSING);
    }
}

static void _begin(sphinx_sensor_t *sensor, uint64_t now)
{
    uint64_t time = sphinx_sensor_time(sensor, now);
    const sphinx_sensor_routes_t *before = sphinx_sensor_routes(sensor, sensor->round.start);
    const sphinx_sensor_routes_t *routes = sphinx_sensor_routes(sensor, (uint32_t)(time / 1000));
    uint32_t start = sphinx_round_of(time, routes->round_s);
    bool in_step = start == sensor->round.end;
    bool changed = routes != before ||
                   start / routes->key_period_s != sensor->round.start / routes->key_period_s;

    _count_away(sensor, routes, start);
    if (!in_step) {
        sphinx_sensor_abandon(sensor, start);
        sphinx_wipe(&sensor->current, sizeof(sensor->current));
        sensor->core->stats.dropped[SPHINX_DROP_time_step] += sensor->round.end != 0;
    }
    sensor->link.silent += sensor->link.silent < UINT8_MAX;
    sensor->link.attempts = 0;
    /* A gateway can make a round begin at any time. The next request must not show how long the
     * results, the callbacks and the flash have taken. Before the first round there are none. */
    sensor->round.quiet = sensor->round.end ? now + (uint64_t)routes->round_s * AT_QUIET : now;
    sensor->round.start = start;
    sensor->round.end = start + routes->round_s;
    sensor->round.round_s = routes->round_s;
    sensor->round.phase = PHASE_RESULT;
    sensor->round.left = false;
    sensor->core->stats.rounds++;
    sphinx_sensor_fetch_begin(sensor, changed);
}

static bool _has_notice(const sphinx_sensor_t *sensor)
{
    const sphinx_sensor_routes_t *routes = sphinx_sensor_routes(sensor, sensor->round.start);
    uint32_t serial = sensor->core->directory->routes.notice_serial;

    return serial > sensor->notice && serial <= routes->serial &&
           routes->start <= sensor->round.start;
}

/* A notice is in the history before the application hears it, so it is never heard twice. */
static void _save(sphinx_sensor_t *sensor, sphinx_output_t *out)
{
    uint32_t in_force = sphinx_sensor_routes(sensor, sensor->round.start)->serial;

    if (_has_notice(sensor)) {
        sensor->notice = sensor->core->directory->routes.notice_serial;
        sensor->unsaved = true;
        out->event.kind = SPHINX_EVENT_NOTICE;
    }
    if (sensor->unsaved || sensor->saved != in_force) {
        sensor->unsaved = false;
        sensor->saved = in_force;
        sphinx_sensor_export(sensor);
    }
}

static void _build(sphinx_sensor_t *sensor, uint64_t now, sphinx_output_t *out)
{
    sensor->fetch.eager = false;
    sensor->round.phase = PHASE_UPLOAD;
    sensor->link.upload_at = sphinx_sensor_turn(sensor, AT_UPLOADS);
    if (sphinx_sensor_build(sensor)) {
        sphinx_drop(sensor->core, SPHINX_DROP_crypto, out);
        sensor->round.phase = PHASE_REST;
        sensor->fetch.due = now;
    }
}

/* What the round has left to do, and when */
static uint64_t _next_in_round(const sphinx_sensor_t *sensor, work_t *work)
{
    switch (sensor->round.phase) {
    case PHASE_BUILD:
        if (!sphinx_sensor_in_contact(sensor)) {
            *work = WORK_JOIN;
            return sphinx_sensor_join_due(sensor);
        }
        *work = sphinx_sensor_fetch_first(sensor) ? WORK_FETCH : WORK_BUILD;
        return *work == WORK_FETCH ? sensor->fetch.due : 0;
    case PHASE_UPLOAD:
        *work = WORK_UPLOAD;
        return sensor->link.upload_at;
    default:
        *work = WORK_FETCH;
        return sphinx_sensor_fetch_due(sensor);
    }
}

static uint64_t _next(const sphinx_sensor_t *sensor, work_t *work)
{
    static const work_t first[] = {
        [PHASE_RESULT] = WORK_RESULT,
        [PHASE_SAVE] = WORK_SAVE,
        [PHASE_ASSIGN] = WORK_ASSIGN,
    };

    if (!sensor->core->self) {
        *work = WORK_DISCARD;
        return sphinx_sensor_has_lost(sensor) ? 0 : SPHINX_NEVER;
    }
    if (sensor->link.awaiting) {
        *work = WORK_GIVE_UP;
        return sensor->link.sent + CONFIG_SPHINX_LISTEN_MS;
    }
    if (sensor->fetch.block.waits) {
        *work = WORK_BLOCK;
        return 0;
    }
    if (sensor->round.end && sensor->round.phase < PHASE_BUILD) {
        *work = sphinx_sensor_has_lost(sensor) ? WORK_DISCARD : first[sensor->round.phase];
        return 0;
    }
    if (sensor->round.phase == PHASE_BUILD && _has_notice(sensor)) {
        *work = WORK_SAVE; /* its routes have come just in time for the packet */
        return 0;
    }
    if (!sensor->clock.known) {
        *work = sphinx_sensor_has_lost(sensor) ? WORK_DISCARD : WORK_JOIN;
        return *work == WORK_DISCARD ? 0 : sphinx_sensor_join_due(sensor);
    }
    uint64_t end = sensor->round.left ? 0 : sphinx_sensor_when(sensor, 1000ULL * sensor->round.end);
    uint64_t due = _next_in_round(sensor, work);
    if (*work != WORK_BUILD && due < sensor->round.quiet) {
        due = sensor->round.quiet;
    }
    if (due < end) {
        return due;
    }
    *work = WORK_BEGIN;
    return end;
}

static uint64_t _deadline(const void *state)
{
    work_t work;

    return _next(state, &work);
}

static void _step(void *state, uint64_t now, sphinx_output_t *out)
{
    sphinx_sensor_t *sensor = state;
    work_t work;

    if (_next(sensor, &work) > now) {
        return;
    }
    /* a host that comes late may have slept past the round's end */
    if (work >= WORK_JOIN && sensor->clock.known &&
        sphinx_sensor_time(sensor, now) >= 1000ULL * sensor->round.end) {
        work = WORK_BEGIN;
    }
    switch (work) {
    case WORK_DISCARD:
        sphinx_sensor_discard(sensor, out);
        break;
    case WORK_GIVE_UP:
        sphinx_sensor_give_up(sensor, now);
        break;
    case WORK_BLOCK:
        sphinx_sensor_fetch_take(sensor, now, out);
        break;
    case WORK_BEGIN:
        _begin(sensor, now);
        break;
    case WORK_RESULT:
        sensor->round.phase = PHASE_SAVE;
        sphinx_sensor_conclude(sensor, now, out);
        break;
    case WORK_SAVE:
        sensor->round.phase += sensor->round.phase == PHASE_SAVE;
        _save(sensor, out);
        break;
    case WORK_ASSIGN:
        sensor->round.phase = PHASE_BUILD;
        sphinx_sensor_assign(sensor, now, out);
        break;
    case WORK_JOIN:
        sphinx_sensor_join(sensor, now, out);
        break;
    case WORK_BUILD:
        _build(sensor, now, out);
        break;
    case WORK_UPLOAD:
        sphinx_sensor_upload(sensor, now, out);
        break;
    case WORK_FETCH:
        sphinx_sensor_request(sensor, now, sphinx_sensor_fetch_next(sensor), out);
        break;
    }
}

static bool _listens(const void *state)
{
    const sphinx_sensor_t *sensor = state;

    return sensor->link.awaiting;
}

static void _status(const void *state, uint64_t now, sphinx_status_t *status)
{
    const sphinx_sensor_t *sensor = state;

    status->has_time = sensor->clock.known;
    status->unix_ms = sensor->clock.known ? sphinx_sensor_time(sensor, now) : 0;
    status->obstacle = sphinx_sensor_readiness(sensor, now);
    status->silence_ms = sphinx_sensor_in_contact(sensor) ? 0 : now - sensor->link.heard;
}

const sphinx_engine_t sphinx_sensor_engine = {
    .serves = _serves,
    .check = _check,
    .create = _create,
    .start = _start,
    .follow = _follow,
    .stop = _stop,
    .input = _input,
    .step = _step,
    .deadline = _deadline,
    .listens = _listens,
    .send = sphinx_sensor_send,
    .status = _status,
    .import_fact = sphinx_sensor_import,
    .export_history = sphinx_sensor_export,
};
