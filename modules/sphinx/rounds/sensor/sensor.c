/* SPDX-License-Identifier: LGPL-2.1-only */

/* The engine of a sensor in a network of rounds: what is due when.
 *
 * Two clocks drive it. The ticks are the application's, and follow tickets and the crystal. The
 * gateway's time says when a round begins on the air, and when the sensor's turn is. All but the
 * exchanges is done with the radio off. */

#include <stddef.h>

#include "internal.h"

#define FIRST_SEEK_SHARE 50 /* of a round; spreads the seeks of sensors that start together */

typedef enum {
    WORK_GIVE_UP,
    WORK_BLOCK,
    WORK_ADOPT,
    WORK_TICK,
    WORK_FOLLOW,
    WORK_TELL,
    WORK_BEGIN,
    /* the rest belongs to the current round, and ends with it */
    WORK_TICKET,
    WORK_JOIN,
    WORK_UPLOAD,
    WORK_FETCH,
} work_t;

static bool _serves(const pki_directory_t *dir, const pki_node_t *self)
{
    return pki_is_rounds(dir) && self->roles == PKI_ROLE_CLIENT;
}

static int _check(const pki_directory_t *dir, const pki_node_t *self)
{
    (void)self;
    if (!sphinx_round_fits(&dir->params)) {
        return SPHINX_ERR_GEOMETRY;
    }
    for (unsigned place = 0; place < dir->params.max_mixes; place++) {
        if (!pki_by_id(dir, dir->routes.cascade[place])) {
            return SPHINX_ERR_BAD_DIRECTORY;
        }
    }
    return 0;
}

static void *_create(sphinx_core_t *core)
{
    bool ok = true;
    sphinx_sensor_t *sensor = sphinx_allocate(core, sizeof(*sensor), &ok);
    uint8_t *ring = sphinx_allocate(core, SPHINX_RING_MEMORY(core->options.message_max), &ok);

    if (!ok) {
        return NULL;
    }
    sensor->core = core;
    sensor->ring.memory = ring;
    return sensor;
}

static void _follow(void *state, uint64_t now)
{
    sphinx_sensor_t *sensor = state;

    sphinx_sensor_learn(sensor, now);
    sphinx_ticks_follow(sensor);
    if (sensor->has_news) {
        sphinx_sensor_hush(sensor, now);
    }
    sensor->ticket.refused = false;
    sensor->fetch.proofs = (sphinx_pause_t){ 0 };
    /* Routes that come late may have another timetable, and void a ticket that has been checked. */
    if (sphinx_sensor_routes(sensor, sensor->round.start)->round_s != sensor->round.round_s) {
        sensor->round.left = true;
    }
    if (sensor->round.phase == PHASE_FOLLOW) {
        sphinx_sensor_enter(sensor, PHASE_TICKET);
    }
}

static void _start(void *state, uint64_t now)
{
    sphinx_sensor_t *sensor = state;

    _follow(sensor, now);
    sensor->link.heard = now;
    sensor->link.join_at =
        now + sphinx_sensor_jitter(sphinx_earlier(
                  1000ULL * sensor->newer.round_s / FIRST_SEEK_SHARE, SPHINX_FIRST_SEEK_MAX_MS));
}

static void _stop(void *state)
{
    sphinx_sensor_t *sensor = state;

    sphinx_lanes_forget(sensor);
    SPHINX_RING_EACH (kept, &sensor->ring) {
        kept->finished = true;
    }
    sphinx_wipe(&sensor->ticks, sizeof(*sensor) - offsetof(sphinx_sensor_t, ticks));
}

static void _input(void *state, uint64_t now, const pki_endpoint_t *from, const uint8_t *datagram,
                   size_t length, sphinx_output_t *out)
{
    sphinx_sensor_hear(state, now, from, datagram, length, out);
}

