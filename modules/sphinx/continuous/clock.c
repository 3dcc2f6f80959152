/* SPDX-License-Identifier: LGPL-2.1-only */

/* The exchange that gets the time from a clock.
 *
 * request  | 0x02 | asker's id (2) | nonce (16) | zeros (22) |
 * answer   | 0x03 | nonce (16) | Unix milliseconds (8) | MAC (16) | */

#include <string.h>

#include "internal.h"

#define REQUEST_ID    1
#define REQUEST_NONCE 3
#define ANSWER_NONCE  1
#define ANSWER_TIME   (ANSWER_NONCE + SPHINX_NONCE_SIZE)
#define ANSWER_MAC    (ANSWER_TIME + 8)

static uint32_t _longest_exchange_ms(const sphinx_continuous_t *engine)
{
    return engine->core->directory->params.skew_s * 1000 / 4;
}

static int _pair_key(const sphinx_continuous_t *engine, const pki_node_t *other, uint8_t *key)
{
    int res = sphinx_agree(engine->format.suite, engine->core->key, other->public_key, key);

    return res ? res : sphinx_derive(&engine->format, SPHINX_PURPOSE_CLOCK, key);
}

static int _mac(const uint8_t *key, unsigned asker, unsigned clock, const uint8_t *answer,
                uint8_t mac[SPHINX_KEY_SIZE])
{
    uint8_t input[5 + ANSWER_MAC - ANSWER_NONCE] = { SPHINX_TYPE_TIME_ANSWER };

    sphinx_put(&input[1], asker, 2);
    sphinx_put(&input[3], clock, 2);
    memcpy(&input[5], &answer[ANSWER_NONCE], ANSWER_MAC - ANSWER_NONCE);
    return sphinx_hmac(key, SPHINX_KEY_SIZE, input, sizeof(input), mac);
}

static void _send(sphinx_output_t *out, uint8_t type, const pki_endpoint_t *to)
{
    out->control[0] = type;
    out->datagram = out->control;
    out->length = SPHINX_TIME_SIZE;
    out->to = *to;
}

/* Clocks do not ask each other, so no error can go round in a circle. But the nodes of a cascade
 * must agree to a fraction of a phase, whatever their hosts' clocks say. There the other clocks
 * follow the first, and that one asks only while it has no time at all. */
static bool _asks(const sphinx_core_t *core)
{
    const pki_node_t *first = pki_first(core->directory, PKI_ROLE_CLOCK);

    if (pki_is_cascade(core->directory)) {
        return first && (first != core->self || !core->has_time);
    }
    return first && core->options.ask_clocks && !(core->self->roles & PKI_ROLE_CLOCK);
}

static const pki_node_t *_draw_teller(const sphinx_continuous_t *engine)
{
    const sphinx_core_t *core = engine->core;
    const sphinx_clock_t *clock = &engine->clock;

    if (!(core->self->roles & PKI_ROLE_CLOCK)) {
        const bool second_opinion =
            !clock->ask.clock && pki_count(core->directory, PKI_ROLE_CLOCK) > 1;
        return sphinx_draw_node(engine, PKI_ROLE_CLOCK, second_opinion ? clock->ask.doubted : 0);
    }
    if (core->has_time) {
        return pki_first(core->directory, PKI_ROLE_CLOCK);
    }
    return sphinx_draw_node(engine, PKI_ROLE_CLOCK | PKI_ROLE_MIX, core->self->id);
}

/* The mixes of a cascade give a clock that has restarted its time back. */
static bool _tells(const sphinx_core_t *core, const pki_node_t *asker)
{
    return SPHINX_PLAYS(core, PKI_ROLE_CLOCK) ||
           (SPHINX_PLAYS(core, PKI_ROLE_MIX) && pki_is_cascade(core->directory) && asker &&
            (asker->roles & PKI_ROLE_CLOCK));
}

