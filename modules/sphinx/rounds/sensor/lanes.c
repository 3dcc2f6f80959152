/* SPDX-License-Identifier: LGPL-2.1-only */

/* From a reply to what the ring knows of its messages. A gateway can withhold any one reply, so a
 * reply may decide a result, but never what is sent. */

#include <string.h>

#include "internal.h"

void sphinx_lane_drop_keys(sphinx_lane_t *lane)
{
    sphinx_wipe(&lane->keys, sizeof(lane->keys));
    lane->mixes = 0;
    lane->collected = false;
}

void sphinx_lanes_collect(sphinx_sensor_t *sensor, const uint8_t *reply, size_t length)
{
    for (sphinx_lane_t *lane = sensor->lanes; lane < sensor->lanes + 2; lane++) {
        if (lane->mixes && sphinx_sensor_round_after(sensor, lane->built) == sensor->round.start &&
            length == SPHINX_ROUND_REPLY_EXTRA + (size_t)lane->data_size) {
            memcpy(lane->reply, reply, length);
            lane->collected = true;
        }
    }
}

static sphinx_answer_status_t _status_of_first(const sphinx_reply_t *reply)
{
    switch (reply->status & ~SPHINX_REPLY_UNTOLD) {
    case SPHINX_REPLY_NONE:
    case SPHINX_REPLY_ANSWERED:
        return SPHINX_ANSWER_COMPLETE;
    case SPHINX_REPLY_LATE:
        return SPHINX_ANSWER_LATE;
    case SPHINX_REPLY_LOST:
        return SPHINX_ANSWER_LOST;
    default:
        return SPHINX_ANSWER_FAILED;
    }
}

static void _take_reply(sphinx_sensor_t *sensor, bool number, const sphinx_reply_t *reply)
{
    bool answered = (reply->status & ~SPHINX_REPLY_UNTOLD) == SPHINX_REPLY_ANSWERED;
    bool any = false;

    sensor->lanes[number].answer_length = reply->length;
    SPHINX_RING_EACH (kept, &sensor->ring) {
        if (!kept->carried || kept->lane != number) {
            continue;
        }
        any = kept->replied = true;
        kept->has_answer = kept->first && answered;
        if (kept->first) {
            kept->status = _status_of_first(reply);
        }
        else {
            kept->status =
                reply->status & SPHINX_REPLY_UNTOLD ? SPHINX_ANSWER_LOST : SPHINX_ANSWER_COMPLETE;
        }
    }
    if (!any) {
        sensor->core->stats.decoys_acknowledged++;
    }
}

void sphinx_lanes_open_replies(sphinx_sensor_t *sensor)
{
    for (unsigned number = 0; number < 2; number++) {
        sphinx_lane_t *lane = &sensor->lanes[number];
        const sphinx_round_t round = { .mixes = lane->mixes, .data_size = lane->data_size };
        sphinx_reply_t reply;

        if (!lane->collected) {
            continue;
        }
        lane->spoilt = sphinx_round_reply_open(&round, &lane->keys, lane->reply, &reply) != 0;
        if (!lane->spoilt) {
            _take_reply(sensor, number, &reply);
        }
        sphinx_lane_drop_keys(lane);
    }
}

void sphinx_lanes_forget(sphinx_sensor_t *sensor)
{
    sphinx_lanes_open_replies(sensor);
    for (sphinx_lane_t *lane = sensor->lanes; lane < sensor->lanes + 2; lane++) {
        sphinx_lane_drop_keys(lane);
        lane->mark = (sphinx_mark_t){ 0 };
        lane->built = 0;
    }
    SPHINX_RING_EACH (kept, &sensor->ring) {
        if (kept->stamp) {
            kept->finished = true;
            kept->carried = false;
        }
    }
    /* a packet that was made before the start must not leave after it */
    if (sensor->round.phase == PHASE_UPLOAD) {
        sphinx_sensor_enter(sensor, PHASE_REST);
    }
    sensor->has_news = true;
}
