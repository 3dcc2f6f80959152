/* SPDX-License-Identifier: LGPL-2.1-only */

#pragma once

/* What the files of the sensor call of each other. `now` is the host's clock. */

#include "sensor.h"

/* What comes next in a round */
enum {
    PHASE_TICKET, /* join and fetch until it has what a packet needs, and check the ticket */
    PHASE_FOLLOW, /* after the ticks that the ticket has caused: follow its mark, and build */
    PHASE_ASK,    /* it cannot: ask for a fresh mark */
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

static inline bool sphinx_sensor_in_contact(const sphinx_sensor_t *sensor)
{
    return sensor->clock.known && !sensor->link.stranger &&
           sensor->link.silent <= SPHINX_SILENT_ROUNDS;
}

/* A random number below `bound` */
static inline uint32_t sphinx_sensor_jitter(uint64_t bound)
{
    uint32_t random;

    return bound == 0 || sphinx_random(&random, sizeof(random)) ? 0 : random % (uint32_t)bound;
}

/* routes.c: which routes and keys hold when. A `second` is a Unix second. */

void sphinx_sensor_describe(const pki_directory_t *dir, sphinx_sensor_routes_t *routes);
void sphinx_sensor_learn(sphinx_sensor_t *sensor, uint64_t now);
/* The routes that set the timetable; they may not be in force */
const sphinx_sensor_routes_t *sphinx_sensor_routes(const sphinx_sensor_t *sensor, uint32_t second);
uint32_t sphinx_sensor_round_after(const sphinx_sensor_t *sensor, uint32_t second);
/* Whether the routes are in force and have keys */
bool sphinx_sensor_covers(const sphinx_sensor_routes_t *routes, uint32_t second);
/* Which of `key_sets` holds then, or NULL */
const sphinx_key_set_t *sphinx_sensor_key_set(const sphinx_sensor_t *sensor, uint32_t second);

/* ticks.c: the application's clock, and starts */

/* Work follows whose length depends on messages, so the radio rests for longer than it can take. */
void sphinx_sensor_hush(sphinx_sensor_t *sensor, uint64_t now);
/* Takes the round of a valid ticket. False if it is one that the ticks have left behind. */
bool sphinx_ticks_take(sphinx_sensor_t *sensor, uint64_t now, uint32_t round);
/* The sensor has other routes, which may be in force already. */
void sphinx_ticks_follow(sphinx_sensor_t *sensor);
uint64_t sphinx_ticks_deadline(const sphinx_sensor_t *sensor);
void sphinx_ticks_step(sphinx_sensor_t *sensor, uint64_t now, sphinx_output_t *out);
/* How the packet of the last tick's round is filled */
sphinx_choice_t sphinx_ticks_choice(const sphinx_sensor_t *sensor);
/* Whether the group has got through lately */
bool sphinx_ticks_flowing(const sphinx_sensor_t *sensor);

/* tickets.c: tickets, marks and packets */

void sphinx_sensor_check_ticket(sphinx_sensor_t *sensor, uint64_t now);
void sphinx_sensor_follow_ticket(sphinx_sensor_t *sensor, sphinx_output_t *out);

/* lanes.c: replies */

void sphinx_lane_drop_keys(sphinx_lane_t *lane);
/* Keeps the reply that has come with this round's upload, without looking at it */
void sphinx_lanes_collect(sphinx_sensor_t *sensor, const uint8_t *reply, size_t length);
void sphinx_lanes_open_replies(sphinx_sensor_t *sensor);
/* Forgets the marks, and finishes all messages that have a stamp */
void sphinx_lanes_forget(sphinx_sensor_t *sensor);

/* messages.c: from the application and back. The first three are the engine's functions. */

size_t sphinx_sensor_message_size(const void *state);
bool sphinx_sensor_make_room(void *state, const sphinx_request_t *request, sphinx_output_t *out);
int sphinx_sensor_send(void *state, uint64_t now, const sphinx_request_t *request, sphinx_id_t *id);
/* Gives out one piece of news, or clears `has_news` */
void sphinx_sensor_tell(sphinx_sensor_t *sensor, sphinx_output_t *out);
void sphinx_sensor_backlog(const sphinx_sensor_t *sensor, sphinx_backlog_t *backlog);

/* history.c */

void sphinx_sensor_import(void *state, const sphinx_fact_t *fact);
void sphinx_sensor_export(const void *state);

/* turns.c: when it may use the channel */

/* The kinds of a sensor's turns, in the order in which they begin */
enum {
    /* on a channel that is nearly empty, any time after the early turn or an answer */
    TURN_ANY = 1,
    TURN_EARLY = 2,
    TURN_OWN = 4,
    TURN_SPARE = 8,
};

/* Two of the host's times */
typedef struct {
    uint64_t from;
    uint64_t to;
} sphinx_window_t;

/* When a request of a type can next start in one of these turns, and until when; never if it cannot
 * in this round */
sphinx_window_t sphinx_turn_next(const sphinx_sensor_t *sensor, unsigned kinds, uint8_t type,
                                 uint64_t after);
/* Whether this is one of the rounds in which it has a spare turn */
bool sphinx_turn_has_spare(const sphinx_sensor_t *sensor);
/* A time for a repeat, past all own turns */
uint64_t sphinx_turn_draw_chance(const sphinx_sensor_t *sensor, uint64_t after);

/* attempts.c: when it joins or uploads next */

/* Goes on to a phase. If that has a join or an upload, it is due at the first turn. */
void sphinx_sensor_enter(sphinx_sensor_t *sensor, uint8_t phase);
uint64_t sphinx_sensor_join_due(const sphinx_sensor_t *sensor);
void sphinx_sensor_put_off_join(sphinx_sensor_t *sensor, uint64_t now);
/* Its quiet time, a seek or a slow host may have made it miss the turn. It then plans anew. */
bool sphinx_attempts_are_due(sphinx_sensor_t *sensor, uint64_t now);
/* Plans another attempt, unless it has made `most` */
void sphinx_attempts_repeat(sphinx_sensor_t *sensor, uint64_t now, unsigned most);
/* It has made its last attempt at this round's join or upload. */
void sphinx_attempts_end(sphinx_sensor_t *sensor, uint64_t now);

/* link.c: exchanges with the current gateway */

void sphinx_sensor_request(sphinx_sensor_t *sensor, uint64_t now, sphinx_query_t query,
                           sphinx_output_t *out);
void sphinx_sensor_join(sphinx_sensor_t *sensor, uint64_t now, sphinx_output_t *out);
void sphinx_sensor_upload(sphinx_sensor_t *sensor, uint64_t now, sphinx_output_t *out);
void sphinx_sensor_hear(sphinx_sensor_t *sensor, uint64_t now, const pki_endpoint_t *from,
                        const uint8_t *datagram, size_t length, sphinx_output_t *out);
/* Ends an exchange that has not been ended by an answer */
void sphinx_sensor_give_up(sphinx_sensor_t *sensor, uint64_t now);

/* search.c: which gateway */

bool sphinx_search_is_due(const sphinx_sensor_t *sensor, uint64_t now);
/* Goes back to the last good gateway, or writes a seek into the buffer and says where to send it */
const pki_endpoint_t *sphinx_search_step(sphinx_sensor_t *sensor, uint64_t now,
                                         sphinx_output_t *out);
/* Takes a datagram during a seek; true if no further offer is wanted */
bool sphinx_search_hear(sphinx_sensor_t *sensor, const pki_endpoint_t *from,
                        const uint8_t *datagram, size_t length);
/* Makes `offered` the current gateway */
void sphinx_search_adopt(sphinx_sensor_t *sensor, uint64_t now);
/* The current gateway has given a valid ticket. */
void sphinx_search_satisfied(sphinx_sensor_t *sensor, uint64_t now);

/* fetch.c: routes and key sets */

void sphinx_sensor_fetch_begin(sphinx_sensor_t *sensor, bool changed);
/* The gateway has routes with this serial. */
void sphinx_sensor_fetch_heard(sphinx_sensor_t *sensor, uint32_t serial);
/* Whether there is something to fetch that this round's ticket or packet may need */
bool sphinx_sensor_fetch_first(const sphinx_sensor_t *sensor);
uint64_t sphinx_sensor_fetch_due(const sphinx_sensor_t *sensor);
/* What to ask for, once that is due; false if it has missed that turn */
bool sphinx_sensor_fetch_next(sphinx_sensor_t *sensor, uint64_t now, sphinx_query_t *query);
void sphinx_sensor_fetch_missed(sphinx_sensor_t *sensor, uint64_t now);
void sphinx_sensor_fetch_take(sphinx_sensor_t *sensor, uint64_t now, sphinx_output_t *out);
