/* SPDX-License-Identifier: LGPL-2.1-only */

/* A sensor's exchanges with its gateway: joins and uploads, their repeats, and the time. One
 * request is open at a time, and the radio is on for just that long. */

#include <string.h>

#include "internal.h"

#define QUICK_ATTEMPTS  3   /* before the later chances, where the turns are far apart */
#define QUICK_GAP_MS    100 /* longest wait before one of those */
#define CHANCES_IN_TURN 2   /* later ones are at random, so that neighbours do not meet again */
#define FIRST_PAUSE_MS  250 /* after the first request that fails; it doubles */
#define PAUSE_DOUBLINGS 16
#define SILENCE_SHARE   16 /* a pause between joins is at least this part of the silence */

/* the rounds that a start looks ahead must end within 32 bits of seconds */
#define LATEST_MS (1000ULL * (UINT32_MAX - 16 * SPHINX_ROUND_S_MAX))

bool sphinx_sensor_in_contact(const sphinx_sensor_t *sensor)
{
    return sensor->clock.known && !sensor->link.stranger &&
           sensor->link.silent <= SPHINX_SILENT_ROUNDS;
}

void sphinx_sensor_transmit(sphinx_sensor_t *sensor, uint64_t now, const pki_endpoint_t *to,
                            size_t length, sphinx_output_t *out)
{
    sensor->link.awaiting = sensor->buffer[0];
    sensor->link.sent = now;
    if (length == 0) {
        sphinx_drop(sensor->core, SPHINX_DROP_crypto, out);
        sphinx_sensor_give_up(sensor, now);
        return;
    }
    out->datagram = sensor->buffer;
    out->length = length;
    out->to = *to;
}

void sphinx_sensor_request(sphinx_sensor_t *sensor, uint64_t now, sphinx_query_t query,
                           sphinx_output_t *out)
{
    query.id = sensor->core->self->id;
    query.round = sensor->round.start;
    query.flags |= sensor->core->battery_low ? SPHINX_FLAG_BATTERY : 0;
    size_t length =
        sphinx_query_write(&query, sensor->link.key, sensor->buffer, sensor->link.answer_key);
    sphinx_sensor_transmit(sensor, now, &sensor->search.current.endpoint, length, out);
}

void sphinx_sensor_enter(sphinx_sensor_t *sensor, uint8_t phase)
{
    sensor->round.phase = phase;
    sensor->link.attempts = 0;
    sensor->link.due = sphinx_sensor_turn(sensor, AT_UPLOADS);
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

/* It has made its last attempt at this round's join or upload. */
static void _leave(sphinx_sensor_t *sensor, uint64_t now)
{
    sensor->fetch.due = now;
    if (sensor->round.phase == PHASE_TICKET) {
        sensor->round.joined = true;
    }
    else {
        sphinx_sensor_enter(sensor, PHASE_REST);
    }
}

static bool _is_too_late(const sphinx_sensor_t *sensor, uint64_t now)
{
    return sensor->clock.known && now >= sphinx_sensor_at(sensor, AT_LAST);
}

void sphinx_sensor_join(sphinx_sensor_t *sensor, uint64_t now, sphinx_output_t *out)
{
    const sphinx_query_t query = {
        .type = TYPE_JOIN,
        .flags = sensor->round.phase == PHASE_ASK ? SPHINX_FLAG_FRESH : 0,
        .public_key = sensor->core->self->public_key,
    };

    if (_is_too_late(sensor, now)) {
        _leave(sensor, now);
    }
    else if (sensor->round.phase == PHASE_TICKET && sphinx_search_is_due(sensor, now)) {
        sphinx_search_step(sensor, now, out);
    }
    else {
        sensor->link.attempts++;
        sensor->core->stats.joins++;
        sphinx_sensor_request(sensor, now, query, out);
    }
}

void sphinx_sensor_put_off_join(sphinx_sensor_t *sensor, uint64_t now)
{
    uint64_t pause = (now - sensor->link.heard) / SILENCE_SHARE;

    if (sensor->clock.known) {
        _leave(sensor, now);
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

void sphinx_sensor_upload(sphinx_sensor_t *sensor, uint64_t now, sphinx_output_t *out)
{
    sphinx_stats_t *stats = &sensor->core->stats;
    const sphinx_query_t query = {
        .type = TYPE_UPLOAD,
        .attempt = sensor->link.attempts,
        .submission_size = sphinx_submission_size(&sensor->ticket.packets),
    };

    if (_is_too_late(sensor, now)) {
        _leave(sensor, now);
        return;
    }
    (*(sensor->link.attempts++ ? &stats->resent : &stats->transmitted))++;
    sphinx_sensor_request(sensor, now, query, out);
}

/* Each chance has a quarter of the time that the earlier ones leave, as fewer sensors need it. */
static uint64_t _chance(const sphinx_sensor_t *sensor, unsigned number)
{
    uint64_t left = (uint64_t)sensor->round.round_s * (AT_LAST - AT_CHANCES);

    for (unsigned i = 0; i < number; i++) {
        left -= left / 4;
    }
    uint64_t within = number < CHANCES_IN_TURN ? left / 4 * sensor->link.turn / SPHINX_TURNS
                                               : sphinx_sensor_jitter(left / 4);
    uint64_t last = sphinx_round_at(sensor->round.start, sensor->round.round_s, AT_LAST);
    return sphinx_sensor_when(sensor, last - left + within);
}

/* A repeat in the next sensor's turn would make that one fail too, and so on. */
static void _repeat(sphinx_sensor_t *sensor, uint64_t now, unsigned most)
{
    unsigned made = sensor->link.attempts;
    unsigned quick = sensor->link.pace == SPHINX_PACE_MAX ? QUICK_ATTEMPTS : 1;
    uint64_t at = sphinx_sensor_turn(sensor, AT_UPLOADS);

    if (made >= quick && at <= now) {
        at = _chance(sensor, made - quick);
    }
    sensor->link.due = at > now ? at : now + sphinx_sensor_jitter(QUICK_GAP_MS);
    if (made >= most) {
        _leave(sensor, now);
    }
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
            _repeat(sensor, now, SPHINX_JOINS_MAX);
        }
        else {
            sphinx_sensor_put_off_join(sensor, now);
        }
        break;
    case TYPE_UPLOAD:
        _repeat(sensor, now, SPHINX_UPLOADS_MAX);
        break;
    default:
        sphinx_sensor_fetch_missed(sensor, now);
        break;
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
    sensor->link.pace = (uint8_t)sphinx_earlier(response->pace, SPHINX_PACE_MAX);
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
        _repeat(sensor, now, SPHINX_UPLOADS_MAX);
        return;
    }
    sensor->round.uploaded = response->verdict == VERDICT_TAKEN;
    sphinx_lanes_collect(sensor, response->data, response->length);
    _keep_ticket(sensor, sphinx_sensor_round_after(sensor, sensor->round.start), &response->ticket);
    _leave(sensor, now);
    sensor->fetch.misses = 0;
    sensor->fetch.credit = sensor->link.pace ? sensor->link.pace - 1 : 0;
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
    _leave(sensor, now);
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
        memcpy(sensor->buffer, answer->data, answer->length);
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
