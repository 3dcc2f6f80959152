/* SPDX-License-Identifier: LGPL-2.1-only */

/* A sensor's exchanges with its gateway: joins and uploads, their repeats, and the time. One
 * request is open at a time, and the radio is on for just that long. */

#include <string.h>

#include "internal.h"

#define QUICK_ATTEMPTS    3   /* uploads before the later chances, where the turns are far apart */
#define QUICK_GAP_MS      100 /* longest wait before one of those */
#define CHANCES_IN_TURN   2   /* later ones are at random, so that neighbours do not meet again */
#define FIRST_JOIN_GAP_MS 250
#define SILENT_ROUNDS     2    /* without an answer, before joins take the place of uploads */
#define SILENCE_SHARE     16   /* a gap between joins is at least this part of the silence */
#define DRIFT_SHARE       1000 /* the clocks of sensor and gateway drift apart by at most this part */
#define STEP_THOUSANDTHS  20   /* of a round; a correction beyond that and the drift is a step */

/* the last round must end within 32 bits of seconds, with the one after it */
#define LATEST_MS (1000ULL * (UINT32_MAX - 3 * SPHINX_ROUND_S_MAX))

bool sphinx_sensor_in_contact(const sphinx_sensor_t *sensor)
{
    return sensor->clock.known && !sensor->link.stranger && sensor->link.silent <= SILENT_ROUNDS;
}

void sphinx_sensor_request(sphinx_sensor_t *sensor, uint64_t now, sphinx_query_t query,
                           sphinx_output_t *out)
{
    sphinx_core_t *core = sensor->core;

    query.id = core->self->id;
    out->length =
        sphinx_query_write(&query, sensor->link.key, sensor->buffer, sensor->link.answer_key);
    sensor->link.awaiting = query.type;
    sensor->link.sent = now;
    if (out->length == 0) {
        sphinx_drop(core, SPHINX_DROP_crypto, out);
        sphinx_sensor_give_up(sensor, now);
        return;
    }
    out->datagram = sensor->buffer;
    out->to = pki_by_id(core->directory, core->self->gateway)->endpoint;
}

uint64_t sphinx_sensor_join_due(const sphinx_sensor_t *sensor)
{
    if (!sensor->clock.known) {
        return sensor->link.join_at;
    }
    uint64_t turn = sphinx_sensor_turn(sensor, AT_UPLOADS);
    return turn >= sensor->link.join_at ? turn : SPHINX_NEVER;
}

void sphinx_sensor_join(sphinx_sensor_t *sensor, uint64_t now, sphinx_output_t *out)
{
    sphinx_core_t *core = sensor->core;
    sphinx_query_t query = { .type = TYPE_JOIN, .public_key = core->self->public_key };

    core->stats.joins++;
    sphinx_sensor_request(sensor, now, query, out);
}

static void _put_off_join(sphinx_sensor_t *sensor, uint64_t now)
{
    uint64_t gap = (now - sensor->link.heard) / SILENCE_SHARE;

    if (!sensor->clock.known) {
        /* at random, as all sensors of a building may have started together */
        uint64_t doubled = sphinx_earlier((uint64_t)FIRST_JOIN_GAP_MS << sensor->link.joins,
                                          1000ULL * sensor->newer.round_s);
        gap = sphinx_earlier(gap > doubled ? gap : doubled, SPHINX_JOIN_GAP_MAX_MS);
        gap -= sphinx_sensor_jitter(gap / 2);
        sensor->link.joins += sensor->link.joins < 16;
    }
    sensor->link.join_at = now + 1 + sphinx_earlier(gap, SPHINX_JOIN_GAP_MAX_MS);
}

static void _end_upload(sphinx_sensor_t *sensor, uint64_t now)
{
    sensor->round.phase = PHASE_REST;
    sensor->fetch.due = now;
}