static bool _is_first_clock(const sphinx_core_t *core)
{
    return SPHINX_PLAYS(core, PKI_ROLE_CLOCK) && pki_is_cascade(core->directory) &&
           core->self == pki_first(core->directory, PKI_ROLE_CLOCK);
}

void sphinx_clock_import(sphinx_continuous_t *engine, const sphinx_fact_t *fact)
{
    if (fact->kind == SPHINX_FACT_TIME) {
        engine->clock.tell.stored = (uint32_t)sphinx_get(fact->value, 4);
    }
}

void sphinx_clock_export(const sphinx_continuous_t *engine)
{
    sphinx_fact_t fact = { .kind = SPHINX_FACT_TIME };

    if (engine->clock.tell.stored) {
        sphinx_put(fact.value, engine->clock.tell.stored, 4);
        sphinx_remember(engine->core, &fact);
    }
}

/* After a power cut no node may have the time. A board that is the first clock then goes on from
 * one that it has stored. That is ahead of any that it has told, so no old packet becomes valid. */
static void _store_time(sphinx_continuous_t *engine, uint64_t now)
{
    const uint64_t time_s = sphinx_time(engine->core, now) / 1000;
    const uint64_t ahead_s = engine->clock.tell.stored - time_s;

    if (ahead_s < SPHINX_TIME_STORED_S / 2 || ahead_s > SPHINX_TIME_STORED_S) {
        engine->clock.tell.stored = (uint32_t)(time_s + SPHINX_TIME_STORED_S);
        sphinx_clock_export(engine);
    }
}

void sphinx_clock_start(sphinx_continuous_t *engine, uint64_t now)
{
    engine->clock.ask.offset = engine->core->time_offset;
    engine->clock.ask.due =
        _asks(engine->core) ? now + sphinx_draw_jitter(SPHINX_TIME_FIRST_MS) : SPHINX_NEVER;
}

void sphinx_clock_stop(sphinx_continuous_t *engine)
{
    sphinx_wipe(&engine->clock.ask, sizeof(engine->clock.ask));
    engine->clock.tell.asker = 0;
}

/* All nodes change over at one moment, so those that are content do not ask then. */
void sphinx_clock_follow(sphinx_continuous_t *engine, uint64_t now)
{
    const sphinx_clock_t *clock = &engine->clock;

    engine->clock.tell.asker = 0;
    if (clock->ask.clock || clock->ask.due == SPHINX_NEVER || !_asks(engine->core)) {
        sphinx_clock_stop(engine);
        sphinx_clock_start(engine, now);
    }
}

void sphinx_clock_check(sphinx_continuous_t *engine, uint64_t now, uint32_t within_ms)
{
    sphinx_clock_t *clock = &engine->clock;

    if (clock->ask.due != SPHINX_NEVER && clock->ask.due > now + within_ms) {
        clock->ask.due = now + sphinx_draw_jitter(within_ms);
    }
}

