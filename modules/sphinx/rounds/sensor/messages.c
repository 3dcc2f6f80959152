/* SPDX-License-Identifier: LGPL-2.1-only */

/* Messages on their way from the application into the ring, and their results on the way back.
 *
 * Whether a message is accepted depends only on what the application has sent since the last tick.
 * The parts of a long message are all accepted at once, and share one result. */

#include <string.h>

#include "internal.h"

/* The routes of the tick that will stamp a message that is accepted now */
static const sphinx_sensor_routes_t *_routes(const sphinx_sensor_t *sensor)
{
    const sphinx_ticks_t *ticks = &sensor->ticks;

    if (!ticks->count) {
        return &sensor->newer;
    }
    return sphinx_sensor_routes(
        sensor, ticks->open ? ticks->count : sphinx_sensor_round_after(sensor, ticks->count));
}

/* The most bytes that go in parts; 0 in a build without them */
static size_t _parts_max(const sphinx_sensor_t *sensor)
{
    return (size_t)sphinx_earlier(_routes(sensor)->message_size, sensor->core->options.message_max);
}

size_t sphinx_sensor_message_size(const void *state)
{
    size_t one = _routes(state)->data_size;

    return _parts_max(state) > one ? _parts_max(state) : one;
}

static size_t _capacity(const sphinx_sensor_t *sensor)
{
    size_t one = _routes(sensor)->data_size;
    size_t most = sphinx_sensor_message_size(sensor);

    return SPHINX_RING_BYTES + (most > one ? SPHINX_RING_PARTS(most, one) : 0);
}

static bool _goes_in_parts(const sphinx_sensor_t *sensor, const sphinx_request_t *request)
{
    return !request->is_part && (request->length > _routes(sensor)->data_size ||
                                 sphinx_part_has_mark(request->data, request->length));
}

/* What a message takes of the ring */
static size_t _size(const sphinx_sensor_t *sensor, const sphinx_request_t *request)
{
    return _goes_in_parts(sensor, request)
               ? SPHINX_RING_PARTS(request->length, (size_t)_routes(sensor)->data_size)
               : SPHINX_RECORD_SIZE(request->length);
}

static int _refusal(const sphinx_sensor_t *sensor, const sphinx_request_t *request)
{
    if (_goes_in_parts(sensor, request) && request->length > _parts_max(sensor)) {
        return SPHINX_ERR_TOO_LONG;
    }
    return sensor->ring.unstamped + _size(sensor, request) > _capacity(sensor)
               ? SPHINX_ERR_IN_FLIGHT
               : 0;
}

/* What the entry is of a long message; its type is 0 if it is a whole message, or a fetch */
static sphinx_part_t _part_of(const sphinx_kept_t *kept)
{
    sphinx_part_t part = { 0 };

    if (IS_USED(MODULE_SPHINX_PARTS) && kept->alone) {
        part = sphinx_part_read(kept->data, kept->length);
    }
    return part.type == SPHINX_PART_DATA ? part : (sphinx_part_t){ 0 };
}

/* The id that the application knows */
static sphinx_id_t _id_of(const sphinx_kept_t *kept)
{
    const sphinx_part_t part = _part_of(kept);

    return part.type ? part.id : kept->id;
}

static bool _are_siblings(const sphinx_kept_t *a, const sphinx_kept_t *b)
{
    const sphinx_id_t ids[2] = { _id_of(a), _id_of(b) };

    return sphinx_equal(&ids[0], &ids[1], sizeof(ids[0]));
}

/* Whether the reply to a part is that to its whole message, which the server has then had */
static bool _completes(const sphinx_kept_t *kept, const sphinx_event_t *reply)
{
    const sphinx_part_t part = sphinx_part_has_mark(reply->data, reply->length)
                                   ? sphinx_part_read(reply->data, reply->length)
                                   : (sphinx_part_t){ 0 };

    /* a reply that is lost may have been "stored" just as well */
    return kept->replied && kept->status != SPHINX_ANSWER_LOST && part.type != SPHINX_PART_STORED &&
           part.type != SPHINX_PART_REFUSED;
}

