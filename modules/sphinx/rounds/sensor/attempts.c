/* SPDX-License-Identifier: LGPL-2.1-only */

/* When a sensor makes its next attempt at a join or an upload, and when it gives up for the round.
 */

#include "internal.h"

#define TURN_ATTEMPTS   3   /* at most, if the turn is long enough */
#define FIRST_PAUSE_MS  250 /* after the first request that fails; it doubles */
#define PAUSE_DOUBLINGS 16
#define SILENCE_SHARE   16 /* a pause between joins is at least this part of the silence */

/* The chances have room for the few whose upload has failed, but not for all who may lack a ticket.
 * So whoever joins, or has joined too late for its turn, has them only beside a spare turn. */
static bool _has_chances(const sphinx_sensor_t *sensor)
{
    return sphinx_turn_has_spare(sensor) || (sensor->round.phase != PHASE_TICKET &&
                                             (sensor->link.attempts > 0 || !sensor->round.joined));
}

/* Finds the time for the next attempt. In a neighbour's turn, it would make that one fail too. */
static void _plan(sphinx_sensor_t *sensor, uint64_t after)
{
    const uint8_t type = sensor->round.phase == PHASE_UPLOAD ? TYPE_UPLOAD : TYPE_JOIN;
    const unsigned made = sensor->link.attempts;
    unsigned kinds = made < TURN_ATTEMPTS ? TURN_OWN : 0;

    if (made == 0) {
        kinds |=
            sensor->round.phase == PHASE_TICKET ? TURN_ANY | TURN_EARLY | TURN_SPARE : TURN_SPARE;
    }
    const sphinx_window_t window = sphinx_turn_next(sensor, kinds, type, after);
    sensor->link.due = window.from;
    sensor->link.until = window.to;
    if (window.from == SPHINX_NEVER && _has_chances(sensor)) {
        sensor->link.due = sphinx_turn_draw_chance(sensor, after);
    }
}

void sphinx_sensor_enter(sphinx_sensor_t *sensor, uint8_t phase)
{
    sensor->round.phase = phase;
    sensor->link.attempts = 0;
    _plan(sensor, 0);
}

uint64_t sphinx_sensor_join_due(const sphinx_sensor_t *sensor)
{
    if (!sensor->clock.known) {
        return sensor->link.join_at;
    }
    return sphinx_sensor_in_contact(sensor) || sensor->link.due >= sensor->link.join_at
               ? sensor->link.due
               : SPHINX_NEVER;
}

void sphinx_attempts_end(sphinx_sensor_t *sensor, uint64_t now)
{
    sensor->fetch.due = now;
    if (sensor->round.phase == PHASE_TICKET) {
        sensor->round.joined = true;
    }
    else {
        sphinx_sensor_enter(sensor, PHASE_REST);
    }
}

bool sphinx_attempts_are_due(sphinx_sensor_t *sensor, uint64_t now)
{
    if (!sensor->clock.known) {
        return true;
    }
    if (now >= sphinx_sensor_at(sensor, AT_LAST)) {
        sphinx_attempts_end(sensor, now);
        return false;
    }
    if (now > sensor->link.until) {
        _plan(sensor, now);
    }
    return sensor->link.due <= now;
}

void sphinx_attempts_repeat(sphinx_sensor_t *sensor, uint64_t now, unsigned most)
{
    if (sensor->link.attempts < most) {
        _plan(sensor, now);
    }
    else {
        sphinx_attempts_end(sensor, now);
    }
}

void sphinx_sensor_put_off_join(sphinx_sensor_t *sensor, uint64_t now)
{
    uint64_t pause = (now - sensor->link.heard) / SILENCE_SHARE;

    if (sensor->clock.known) {
        sphinx_attempts_end(sensor, now);
    }
    else {
        /* at random, as all sensors of a building may have started together */
        uint64_t doubled = sphinx_earlier((uint64_t)FIRST_PAUSE_MS << sensor->link.failures,
                                          1000ULL * sensor->newer.round_s);
        pause = sphinx_earlier(pause > doubled ? pause : doubled, SPHINX_PAUSE_MAX_MS);
        pause -= sphinx_sensor_jitter(pause / 2);
        if (sensor->link.failures < PAUSE_DOUBLINGS) {
            sensor->link.failures++;
        }
    }
    sensor->link.join_at = now + 1 + sphinx_earlier(pause, SPHINX_PAUSE_MAX_MS);
}
