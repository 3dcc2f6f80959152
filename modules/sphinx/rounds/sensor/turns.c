/* SPDX-License-Identifier: LGPL-2.1-only */

/* When a sensor may use the channel. A round has three passes, in each of which the sensors follow
 * one another in the order of their turns:
 *
 *     | quiet | early turns |            turns            | spare turns, and chances |
 *
 * Everyone has a turn in every round. The other passes are shorter. Where one is too short for all,
 * the sensors are cut into parts, which have it in successive rounds. So whatever all of them need
 * at the same time, after a power cut or an outage, they ask no more of the channel than it has. */

#include "internal.h"

#define TURNS_SPAN (AT_CHANCES - AT_UPLOADS)
/* a turn's first exchange may always start late by this part of its time */
#define LATE_SHARE 4

static uint32_t _upload_ms(const sphinx_sensor_t *sensor)
{
    const sphinx_sensor_routes_t *routes = sphinx_sensor_routes(sensor, sensor->round.start);

    return SPHINX_EXCHANGE_MS(SPHINX_UPLOAD_BYTES((uint32_t)routes->mixes, routes->data_size));
}

static uint32_t _exchange_ms(const sphinx_sensor_t *sensor, uint8_t type)
{
    if (type == TYPE_UPLOAD) {
        return _upload_ms(sensor);
    }
    return type == TYPE_JOIN ? SPHINX_EXCHANGE_MS(SPHINX_JOIN_SIZE + SPHINX_RESPONSE_EXTRA)
                             : SPHINX_EXCHANGE_MS(2 * SPHINX_FETCH_SIZE);
}

/* A host that names no address for seeks has no radio. */
static bool _has_channel_to_itself(const sphinx_sensor_t *sensor)
{
    return (sensor->link.pace & SPHINX_PACE_MAX) == SPHINX_PACE_MAX ||
           !sensor->core->options.seek.port;
}

static uint32_t _turn_ms(const sphinx_sensor_t *sensor)
{
    uint32_t told =
        SPHINX_PACE_MS *
        (_has_channel_to_itself(sensor) ? SPHINX_PACE_MAX : sensor->link.pace & SPHINX_PACE_MAX);

    return told > _upload_ms(sensor) ? told : _upload_ms(sensor);
}

static bool _is_calm(const sphinx_sensor_t *sensor)
{
    return (sensor->link.pace & SPHINX_PACE_CALM) && sensor->link.silent <= 1 &&
           !sensor->round.uploaded;
}

/* The sensor's time in a pass between two points of the round, which allows each `least_ms`. Its
 * `to` is 0 if another part has the pass in this round. The few that `hurry` do not wait for their
 * part. They are scattered over the pass, as they may well be neighbours. */
static sphinx_window_t _in_pass(const sphinx_sensor_t *sensor, unsigned from, unsigned to,
                                uint32_t least_ms, bool hurry)
{
    const uint32_t round_s = sensor->round.round_s;
    const uint32_t number = round_s ? sensor->round.start / round_s : 0;
    const uint32_t shared_ms = _turn_ms(sensor) * (to - from); /* times TURNS_SPAN */
    const uint32_t parts = (least_ms * TURNS_SPAN + shared_ms - 1) / shared_ms;
    uint32_t place = sensor->link.turn * parts;

    if (place / SPHINX_TURNS != number % parts) {
        if (!hurry) {
            return (sphinx_window_t){ 0 };
        }
        place = (sensor->link.turn + 1U) * (2 * number + 1) * SPHINX_TURNS_STEP;
    }
    uint64_t start = sphinx_round_at(sensor->round.start, round_s, from) +
                     (uint64_t)round_s * (to - from) * (place % SPHINX_TURNS) / SPHINX_TURNS;
    return (sphinx_window_t){
        .from = sphinx_sensor_when(sensor, start),
        .to = sphinx_sensor_when(sensor, start + shared_ms * parts / TURNS_SPAN),
    };
}

static sphinx_window_t _window(const sphinx_sensor_t *sensor, unsigned kind, uint8_t type,
                               bool hurry)
{
    if (kind == TURN_OWN) {
        return _in_pass(sensor, AT_UPLOADS, AT_CHANCES, _upload_ms(sensor), false);
    }
    if (kind == TURN_SPARE) {
        return _in_pass(sensor, AT_CHANCES, AT_SPARED, _upload_ms(sensor), hurry);
    }
    sphinx_window_t early = _in_pass(sensor, AT_EARLY, AT_MIXED, _exchange_ms(sensor, type), hurry);
    if (kind == TURN_ANY) {
        early.from = sensor->link.heard < sphinx_sensor_at(sensor, 0) ? early.from : 0;
        early.to = _has_channel_to_itself(sensor) ? sphinx_sensor_at(sensor, AT_END) : 0;
    }
    return early;
}

sphinx_window_t sphinx_turn_next(const sphinx_sensor_t *sensor, unsigned kinds, uint8_t type,
                                 uint64_t after)
{
    const uint32_t needed_ms = _exchange_ms(sensor, type);
    const bool hurry = (kinds & TURN_SPARE) && _is_calm(sensor);

    for (unsigned kind = TURN_ANY; kind <= kinds; kind <<= 1) {
        const sphinx_window_t window =
            kinds & kind ? _window(sensor, kind, type, hurry) : (sphinx_window_t){ 0 };
        const bool is_unused = sensor->link.sent + needed_ms < window.from;
        uint64_t last = window.to > needed_ms ? window.to - needed_ms : 0;

        if (is_unused && last < window.from + needed_ms / LATE_SHARE) {
            last = window.from + needed_ms / LATE_SHARE;
        }
        if (window.to && after <= last && window.from <= last) {
            return (sphinx_window_t){ after > window.from ? after : window.from, last };
        }
    }
    return (sphinx_window_t){ SPHINX_NEVER, SPHINX_NEVER };
}

bool sphinx_turn_has_spare(const sphinx_sensor_t *sensor)
{
    return _window(sensor, TURN_SPARE, TYPE_UPLOAD, _is_calm(sensor)).to != 0;
}

/* In the first half of the time that is left, as fewer sensors will need the second. */
uint64_t sphinx_turn_draw_chance(const sphinx_sensor_t *sensor, uint64_t after)
{
    const uint64_t first = sphinx_sensor_at(sensor, AT_CHANCES);
    const uint64_t last = sphinx_sensor_at(sensor, AT_LAST);
    const uint64_t from = after > first ? after : first;

    return from < last ? from + sphinx_sensor_jitter((last - from) / 2) : from;
}