/* Whether a part's end is its message's. If so, its siblings count as told. */
static bool _ends_message(sphinx_sensor_t *sensor, const sphinx_kept_t *kept, bool completes)
{
    SPHINX_RING_EACH (other, &sensor->ring) {
        if (!other->told && _are_siblings(kept, other)) {
            if (!completes) {
                return false;
            }
            other->told = true;
        }
    }
    return true;
}

/* Makes an entry's result. There is no event for a part whose siblings may yet bring a better one.
 */
static void _conclude(sphinx_sensor_t *sensor, sphinx_kept_t *kept, sphinx_event_t *event)
{
    sphinx_lane_t *lane = &sensor->lanes[kept->lane];
    bool acknowledged = kept->replied;

    kept->told = true;
    if (kept->has_answer) {
        event->length = lane->answer_length;
        memcpy(event->data, lane->reply + SPHINX_ROUND_REPLY_EXTRA, lane->answer_length);
        sphinx_wipe(lane->reply, sizeof(lane->reply));
        kept->has_answer = false;
    }
    if (_part_of(kept).type) {
        acknowledged = _completes(kept, event);
        if (!acknowledged) {
            sphinx_wipe(event, sizeof(*event));
        }
        if (!_ends_message(sensor, kept, acknowledged)) {
            return;
        }
    }
    event->kind = acknowledged ? SPHINX_EVENT_ACKNOWLEDGED : SPHINX_EVENT_DISCARDED;
    event->id = _id_of(kept);
    event->callback = kept->callback;
    event->arg = kept->arg;
    event->round = kept->stamp;
    if (acknowledged) {
        uint32_t waited_s =
            sensor->ticks.count > kept->stamp ? sensor->ticks.count - kept->stamp : 0;

        event->answer_status = (sphinx_answer_status_t)kept->status;
        sphinx_count_acknowledged(sensor->core, 1000 * waited_s);
    }
    else {
        sensor->core->stats.discarded++;
    }
}

/* Drops the oldest entries until `size` more bytes fit. Returns the first that is in the way and
 * has not had its result, or NULL. */
static sphinx_kept_t *_clear_way(sphinx_sensor_t *sensor, size_t size)
{
    while (sensor->ring.bytes + size > _capacity(sensor)) {
        sphinx_kept_t *oldest = sphinx_ring_next(&sensor->ring, NULL);

        if (!oldest->told) {
            return oldest;
        }
        sphinx_ring_drop_oldest(&sensor->ring);
    }
    return NULL;
}

bool sphinx_sensor_make_room(void *state, const sphinx_request_t *request, sphinx_output_t *out)
{
    sphinx_sensor_t *sensor = state;
    sphinx_kept_t *oldest =
        _refusal(sensor, request) ? NULL : _clear_way(sensor, _size(sensor, request));

    if (oldest) {
        if (!oldest->finished) {
            sensor->core->stats.overwritten++;
        }
        _conclude(sensor, oldest, &out->event);
    }
    return oldest != NULL;
}

static sphinx_kept_t *_keep(sphinx_sensor_t *sensor, const sphinx_request_t *request,
                            const sphinx_id_t *id, size_t length)
{
    sphinx_kept_t *kept = sphinx_ring_add(&sensor->ring, length);

    kept->callback = request->callback;
    kept->arg = request->arg;
    kept->id = *id;
    kept->announced = true;
    return kept;
}