static void _begin(sphinx_sensor_t *sensor, uint64_t now)
{
    uint64_t time = sphinx_sensor_time(sensor, now);
    const sphinx_sensor_routes_t *before = sphinx_sensor_routes(sensor, sensor->round.start);
    const sphinx_sensor_routes_t *routes = sphinx_sensor_routes(sensor, (uint32_t)(time / 1000));
    sphinx_stats_t *stats = &sensor->core->stats;
    uint32_t start = sphinx_round_of(time, routes->round_s);
    bool changed = routes != before ||
                   start / routes->key_period_s != sensor->round.start / routes->key_period_s;

    if (sensor->round.end && start != sensor->round.end) {
        sphinx_drop(sensor->core, SPHINX_DROP_time_step, NULL);
    }
    if (sensor->round.end && !sensor->round.uploaded) {
        stats->rounds_missed++;
    }
    if (sensor->link.silent < UINT8_MAX && now >= sensor->link.rest) {
        sensor->link.silent++;
    }
    stats->rounds++;
    sensor->round.start = start;
    sensor->round.end = sphinx_sensor_round_after(sensor, start);
    sensor->round.round_s = routes->round_s;
    sensor->round.left = sensor->round.joined = sensor->round.uploaded = false;
    sphinx_sensor_enter(sensor, PHASE_TICKET);
    sphinx_sensor_fetch_begin(sensor, changed);
}

/* What a phase has to do besides fetching, and when. A ticket is used at once, unless the packet's
 * keys can still be fetched. */
static uint64_t _next_in_phase(const sphinx_sensor_t *sensor, bool can_fetch, work_t *work)
{
    const uint32_t start = sensor->round.start;

    if (sensor->round.phase == PHASE_ASK || sensor->round.phase == PHASE_UPLOAD) {
        *work = sensor->round.phase == PHASE_ASK ? WORK_JOIN : WORK_UPLOAD;
        return sensor->link.due;
    }
    *work = WORK_JOIN;
    if (sensor->round.phase != PHASE_TICKET) {
        return SPHINX_NEVER;
    }
    bool has_ticket = sensor->ticket.round == start && !sensor->ticket.refused;
    bool is_ready = has_ticket && sphinx_sensor_key_set(sensor, start);
    if (!is_ready && can_fetch && sphinx_sensor_fetch_first(sensor)) {
        return SPHINX_NEVER;
    }
    if (has_ticket) {
        *work = WORK_TICKET;
        return 0;
    }
    return sensor->round.joined ? SPHINX_NEVER : sphinx_sensor_join_due(sensor);
}

/* What the round has left to do, and when */
static uint64_t _next_in_round(const sphinx_sensor_t *sensor, work_t *work)
{
    uint64_t fetch = sphinx_sensor_fetch_due(sensor);
    uint64_t due = _next_in_phase(sensor, fetch != SPHINX_NEVER, work);

    if (fetch < due) {
        *work = WORK_FETCH;
    }
    return sphinx_earlier(fetch, due);
}

static uint64_t _next_on_air(const sphinx_sensor_t *sensor, work_t *work)
{
    if (!sensor->clock.known) {
        *work = WORK_JOIN;
        return sphinx_sensor_join_due(sensor);
    }
    uint64_t end = sensor->round.left ? 0 : sphinx_sensor_when(sensor, 1000ULL * sensor->round.end);
    uint64_t due = _next_in_round(sensor, work);
    /* Only valid tickets put the search off, so no other gateway can make it rest for long. */
    uint64_t rest = sphinx_earlier(sensor->link.rest, sensor->search.due);
    if (due < rest && *work != WORK_TICKET) {
        due = rest;
    }
    /* A ticket needs no radio. But if the round ends within a quiet time, it is left unused:
     * whether the sensor got to it would show how long the work before it took. */
    if (due < sensor->round.quiet && (*work != WORK_TICKET || sensor->round.quiet >= end)) {
        due = sensor->round.quiet;
    }
    if (due < end) {
        return due;
    }
    *work = WORK_BEGIN;
    return end;
}

/* A packet is built before results are told, so that their callbacks cannot change it. */
static uint64_t _next(const sphinx_sensor_t *sensor, work_t *work)
{
    uint64_t tick = sphinx_ticks_deadline(sensor);

    if (!sensor->core->self) {
        *work = WORK_TELL;
        return sensor->has_news ? 0 : SPHINX_NEVER;
    }
    if (sensor->link.awaiting) {
        *work = WORK_GIVE_UP;
        return sensor->link.sent + CONFIG_SPHINX_LISTEN_MS;
    }
    if (sensor->fetch.block.waits || sensor->search.offered.endpoint.port) {
        *work = sensor->fetch.block.waits ? WORK_BLOCK : WORK_ADOPT;
        return 0;
    }
    if (tick > 0 && (sensor->round.phase == PHASE_FOLLOW || sensor->has_news)) {
        *work = sensor->round.phase == PHASE_FOLLOW ? WORK_FOLLOW : WORK_TELL;
        return 0;
    }
    uint64_t due = _next_on_air(sensor, work);
    if (tick <= due) {
        *work = WORK_TICK;
        return tick;
    }
    return due;
}

