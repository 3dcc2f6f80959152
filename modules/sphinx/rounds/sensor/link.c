/* SPDX-License-Identifier: LGPL-2.1-only */

/* A sensor's exchanges with its gateway: seeks, joins and uploads, and the time. One
 * request is open at a time, and the radio is on for just that long. */

#include <string.h>

#include "internal.h"

/* the rounds that a start looks ahead must end within 32 bits of seconds */
#define LATEST_MS (1000ULL * (UINT32_MAX - 16 * SPHINX_ROUND_S_MAX))

static void _transmit(sphinx_sensor_t *sensor, uint64_t now, const pki_endpoint_t *to,
                      const uint8_t *request, size_t length, sphinx_output_t *out)
{
    sensor->link.awaiting = request[0];
    sensor->link.sent = now;
    if (length == 0) {
        sphinx_drop(sensor->core, SPHINX_DROP_crypto, out);
        sphinx_sensor_give_up(sensor, now);
        return;
    }
    out->datagram = request;
    out->length = length;
    out->to = *to;
}

void sphinx_sensor_request(sphinx_sensor_t *sensor, uint64_t now, sphinx_query_t query,
                           sphinx_output_t *out)
{
    uint8_t *request = query.type == TYPE_FETCH ? sensor->fetch.buffer : sensor->buffer;

    query.id = sensor->core->self->id;
    query.round = sensor->round.start;
    query.flags |= sensor->core->battery_low ? SPHINX_FLAG_BATTERY : 0;
    size_t length = sphinx_query_write(&query, sensor->link.key, request, sensor->link.answer_key);
    _transmit(sensor, now, &sensor->search.current.endpoint, request, length, out);
}

void sphinx_sensor_join(sphinx_sensor_t *sensor, uint64_t now, sphinx_output_t *out)
{
    const sphinx_query_t query = {
        .type = TYPE_JOIN,
        .flags = sensor->round.phase == PHASE_ASK ? SPHINX_FLAG_FRESH : 0,
        .public_key = sensor->core->self->public_key,
    };

    if (!sphinx_attempts_are_due(sensor, now)) {
        return;
    }
    if (sensor->round.phase == PHASE_TICKET && sphinx_search_is_due(sensor, now)) {
        const pki_endpoint_t *to = sphinx_search_step(sensor, now, out);

        if (to) {
            _transmit(sensor, now, to, sensor->buffer, SPHINX_SEEK_SIZE, out);
        }
    }
    else {
        sensor->search.untried = false;
        sensor->link.attempts++;
        sensor->core->stats.joins++;
        sphinx_sensor_request(sensor, now, query, out);
    }
}

void sphinx_sensor_upload(sphinx_sensor_t *sensor, uint64_t now, sphinx_output_t *out)
{
    sphinx_stats_t *stats = &sensor->core->stats;
    const sphinx_query_t query = {
        .type = TYPE_UPLOAD,
        .attempt = sensor->link.attempts,
        .submission_size = sphinx_submission_size(&sensor->ticket.packets),
    };

    if (!sphinx_attempts_are_due(sensor, now)) {
        return;
    }
    (*(sensor->link.attempts++ ? &stats->resent : &stats->transmitted))++;
    sphinx_sensor_request(sensor, now, query, out);
}

static uint8_t _close(sphinx_sensor_t *sensor, uint64_t now)
{
    uint8_t type = sensor->link.awaiting;

    sensor->core->stats.radio_ms += (uint32_t)(now - sensor->link.sent);
    sensor->link.awaiting = 0;
    sphinx_wipe(sensor->link.answer_key, sizeof(sensor->link.answer_key));
    return type;
}

void sphinx_sensor_give_up(sphinx_sensor_t *sensor, uint64_t now)
{
    switch (_close(sensor, now)) {
    case TYPE_SEEK:
        if (!sensor->search.current.endpoint.port && !sensor->search.offered.endpoint.port) {
            sphinx_sensor_put_off_join(sensor, now);
        }
        break;
    case TYPE_JOIN:
        if (sphinx_sensor_in_contact(sensor)) {
            sphinx_attempts_repeat(sensor, now, SPHINX_JOINS_MAX);
        }
        else {
            sphinx_sensor_put_off_join(sensor, now);
        }
        break;
    case TYPE_UPLOAD:
        sphinx_attempts_repeat(sensor, now, SPHINX_UPLOADS_MAX);
        break;
    default:
        sphinx_sensor_fetch_missed(sensor, now);
        break;
    }
}

/* After a rest it has the shortest turn, as the channel is full. */
static void _take_pace(sphinx_sensor_t *sensor, const sphinx_gateway_answer_t *response)
{
    sensor->link.pace = response->pace;
    sensor->link.rest = 0;
    if (response->pace & SPHINX_PACE_REST) {
        uint32_t round_s = sphinx_sensor_routes(sensor, (uint32_t)(response->time / 1000))->round_s;
        uint64_t rounds = 1 + sphinx_earlier(response->pace & SPHINX_PACE_MAX, SPHINX_REST_MAX);

        sensor->link.pace = 0;
        sensor->link.rest = sphinx_sensor_when(
            sensor, 1000 * (sphinx_round_of(response->time, round_s) + rounds * round_s));
        sensor->core->stats.rests++;
    }
}

