/* SPDX-License-Identifier: LGPL-2.1-only */

/* From a ticket to a packet.
 *
 * The honest mix signs one mark for a whole group, and a sensor makes a packet only if it can
 * follow that mark from the one before. So members whose packets meet in a batch have treated their
 * rings alike. */

#include "internal.h"

static bool _has_mix_keys(sphinx_sensor_t *sensor, const sphinx_sensor_routes_t *routes)
{
    const sphinx_core_t *core = sensor->core;

    if (sensor->mixes.serial == routes->serial) {
        return true;
    }
    sensor->mixes.serial = 0;
    for (unsigned place = 0; place < routes->mixes; place++) {
        if (sphinx_member_key(core->directory, SPHINX_MEMBER_MIX, core->key,
                              routes->identities[place], sensor->mixes.keys.of[place])) {
            return false;
        }
    }
    sensor->mixes.serial = routes->serial;
    return true;
}

static bool _is_valid(sphinx_sensor_t *sensor, const sphinx_sensor_routes_t *routes)
{
    sphinx_round_t *round = &sensor->ticket.packets;

    *round = (sphinx_round_t){
        .start = sensor->ticket.round,
        .suite = (uint8_t)sensor->core->directory->params.suite,
        .mixes = routes->mixes,
        .data_size = routes->data_size,
    };
    /* The mixes of earlier routes may have been replaced because their keys were stolen, and an
     * application cannot take back a notice that it has heard. */
    return sphinx_sensor_covers(routes, round->start) && routes->serial >= sensor->floor &&
           routes->serial >= sensor->notice && _has_mix_keys(sensor, routes) &&
           sphinx_round_bind(round, routes->hash) == 0 &&
           sphinx_ticket_check(round, &sensor->mixes.keys, &sensor->ticket.as_given);
}

/* When the ticket was ready for use. The clock itself may show how long a tick before it took. */
static uint64_t _ready_at(const sphinx_sensor_t *sensor)
{
    uint64_t begin = sphinx_sensor_at(sensor, 0);

    return begin > sensor->link.heard ? begin : sensor->link.heard;
}

void sphinx_sensor_check_ticket(sphinx_sensor_t *sensor, uint64_t now)
{
    const sphinx_sensor_routes_t *routes = sphinx_sensor_routes(sensor, sensor->ticket.round);

    if (!_is_valid(sensor, routes)) {
        sensor->ticket.refused = true;
        sphinx_drop(sensor->core, SPHINX_DROP_bad_ticket, NULL);
        return;
    }
    sphinx_sensor_hush(sensor, now);
    sensor->fetch.eager = false;
    if (routes->serial > sensor->floor) {
        sensor->floor = sensor->saved = routes->serial;
        sphinx_sensor_export(sensor);
    }
    if (sphinx_ticks_take(sensor, _ready_at(sensor), sensor->ticket.round)) {
        sphinx_search_satisfied(sensor, _ready_at(sensor));
        sphinx_sensor_enter(sensor, PHASE_FOLLOW);
    }
    else {
        sphinx_sensor_enter(sensor, PHASE_REST);
    }
}

static bool _can_follow(const sphinx_sensor_t *sensor, const sphinx_lane_t *lane,
                        sphinx_mark_t mark)
{
    if (sphinx_mark_equal(mark, lane->mark)) {
        return true;
    }
    if (mark.kind == SPHINX_MARK_DONE) {
        return lane->built && mark.round == lane->built;
    }
    return mark.kind == SPHINX_MARK_FRESH && mark.round >= sensor->ticks.since &&
           mark.round > lane->mark.round && mark.round <= sensor->ticks.count;
}

/* Finishes the messages that a new mark puts behind the group */
static void _apply(sphinx_sensor_t *sensor, bool number, sphinx_mark_t mark)
{
    SPHINX_RING_EACH (kept, &sensor->ring) {
        bool behind = mark.kind == SPHINX_MARK_DONE ? kept->carried : kept->stamp < mark.round;

        if (kept->stamp && kept->lane == number && behind) {
            kept->finished = true;
        }
    }
}

/* The lane's next reply will take the place of the answer that it holds. */
static void _give_up_answer(sphinx_sensor_t *sensor, bool number)
{
    SPHINX_RING_EACH (kept, &sensor->ring) {
        if (kept->has_answer && kept->lane == number && !kept->finished) {
            kept->has_answer = false;
            kept->status = SPHINX_ANSWER_LOST;
        }
    }
}

static void _build(sphinx_sensor_t *sensor, sphinx_lane_t *lane, const sphinx_choice_t *choice,
                   sphinx_output_t *out)
{
    const sphinx_round_t *round = &sensor->ticket.packets;
    const sphinx_key_set_t *set = sphinx_sensor_key_set(sensor, round->start);
    uint8_t *submission = sensor->buffer + SPHINX_UPLOAD_HEAD;

    if (!set) {
        return;
    }
    if (!sphinx_ring_write(&sensor->ring, choice, sphinx_submission_records(round, submission))) {
        sensor->core->stats.decoys_sent++;
    }
    if (sphinx_submission_seal(round, sensor->core->self->id, set->keys, &sensor->mixes.keys,
                               submission, &lane->keys)) {
        sphinx_wipe(sensor->buffer, sizeof(sensor->buffer));
        sphinx_lane_drop_keys(lane);
        sphinx_drop(sensor->core, SPHINX_DROP_crypto, out);
        return;
    }
    lane->mixes = round->mixes;
    lane->data_size = round->data_size;
    sphinx_sensor_enter(sensor, PHASE_UPLOAD);
}

/* A sensor that follows a mark counts the round as built, even if it then lacks the keys for a
 * packet. Else it could go back to a mark that is older than the one by which it has dropped
 * messages, and differ from a peer that never saw that one. */
void sphinx_sensor_follow_ticket(sphinx_sensor_t *sensor, sphinx_output_t *out)
{
    const sphinx_choice_t choice = sphinx_ticks_choice(sensor);
    const sphinx_mark_t mark = sensor->ticket.as_given.mark;
    const bool number = sphinx_lane_of(choice.round, choice.round_s);
    sphinx_lane_t *lane = &sensor->lanes[number];

    sphinx_lanes_open_replies(sensor);
    sphinx_sensor_enter(sensor, PHASE_REST);
    if (choice.round != sensor->ticket.round || lane->built == choice.round) {
        return;
    }
    if (choice.repeats && !_can_follow(sensor, lane, mark)) {
        sphinx_sensor_enter(sensor, PHASE_ASK);
        return;
    }
    if (mark.kind == SPHINX_MARK_DONE && mark.round == lane->built) {
        sphinx_high_water(&sensor->ticks.passed, mark.round);
        if (lane->spoilt) {
            sphinx_drop(sensor->core, SPHINX_DROP_bad_reply, out);
        }
    }
    if (choice.repeats && !sphinx_mark_equal(mark, lane->mark)) {
        _apply(sensor, number, mark);
    }
    if (choice.repeats) {
        sphinx_ring_choose(&sensor->ring, &choice);
    }
    _give_up_answer(sensor, number);
    sphinx_lane_drop_keys(lane);
    lane->mark = mark;
    lane->built = choice.round;
    lane->spoilt = false;
    sensor->ticks.idle = 0;
    sensor->has_news = true;
    _build(sensor, lane, &choice, out);
}