static void _ask(sphinx_continuous_t *engine, uint64_t now, sphinx_output_t *out)
{
    sphinx_clock_t *clock = &engine->clock;
    sphinx_core_t *core = engine->core;

    clock->ask.unanswered = clock->ask.clock ? clock->ask.unanswered + 1 : 0;
    if (clock->ask.unanswered >= SPHINX_TIME_RESUME_AFTER && !core->has_time &&
        _is_first_clock(core) && clock->tell.stored) {
        sphinx_adjust_time(core, now, 1000 * (uint64_t)clock->tell.stored);
        out->event.kind = SPHINX_EVENT_TIME;
    }
    if (!_asks(core)) {
        sphinx_wipe(&clock->ask, sizeof(clock->ask));
        clock->ask.due = SPHINX_NEVER;
        return;
    }
    if (clock->ask.unanswered > 0 && clock->ask.unanswered % SPHINX_TIME_PROBE_AFTER == 0) {
        sphinx_refresh_probe(engine);
    }
    const pki_node_t *node = _draw_teller(engine);
    clock->ask.clock = 0;
    clock->ask.offset = engine->core->time_offset;
    clock->ask.due = now + _longest_exchange_ms(engine) + sphinx_draw_jitter(SPHINX_TIME_RETRY_MS);
    if (engine->core->has_time && !clock->ask.doubted) {
        clock->ask.due += 4 * _longest_exchange_ms(engine); /* there is no hurry */
    }
    if (!node || sphinx_random(clock->ask.nonce, SPHINX_NONCE_SIZE) ||
        _pair_key(engine, node, clock->ask.key)) {
        sphinx_wipe(clock->ask.key, SPHINX_KEY_SIZE);
        sphinx_drop(engine->core, SPHINX_DROP_crypto, out);
        return;
    }
    clock->ask.clock = node->id;
    clock->ask.sent = now;
    sphinx_put(&out->control[REQUEST_ID], engine->core->self->id, 2);
    memcpy(&out->control[REQUEST_NONCE], clock->ask.nonce, SPHINX_NONCE_SIZE);
    _send(out, SPHINX_TYPE_TIME_REQUEST, &node->endpoint);
}

static bool _is_near(const sphinx_continuous_t *engine, uint64_t offset, uint64_t other)
{
    uint64_t skew_ms = 1000 * (uint64_t)engine->core->directory->params.skew_s;

    return offset - other + skew_ms <= 2 * skew_ms;
}

/* A step above the skew takes two answers in a row that agree, so that one wrong clock among
 * several does not throw every node that asks it. */
static bool _believes(sphinx_continuous_t *engine, uint64_t now, uint16_t teller, uint64_t offset)
{
    sphinx_clock_t *clock = &engine->clock;
    const bool believed =
        !engine->core->has_time || _is_near(engine, offset, engine->core->time_offset) ||
        (clock->ask.doubted && _is_near(engine, offset, clock->ask.doubted_offset));

    if (!believed && !clock->ask.doubted) {
        clock->ask.due = now + SPHINX_TIME_GAP_MS + sphinx_draw_jitter(SPHINX_TIME_FIRST_MS);
    }
    clock->ask.doubted = believed ? 0 : teller;
    clock->ask.doubted_offset = offset;
    return believed;
}

void sphinx_clock_answer(sphinx_continuous_t *engine, uint64_t now, const uint8_t *answer,
                         sphinx_output_t *out)
{
    sphinx_clock_t *clock = &engine->clock;
    uint32_t skew_s = engine->core->directory->params.skew_s;
    uint8_t mac[SPHINX_KEY_SIZE];

    /* a forgery leaves the request open for the real answer */
    bool good = clock->ask.clock &&
                memcmp(&answer[ANSWER_NONCE], clock->ask.nonce, SPHINX_NONCE_SIZE) == 0 &&
                _mac(clock->ask.key, engine->core->self->id, clock->ask.clock, answer, mac) == 0 &&
                sphinx_equal(mac, &answer[ANSWER_MAC], SPHINX_MAC_SIZE);
    sphinx_wipe(mac, sizeof(mac));
    if (!good) {
        sphinx_drop(engine->core, SPHINX_DROP_bad_time, out);
        return;
    }
    const uint16_t teller = clock->ask.clock;
    clock->ask.clock = 0;
    sphinx_wipe(clock->ask.key, SPHINX_KEY_SIZE);
    engine->refresh.stranger = false;

    uint64_t round_trip = now - clock->ask.sent;
    uint64_t time = sphinx_get(&answer[ANSWER_TIME], 8) + round_trip / 2;
    bool first = !engine->core->has_time;
    if (round_trip > _longest_exchange_ms(engine)) {
        sphinx_drop(engine->core, SPHINX_DROP_slow_time, out);
    }
    else if (!_believes(engine, now, teller, time - now) ||
             !sphinx_adjust_time(engine->core, now, time)) {
        sphinx_drop(engine->core, SPHINX_DROP_time_step, out);
    }
    else {
        uint32_t gap = SPHINX_TIME_RESYNC_SKEWS * 1000 * skew_s;
        clock->ask.due = now + gap / 2 + sphinx_draw_jitter(gap / 2);
        clock->ask.offset = engine->core->time_offset;
        engine->core->stats.times_learnt++;
        out->event.kind = first ? SPHINX_EVENT_TIME : SPHINX_EVENT_NONE;
    }
}

