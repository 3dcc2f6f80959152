/* SPDX-License-Identifier: LGPL-2.1-only */

#pragma once

/* What the files of the sensor call of each other. `now` is the host's clock. */

#include "sensor.h"

/* What comes next in a round */
enum {
    PHASE_RESULT, /* open the reply of the round before last */
    PHASE_SAVE,   /* write the history, and give out a notice */
    PHASE_ASSIGN, /* choose the message */
    PHASE_BUILD,  /* make the packet, once there is a gateway and eager fetching is over */
    PHASE_UPLOAD, /* the buffer holds the upload */
    PHASE_REST,   /* fetch, or sleep */
};

static inline uint64_t sphinx_sensor_time(const sphinx_sensor_t *sensor, uint64_t now)
{
    return now + sensor->clock.offset;
}

/* The host's time at a Unix millisecond; 0 if that was before the host's clock began */
static inline uint64_t sphinx_sensor_when(const sphinx_sensor_t *sensor, uint64_t time)
{
    uint64_t when = time - sensor->clock.offset;

    return when > INT64_MAX ? 0 : when;
}

/* The host's time at a point of the current round's timetable */
static inline uint64_t sphinx_sensor_at(const sphinx_sensor_t *sensor, unsigned thousandths)
{
    return sphinx_sensor_when(
        sensor, sphinx_round_at(sensor->round.start, sensor->round.round_s, thousandths));
}

/* The host's time at the sensor's turn, in the span of offsets that starts at `thousandths` */
static inline uint64_t sphinx_sensor_turn(const sphinx_sensor_t *sensor, unsigned thousandths)
{
    uint64_t span = (uint64_t)sensor->round.round_s * (AT_CHANCES - AT_UPLOADS);

    return sphinx_sensor_when(
        sensor, sphinx_round_at(sensor->round.start, sensor->round.round_s, thousandths) +
                    span * sensor->link.turn / TURNS);
}

/* A wait of less than `bound` milliseconds */
static inline uint32_t sphinx_sensor_jitter(uint64_t bound)
{
    uint32_t random;

    return bound == 0 || sphinx_random(&random, sizeof(random)) ? 0 : random % (uint32_t)bound;
}

/* routes.c: which routes and keys hold when. A `second` is a Unix second. */

void sphinx_sensor_learn(sphinx_sensor_t *sensor, uint64_t now, const pki_directory_t *dir);
/* The routes that set the timetable; they may not be in force */
const sphinx_sensor_routes_t *sphinx_sensor_routes(const sphinx_sensor_t *sensor, uint32_t second);
/* Whether the routes are in force and have keys */
bool sphinx_sensor_covers(const sphinx_sensor_routes_t *routes, uint32_t second);
/* Which of `key_sets` holds then, or NULL */
const sphinx_key_set_t *sphinx_sensor_key_set(const sphinx_sensor_t *sensor, uint32_t second);
/* 0 if a message may go into the round that starts then, or why not */
int sphinx_sensor_may_carry(const sphinx_sensor_t *sensor, uint32_t second);
/* Notes that a packet has had a valid reply */
void sphinx_sensor_prove(sphinx_sensor_t *sensor, const sphinx_sensor_ticket_t *ticket);

/* messages.c */

/* A stream that pauses while its group is whole would name its sender. So after anything that may
 * have cost it messages, a sensor in a group sends packets that do not open, for this round and
 * those that the messages were due in. It takes new ones again in the last of these rounds.
 * Without groups it does so for the shorter time, or a gateway could fill a batch with packets that
 * it knows to be decoys. */
#define AWAY_AFTER_REFUSING 2
#define AWAY_AFTER_STEP     5
void sphinx_sensor_stay_away(sphinx_sensor_t *sensor, uint8_t rounds);
/* 0 if the sensor can take a message, as long as its queue has room, or why not */
int sphinx_sensor_readiness(const sphinx_sensor_t *sensor, uint64_t now);
int sphinx_sensor_send(void *state, uint64_t now, const sphinx_request_t *request, sphinx_id_t *id);
/* Gives up all messages but those that were accepted in the round that starts at `second` */
void sphinx_sensor_abandon(sphinx_sensor_t *sensor, uint32_t second);
bool sphinx_sensor_has_lost(const sphinx_sensor_t *sensor);
void sphinx_sensor_discard(sphinx_sensor_t *sensor, sphinx_output_t *out);
void sphinx_sensor_conclude(sphinx_sensor_t *sensor, uint64_t now, sphinx_output_t *out);
void sphinx_sensor_assign(sphinx_sensor_t *sensor, uint64_t now, sphinx_output_t *out);
/* Puts the round's packet and its MAC for the first mix into the buffer */
SPHINX_MUST_CHECK int sphinx_sensor_build(sphinx_sensor_t *sensor);

/* history.c */

void sphinx_sensor_import(void *state, const sphinx_fact_t *fact);
void sphinx_sensor_export(const void *state);

/* link.c */

bool sphinx_sensor_in_contact(const sphinx_sensor_t *sensor);
void sphinx_sensor_request(sphinx_sensor_t *sensor, uint64_t now, sphinx_query_t query,
                           sphinx_output_t *out);
uint64_t sphinx_sensor_join_due(const sphinx_sensor_t *sensor);
void sphinx_sensor_join(sphinx_sensor_t *sensor, uint64_t now, sphinx_output_t *out);
void sphinx_sensor_upload(sphinx_sensor_t *sensor, uint64_t now, sphinx_output_t *out);
void sphinx_sensor_hear(sphinx_sensor_t *sensor, uint64_t now, const uint8_t *datagram,
                        size_t length, sphinx_output_t *out);
/* Ends an exchange that got no answer */
void sphinx_sensor_give_up(sphinx_sensor_t *sensor, uint64_t now);

/* fetch.c */

void sphinx_sensor_fetch_begin(sphinx_sensor_t *sensor, bool changed);
/* The gateway has routes with this serial. */
void sphinx_sensor_fetch_heard(sphinx_sensor_t *sensor, uint32_t serial);
/* Whether there is something to fetch before the packet is built */
bool sphinx_sensor_fetch_first(const sphinx_sensor_t *sensor);
uint64_t sphinx_sensor_fetch_due(const sphinx_sensor_t *sensor);
/* What to ask for, once that is due */
sphinx_query_t sphinx_sensor_fetch_next(sphinx_sensor_t *sensor);
void sphinx_sensor_fetch_missed(sphinx_sensor_t *sensor, uint64_t now);
void sphinx_sensor_fetch_take(sphinx_sensor_t *sensor, uint64_t now, sphinx_output_t *out);