/* The server links a message's parts anyway, so their ids count up from the message's. */
static void _keep_parts(sphinx_sensor_t *sensor, const sphinx_request_t *request,
                        const sphinx_id_t *id)
{
    const size_t step = _routes(sensor)->data_size - (size_t)SPHINX_PART_HEADER;
    sphinx_part_t part = { .type = SPHINX_PART_DATA, .id = *id, .size = (uint16_t)request->length };
    sphinx_id_t own = *id;

    for (size_t done = 0; done < request->length; done += step, part.index++) {
        part.data = request->data + done;
        part.length = (size_t)sphinx_earlier(request->length - done, step);
        sphinx_put(own.bytes, sphinx_get(id->bytes, SPHINX_ID_SIZE) + part.index, SPHINX_ID_SIZE);

        sphinx_kept_t *kept = _keep(sensor, request, &own, SPHINX_PART_HEADER + part.length);
        kept->alone = true;
        sphinx_part_write(&part, kept->data);
    }
}

int sphinx_sensor_send(void *state, uint64_t now, const sphinx_request_t *request, sphinx_id_t *id)
{
    sphinx_sensor_t *sensor = state;
    int res = _refusal(sensor, request);

    (void)now;
    if (res) {
        return res;
    }
    if (_clear_way(sensor, _size(sensor, request))) {
        return SPHINX_ERR_IN_FLIGHT;
    }
    if (sphinx_random(id, sizeof(*id))) {
        return SPHINX_ERR_CRYPTO;
    }
    if (IS_USED(MODULE_SPHINX_PARTS) && _goes_in_parts(sensor, request)) {
        _keep_parts(sensor, request, id);
        return 0;
    }
    sphinx_kept_t *kept = _keep(sensor, request, id, request->length);
    kept->alone = request->is_part;
    if (request->length) {
        memcpy(kept->data, request->data, request->length);
    }
    return 0;
}

static void _announce(sphinx_sensor_t *sensor, sphinx_kept_t *kept, sphinx_event_t *event)
{
    sphinx_stats_t *stats = &sensor->core->stats;

    kept->announced = true;
    if (_part_of(kept).index > 0 || kept->told) {
        return;
    }
    (*(kept->repeated ? &stats->retransmitted : &stats->sent))++;
    event->kind = kept->repeated ? SPHINX_EVENT_RETRANSMITTED : SPHINX_EVENT_SENT;
    event->id = _id_of(kept);
}

/* Whether an entry is dropped depends on the newer ones alone, so those that are over can go. */
static void _tidy(sphinx_sensor_t *sensor)
{
    const sphinx_kept_t *oldest;
    size_t waiting = 0;

    while ((oldest = sphinx_ring_next(&sensor->ring, NULL)) && oldest->finished && oldest->told) {
        sphinx_ring_drop_oldest(&sensor->ring);
    }
    SPHINX_RING_EACH (kept, &sensor->ring) {
        waiting += !kept->told;
    }
    sphinx_high_water(&sensor->core->stats.in_flight_max, waiting);
}

void sphinx_sensor_tell(sphinx_sensor_t *sensor, sphinx_output_t *out)
{
    SPHINX_RING_EACH (kept, &sensor->ring) {
        if (!kept->announced) {
            _announce(sensor, kept, &out->event);
        }
        if (!out->event.kind && !kept->told && (kept->finished || kept->overdue)) {
            _conclude(sensor, kept, &out->event);
        }
        if (out->event.kind) {
            return;
        }
    }
    _tidy(sensor);
    sensor->has_news = false;
    if (sensor->ticks.flowing != sphinx_ticks_flowing(sensor)) {
        sensor->ticks.flowing = !sensor->ticks.flowing;
        out->event.kind = sensor->ticks.flowing ? SPHINX_EVENT_THROUGH : SPHINX_EVENT_HELD_BACK;
    }
}

void sphinx_sensor_backlog(const sphinx_sensor_t *sensor, sphinx_backlog_t *backlog)
{
    size_t needed = 0;

    *backlog = (sphinx_backlog_t){ .unstamped = sensor->ring.unstamped };
    SPHINX_RING_EACH (kept, &sensor->ring) {
        backlog->waiting += !kept->told;
        if (needed || !kept->finished) {
            needed += SPHINX_RECORD_SIZE((size_t)kept->length);
        }
    }
    backlog->room = needed < _capacity(sensor) ? _capacity(sensor) - needed : 0;
}