void sphinx_clock_request(sphinx_continuous_t *engine, uint64_t now, const pki_endpoint_t *from,
                          const uint8_t *request, sphinx_output_t *out)
{
    sphinx_clock_t *clock = &engine->clock;
    uint16_t asker = (uint16_t)sphinx_get(&request[REQUEST_ID], 2);
    const pki_node_t *node = pki_by_id(engine->core->directory, asker);

    if (!_tells(engine->core, node)) {
        sphinx_drop(engine->core, SPHINX_DROP_wrong_role, out);
    }
    else if (!engine->core->has_time) {
        sphinx_drop(engine->core, SPHINX_DROP_no_time, out);
    }
    else if (asker == engine->core->self->id || !node) {
        sphinx_drop(engine->core, SPHINX_DROP_unknown_asker, out);
    }
    else if (clock->tell.asker || now < clock->tell.free_at) {
        sphinx_drop(engine->core, SPHINX_DROP_clock_busy, out);
    }
    else {
        clock->tell.free_at = now + SPHINX_TIME_GAP_MS;
        clock->tell.from = *from;
        clock->tell.asker = asker;
        memcpy(clock->tell.nonce, &request[REQUEST_NONCE], SPHINX_NONCE_SIZE);
    }
}

static void _tell(sphinx_continuous_t *engine, uint64_t now, sphinx_output_t *out)
{
    sphinx_clock_t *clock = &engine->clock;
    const pki_node_t *asker = pki_by_id(engine->core->directory, clock->tell.asker);
    uint8_t key[SPHINX_KEY_SIZE];
    uint8_t mac[SPHINX_KEY_SIZE];

    clock->tell.asker = 0;
    memcpy(&out->control[ANSWER_NONCE], clock->tell.nonce, SPHINX_NONCE_SIZE);
    sphinx_put(&out->control[ANSWER_TIME], sphinx_time(engine->core, now), 8);
    if (_pair_key(engine, asker, key) ||
        _mac(key, asker->id, engine->core->self->id, out->control, mac)) {
        sphinx_drop(engine->core, SPHINX_DROP_crypto, out);
    }
    else {
        memcpy(&out->control[ANSWER_MAC], mac, SPHINX_MAC_SIZE);
        _send(out, SPHINX_TYPE_TIME_ANSWER, &clock->tell.from);
        engine->core->stats.times_told++;
    }
    sphinx_wipe(key, sizeof(key));
    sphinx_wipe(mac, sizeof(mac));
}

bool sphinx_clock_step(sphinx_continuous_t *engine, uint64_t now, sphinx_output_t *out)
{
    if (engine->core->has_time && engine->core->options.ask_clocks &&
        _is_first_clock(engine->core)) {
        _store_time(engine, now);
    }
    if (SPHINX_PLAYS(engine->core, PKI_ROLE_CLOCK | PKI_ROLE_MIX) && engine->clock.tell.asker) {
        _tell(engine, now, out);
        return true;
    }
    if (sphinx_clock_deadline(engine) <= now) {
        _ask(engine, now, out);
        return true;
    }
    return false;
}

uint64_t sphinx_clock_deadline(const sphinx_continuous_t *engine)
{
    const sphinx_clock_t *clock = &engine->clock;
    /* a time that was set by hand is checked at once */
    const bool moved = clock->ask.due != SPHINX_NEVER &&
                       !_is_near(engine, engine->core->time_offset, clock->ask.offset);

    return clock->tell.asker || moved ? 0 : clock->ask.due;
}