static void _take_header(sphinx_sensor_t *sensor, uint64_t now,
                         const sphinx_gateway_answer_t *response, sphinx_output_t *out)
{
    uint64_t time = response->time + (now - sensor->link.sent) / 2;

    if (!sensor->clock.known || sensor->link.stranger) {
        out->event.kind = SPHINX_EVENT_JOINED;
    }
    sensor->clock.offset = time - now;
    sensor->clock.known = true;
    sensor->round.left = time < 1000ULL * sensor->round.start;
    sphinx_adjust_time(sensor->core, now, time);
    sensor->link.stranger = false;
    sensor->link.turn = response->turn;
    _take_pace(sensor, response);
    sphinx_sensor_fetch_heard(sensor, response->serial);
}

/* It is checked when its round has begun, with the radio off. */
static void _keep_ticket(sphinx_sensor_t *sensor, uint32_t round, const sphinx_ticket_t *ticket)
{
    sensor->ticket.round = ticket->mark.kind == SPHINX_MARK_NONE ? 0 : round;
    sensor->ticket.refused = false;
    sensor->ticket.as_given = *ticket;
}

static void _take_upload_response(sphinx_sensor_t *sensor, uint64_t now,
                                  const sphinx_gateway_answer_t *response)
{
    if (response->verdict == VERDICT_CLOSED) {
        sphinx_attempts_repeat(sensor, now, SPHINX_UPLOADS_MAX);
        return;
    }
    sensor->round.uploaded = response->verdict == VERDICT_TAKEN;
    sphinx_lanes_collect(sensor, response->data, response->length);
    _keep_ticket(sensor, sphinx_sensor_round_after(sensor, sensor->round.start), &response->ticket);
    sphinx_attempts_end(sensor, now);
    sensor->fetch.misses = 0;
}

static void _take_join_response(sphinx_sensor_t *sensor, uint64_t now,
                                const sphinx_gateway_answer_t *response)
{
    uint32_t round_s = sphinx_sensor_routes(sensor, (uint32_t)(response->time / 1000))->round_s;

    _keep_ticket(sensor, sphinx_round_of(response->time, round_s), &response->ticket);
    sensor->fetch.eager = sensor->round.phase == PHASE_TICKET;
    sensor->fetch.misses = sensor->link.failures > 0;
    sensor->link.failures = 0;
    sensor->link.join_at = 0;
    sphinx_attempts_end(sensor, now);
}

static bool _fits(const sphinx_sensor_t *sensor, const sphinx_gateway_answer_t *answer)
{
    if (sensor->link.awaiting == TYPE_FETCH) {
        return answer->type == TYPE_BLOCK;
    }
    unsigned last = sensor->link.awaiting == TYPE_JOIN ? VERDICT_STRANGER : VERDICT_REFUSED;
    return answer->type == TYPE_RESPONSE && answer->verdict <= last && answer->time < LATEST_MS;
}

static void _take_answer(sphinx_sensor_t *sensor, uint64_t now,
                         const sphinx_gateway_answer_t *answer, sphinx_output_t *out)
{
    uint8_t asked = _close(sensor, now);

    if (asked == TYPE_JOIN && answer->verdict == VERDICT_STRANGER) {
        out->event.kind = sensor->link.stranger ? SPHINX_EVENT_NONE : SPHINX_EVENT_STRANGER;
        sensor->link.stranger = true;
        sphinx_sensor_put_off_join(sensor, now);
        return;
    }
    sensor->link.heard = now;
    sensor->link.silent = 0;
    if (asked == TYPE_FETCH) {
        /* checking it can take seconds, so that waits until the radio is off */
        memcpy(sensor->fetch.buffer, answer->data, answer->length);
        sensor->fetch.block.serial = answer->serial;
        sensor->fetch.block.size = answer->size;
        sensor->fetch.block.length = (uint8_t)answer->length;
        sensor->fetch.block.waits = true;
        return;
    }
    _take_header(sensor, now, answer, out);
    if (asked == TYPE_UPLOAD) {
        _take_upload_response(sensor, now, answer);
    }
    else {
        _take_join_response(sensor, now, answer);
    }
}

void sphinx_sensor_hear(sphinx_sensor_t *sensor, uint64_t now, const pki_endpoint_t *from,
                        const uint8_t *datagram, size_t length, sphinx_output_t *out)
{
    sphinx_gateway_answer_t answer;

    /* An answer that comes late is no fault, and a line about it would keep the radio on. */
    if (!sensor->link.awaiting) {
        sphinx_drop(sensor->core, SPHINX_DROP_stray_reply, NULL);
    }
    else if (sensor->link.awaiting == TYPE_SEEK) {
        if (sphinx_search_hear(sensor, from, datagram, length)) {
            _close(sensor, now);
        }
    }
    else if (!sphinx_answer_read(datagram, length, &answer) || !_fits(sensor, &answer)) {
        sphinx_drop(sensor->core, SPHINX_DROP_malformed, NULL);
    }
    else if (!sphinx_answer_check(datagram, length, sensor->link.answer_key)) {
        sphinx_drop(sensor->core, SPHINX_DROP_bad_mac, NULL);
    }
    else {
        _take_answer(sensor, now, &answer, out);
    }
}