void sphinx_sensor_upload(sphinx_sensor_t *sensor, uint64_t now, sphinx_output_t *out)
{
    sphinx_stats_t *stats = &sensor->core->stats;
    sphinx_query_t query = {
        .type = TYPE_UPLOAD,
        .round = sensor->round.start,
        .attempt = sensor->link.attempts,
        .packet_size =
            SPHINX_ROUND_PACKET_SIZE((size_t)sensor->current.mixes, sensor->current.data_size),
    };

    if (now >= sphinx_sensor_at(sensor, AT_LAST)) {
        _end_upload(sensor, now);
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
    uint64_t within = number < CHANCES_IN_TURN ? left / 4 * sensor->link.turn / TURNS
                                               : sphinx_sensor_jitter(left / 4);
    uint64_t last = sphinx_round_at(sensor->round.start, sensor->round.round_s, AT_LAST);
    return sphinx_sensor_when(sensor, last - left + within);
}

/* A repeat in the next sensor's time would make that one fail too, and so on. */
static void _repeat_upload(sphinx_sensor_t *sensor, uint64_t now)
{
    unsigned made = sensor->link.attempts;
    unsigned quick = sensor->link.pace == PACE_MAX ? QUICK_ATTEMPTS : 1;
    uint64_t at = sphinx_sensor_turn(sensor, AT_UPLOADS);

    if (made >= quick && at <= now) {
        at = _chance(sensor, made - quick);
    }
    sensor->link.upload_at = at > now ? at : now + sphinx_sensor_jitter(QUICK_GAP_MS);
    if (made >= SPHINX_ATTEMPTS_MAX || now >= sphinx_sensor_at(sensor, AT_LAST)) {
        _end_upload(sensor, now);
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
    case TYPE_JOIN:
        _put_off_join(sensor, now);
        break;
    case TYPE_UPLOAD:
        _repeat_upload(sensor, now);
        break;
    default:
        sphinx_sensor_fetch_missed(sensor, now);
        break;
    }
}

static uint64_t _apart(uint64_t a, uint64_t b)
{
    return a - b > INT64_MAX ? b - a : a - b;
}

/* Many small corrections add up to a step, too. */
static void _set_time(sphinx_sensor_t *sensor, uint64_t now, uint64_t time)
{
    uint64_t offset = time - now;
    uint64_t drift = (now - sensor->clock.told) / DRIFT_SHARE;
    uint64_t apart = _apart(offset, sensor->clock.steady);
    uint64_t left = apart - sphinx_earlier(apart, drift);

    if (left > CONFIG_SPHINX_LISTEN_MS + (uint64_t)sensor->round.round_s * STEP_THOUSANDTHS) {
        if (sensor->clock.known) {
            sphinx_sensor_stay_away(sensor, AWAY_AFTER_STEP);
        }
        left = 0;
    }
    sensor->clock.steady = sensor->clock.steady + apart == offset ? offset - left : offset + left;
    sensor->clock.offset = offset;
    sensor->clock.told = now;
    sensor->clock.known = true;
    sensor->round.left = time < 1000ULL * sensor->round.start;
    sphinx_adjust_time(sensor->core, now, time);
}

static void _take_header(sphinx_sensor_t *sensor, uint64_t now,
                         const sphinx_gateway_answer_t *response, sphinx_output_t *out)
{
    if (!sensor->clock.known || sensor->link.stranger) {
        out->event.kind = SPHINX_EVENT_JOINED;
    }
    _set_time(sensor, now, response->time + (now - sensor->link.sent) / 2);
    sensor->link.stranger = false;
    sensor->link.turn = response->turn;
    sensor->link.pace = response->pace < PACE_MAX ? response->pace : PACE_MAX;
    sphinx_sensor_fetch_heard(sensor, response->serial);
}

static void _take_upload_response(sphinx_sensor_t *sensor, uint64_t now,
                                  const sphinx_gateway_answer_t *response)
{
    if (response->verdict == VERDICT_CLOSED) {
        _repeat_upload(sensor, now);
        return;
    }
    sensor->current.taken = response->verdict == VERDICT_TAKEN;
    if (sensor->previous.mixes &&
        response->length == SPHINX_ROUND_REPLY_EXTRA + (size_t)sensor->previous.data_size) {
        memcpy(sensor->reply, response->data, response->length);
        sensor->collected = true;
    }
    _end_upload(sensor, now);
    sensor->fetch.misses = 0;
    sensor->fetch.credit = sensor->link.pace ? sensor->link.pace - 1 : 0;
}

static bool _fits(const sphinx_sensor_t *sensor, const sphinx_gateway_answer_t *answer)
{
    if (sensor->link.awaiting == TYPE_FETCH) {
        return answer->type == TYPE_BLOCK;
    }
    unsigned last = sensor->link.awaiting == TYPE_JOIN ? VERDICT_STRANGER : VERDICT_REFUSED;
    return answer->type == TYPE_RESPONSE && answer->verdict <= last && answer->time < LATEST_MS;
}

void sphinx_sensor_hear(sphinx_sensor_t *sensor, uint64_t now, const uint8_t *datagram,
                        size_t length, sphinx_output_t *out)
{
    sphinx_gateway_answer_t answer;

    /* An answer that comes late is no fault, and a line about it would keep the radio on. */
    if (!sensor->link.awaiting) {
        sphinx_drop(sensor->core, SPHINX_DROP_no_ticket, NULL);
        return;
    }
    if (!sphinx_answer_read(datagram, length, &answer) || !_fits(sensor, &answer)) {
        sphinx_drop(sensor->core, SPHINX_DROP_malformed, NULL);
        return;
    }
    if (!sphinx_answer_check(datagram, length, sensor->link.answer_key)) {
        sphinx_drop(sensor->core, SPHINX_DROP_bad_mac, NULL);
        return;
    }
    uint8_t asked = _close(sensor, now);
    if (asked == TYPE_JOIN && answer.verdict == VERDICT_STRANGER) {
        out->event.kind = sensor->link.stranger ? SPHINX_EVENT_NONE : SPHINX_EVENT_STRANGER;
        sensor->link.stranger = true;
        sphinx_sensor_stay_away(sensor, AWAY_AFTER_REFUSING);
        _put_off_join(sensor, now);
        return;
    }
    sensor->link.heard = now;
    sensor->link.silent = 0;
    if (asked == TYPE_FETCH) {
        /* checking it can take seconds, so that waits until the radio is off */
        memcpy(sensor->buffer, answer.data, answer.length);
        sensor->fetch.block.serial = answer.serial;
        sensor->fetch.block.size = answer.size;
        sensor->fetch.block.length = (uint8_t)answer.length;
        sensor->fetch.block.waits = true;
        return;
    }
    _take_header(sensor, now, &answer, out);
    if (asked == TYPE_UPLOAD) {
        _take_upload_response(sensor, now, &answer);
        return;
    }
    sensor->fetch.eager = true;
    sensor->fetch.due = now;
    sensor->fetch.misses = sensor->link.joins > 0;
    sensor->link.joins = 0;
    sensor->link.join_at = 0;
}