static uint64_t _deadline(const void *state)
{
    work_t work;

    return _next(state, &work);
}

static void _fetch(sphinx_sensor_t *sensor, uint64_t now, sphinx_output_t *out)
{
    sphinx_query_t query;

    if (sphinx_sensor_fetch_next(sensor, now, &query)) {
        sphinx_sensor_request(sensor, now, query, out);
    }
}

static void _step(void *state, uint64_t now, sphinx_output_t *out)
{
    sphinx_sensor_t *sensor = state;
    work_t work;

    if (_next(sensor, &work) > now) {
        return;
    }
    /* A host that comes late may have slept past ticks, and past the round's end. */
    if (work >= WORK_BEGIN && sphinx_ticks_deadline(sensor) <= now) {
        work = WORK_TICK;
    }
    else if (work > WORK_BEGIN && sensor->clock.known &&
             sphinx_sensor_time(sensor, now) >= 1000ULL * sensor->round.end) {
        work = WORK_BEGIN;
    }
    switch (work) {
    case WORK_GIVE_UP:
        sphinx_sensor_give_up(sensor, now);
        break;
    case WORK_BLOCK:
        sphinx_sensor_fetch_take(sensor, now, out);
        break;
    case WORK_ADOPT:
        sphinx_search_adopt(sensor, now);
        break;
    case WORK_TICK:
        sphinx_ticks_step(sensor, now, out);
        break;
    case WORK_FOLLOW:
        sphinx_sensor_follow_ticket(sensor, out);
        break;
    case WORK_TELL:
        sphinx_sensor_tell(sensor, out);
        break;
    case WORK_BEGIN:
        _begin(sensor, now);
        break;
    case WORK_TICKET:
        sphinx_sensor_check_ticket(sensor, now);
        break;
    case WORK_JOIN:
        sphinx_sensor_join(sensor, now, out);
        break;
    case WORK_UPLOAD:
        sphinx_sensor_upload(sensor, now, out);
        break;
    case WORK_FETCH:
        _fetch(sensor, now, out);
        break;
    }
}

static bool _listens(const void *state)
{
    const sphinx_sensor_t *sensor = state;

    return sensor->link.awaiting;
}

static int _obstacle(const sphinx_sensor_t *sensor, uint64_t now)
{
    uint32_t second = (uint32_t)(sphinx_sensor_time(sensor, now) / 1000);
    const sphinx_sensor_routes_t *routes = sphinx_sensor_routes(sensor, second);

    if (sensor->link.stranger) {
        return SPHINX_ERR_NOT_MEMBER;
    }
    if (!sensor->clock.known) {
        return SPHINX_ERR_NO_TIME;
    }
    if (second >= routes->expires) {
        return SPHINX_ERR_EXPIRED;
    }
    if (routes->serial < sensor->floor) {
        return SPHINX_ERR_TIME_BEHIND;
    }
    bool is_ready = routes->has_groups ? sensor->ticks.passed : sensor->ticks.count;
    return is_ready ? 0 : SPHINX_ERR_STARTING;
}

static void _status(const void *state, uint64_t now, sphinx_status_t *status)
{
    const sphinx_sensor_t *sensor = state;
    const sphinx_ticks_t *ticks = &sensor->ticks;

    status->has_time = sensor->clock.known;
    status->unix_ms = sensor->clock.known ? sphinx_sensor_time(sensor, now) : 0;
    status->obstacle = _obstacle(sensor, now);
    status->silence_ms = sphinx_sensor_in_contact(sensor) ? 0 : now - sensor->link.heard;
    status->has_tickets = ticks->count && sensor->search.count == 0 && now < sensor->search.due;
    status->last_passed = ticks->passed;
    status->held_back = !sphinx_ticks_flowing(sensor);
    sphinx_sensor_backlog(sensor, &status->backlog);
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
    .message_size = sphinx_sensor_message_size,
    .make_room = sphinx_sensor_make_room,
    .send = sphinx_sensor_send,
    .status = _status,
    .import_fact = sphinx_sensor_import,
    .export_history = sphinx_sensor_export,
};
