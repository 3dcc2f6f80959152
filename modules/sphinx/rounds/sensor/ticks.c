/* SPDX-License-Identifier: LGPL-2.1-only */

/* The application's clock. There is one tick for each round: when a valid ticket for that round or
 * a later one is used, or else a little over a round after the last tick. So a gateway can move a
 * tick, but can neither drop nor renumber one.
 *
 * Where the count cannot simply go on, the sensor makes a *start*. It may then lack messages or a
 * notice that its peers have, so it forgets its marks, and waits for fresh ones that make the whole
 * group drop what is older. */

#include <string.h>

#include "internal.h"

#define LANE_TICKS 0x55 /* in `busy`: the last tick, and the three before it in its lane */

static uint64_t _slow(uint64_t ms)
{
    return ms + ms / SPHINX_DRIFT_SHARE;
}

/* A rest that is under way is made longer by a fixed time, as `now` may show how long its work has
 * taken so far. */
void sphinx_sensor_hush(sphinx_sensor_t *sensor, uint64_t now)
{
    uint64_t rest = (uint64_t)sensor->round.round_s * AT_QUIET;

    if (sensor->round.quiet <= now) {
        sensor->round.quiet = now + rest;
    }
    else if (sensor->round.quiet - now <= rest) {
        sensor->round.quiet += rest;
    }
}

/* Fresh marks count from `wait` rounds after `round` on. */
static void _start(sphinx_sensor_t *sensor, uint32_t round, unsigned wait)
{
    const sphinx_sensor_routes_t *routes = sphinx_sensor_routes(sensor, round);
    sphinx_ticks_t *ticks = &sensor->ticks;
    uint32_t since = round;

    while (wait-- > 0) {
        since = sphinx_sensor_round_after(sensor, since);
    }
    sphinx_lanes_forget(sensor);
    sphinx_high_water(&ticks->since, since);
    ticks->round_s = routes->round_s;
    ticks->passed = 0;
    ticks->idle = 0;
    ticks->busy = 0;
    memcpy(ticks->terms, routes->terms, sizeof(ticks->terms));
    sensor->core->stats.starts++;
}

/* The round gets a tick, which is before `since`. So what the application has gathered until then,
 * over a longer time than its peers, never goes with its group. */
static void _count_from(sphinx_sensor_t *sensor, uint64_t now, uint32_t round, unsigned wait)
{
    sphinx_ticks_t *ticks = &sensor->ticks;

    ticks->count = round - 1;
    ticks->origin = round;
    ticks->at = ticks->origin_at = now;
    ticks->since = 0;
    _start(sensor, round, wait);
}

static bool _outruns_crystal(const sphinx_ticks_t *ticks, uint64_t now, uint32_t round)
{
    uint64_t allowed =
        _slow(now - ticks->origin_at) + 1000ULL * SPHINX_AHEAD_ROUNDS * ticks->round_s;

    return round > ticks->origin && 1000ULL * (round - ticks->origin) > allowed;
}

bool sphinx_ticks_take(sphinx_sensor_t *sensor, uint64_t now, uint32_t round)
{
    sphinx_ticks_t *ticks = &sensor->ticks;

    if (!ticks->count) {
        _count_from(sensor, now, round, 1);
    }
    /* Replayed tickets can cause these two, and must not erase one sensor's latest events while
     * its group goes on. So it waits until those are old for its peers, too. */
    else if (_outruns_crystal(ticks, now, round) ||
             (round < ticks->count && ticks->idle >= SPHINX_IDLE_TICKS)) {
        _count_from(sensor, now, round, SPHINX_WAIT_ROUNDS);
    }
    else if (round < ticks->count) {
        return false;
    }
    else if (round > ticks->count) {
        ticks->at = now;
    }
    ticks->target = round;
    return true;
}

static void _start_if_changed(sphinx_sensor_t *sensor, uint32_t round, unsigned wait)
{
    if (memcmp(sphinx_sensor_routes(sensor, round)->terms, sensor->ticks.terms,
               SPHINX_TERMS_SIZE) != 0) {
        _start(sensor, round, wait);
    }
}

/* The application hears of late routes in the next tick, and its peers have reacted long ago. So
 * that tick is before `since` too. */
void sphinx_ticks_follow(sphinx_sensor_t *sensor)
{
    if (sensor->ticks.count) {
        _start_if_changed(sensor, sensor->ticks.count, 2);
    }
}

uint64_t sphinx_ticks_deadline(const sphinx_sensor_t *sensor)
{
    const sphinx_ticks_t *ticks = &sensor->ticks;

    if (!ticks->count) {
        return SPHINX_NEVER;
    }
    if (ticks->open || ticks->count < ticks->target) {
        return 0;
    }
    return ticks->at + _slow(1000ULL * ticks->round_s);
}

/* A notice is in the history before the application hears it, so it is never heard twice. */
static bool _save(sphinx_sensor_t *sensor, uint32_t round)
{
    const sphinx_sensor_routes_t *routes = sphinx_sensor_routes(sensor, round);
    uint32_t notice = sensor->core->directory->routes.notice_serial;
    bool has_notice = notice > sensor->notice && notice <= routes->serial && routes->start <= round;

    if (has_notice) {
        sensor->notice = notice;
    }
    if (has_notice || sensor->saved != routes->serial) {
        sensor->saved = routes->serial;
        sphinx_sensor_export(sensor);
    }
    return has_notice;
}

static void _tick(sphinx_sensor_t *sensor, sphinx_output_t *out)
{
    sphinx_ticks_t *ticks = &sensor->ticks;
    uint32_t round = sphinx_sensor_round_after(sensor, ticks->count);

    sphinx_lanes_open_replies(sensor);
    _start_if_changed(sensor, round, 1);
    if (_save(sensor, round)) {
        out->event.kind = SPHINX_EVENT_NOTICE;
        return;
    }
    ticks->count = round;
    ticks->open = true;
    if (ticks->idle < SPHINX_IDLE_TICKS) {
        ticks->idle++;
    }
    out->event.kind = SPHINX_EVENT_TICK;
    out->event.round = round;
}

sphinx_choice_t sphinx_ticks_choice(const sphinx_sensor_t *sensor)
{
    const sphinx_ticks_t *ticks = &sensor->ticks;
    const sphinx_sensor_routes_t *routes = sphinx_sensor_routes(sensor, ticks->count);

    return (sphinx_choice_t){
        .round = ticks->count,
        .round_s = ticks->round_s,
        .room = SPHINX_RECORD_SIZE((size_t)routes->data_size),
        .repeats = routes->has_groups,
        .has_stream = (ticks->busy & LANE_TICKS) == LANE_TICKS,
    };
}

/* Without groups, one late message would name the sensor that was absent. So each record has one
 * round, which is chosen whether or not the sensor gets a ticket for it. */
static void _stamp(sphinx_sensor_t *sensor)
{
    sphinx_ticks_t *ticks = &sensor->ticks;
    const size_t room = sphinx_ticks_choice(sensor).room;
    bool any = sphinx_ring_stamp(&sensor->ring, ticks->count, ticks->round_s, room);

    ticks->open = false;
    ticks->busy = (uint8_t)(ticks->busy << 1 | any);
    const sphinx_choice_t choice = sphinx_ticks_choice(sensor);
    SPHINX_RING_EACH (kept, &sensor->ring) {
        if (!choice.repeats && kept->carried &&
            sphinx_kept_due(kept, choice.round_s) + 2 * choice.round_s <= choice.round) {
            kept->finished = true;
        }
        if ((uint64_t)kept->stamp + SPHINX_RESULT_S + 2 * choice.round_s <= choice.round) {
            kept->overdue = true;
        }
    }
    if (!choice.repeats) {
        sphinx_ring_choose(&sensor->ring, &choice);
    }
    sensor->has_news = true;
}

void sphinx_ticks_step(sphinx_sensor_t *sensor, uint64_t now, sphinx_output_t *out)
{
    sphinx_ticks_t *ticks = &sensor->ticks;

    if (ticks->open) {
        _stamp(sensor);
    }
    else if (ticks->count < ticks->target) {
        _tick(sensor, out);
    }
    else {
        ticks->at = sphinx_ticks_deadline(sensor);
        ticks->target = sphinx_sensor_round_after(sensor, ticks->count);
        sphinx_sensor_hush(sensor, now);
    }
}

bool sphinx_ticks_flowing(const sphinx_sensor_t *sensor)
{
    const sphinx_ticks_t *ticks = &sensor->ticks;

    return ticks->passed &&
           ticks->count <= ticks->passed + (uint64_t)SPHINX_HELD_ROUNDS * ticks->round_s;
}
