/* SPDX-License-Identifier: LGPL-2.1-only */

/* A client's messages in a cascade.
 *
 * The members of a group hear their replies at different times. So which messages a client accepts,
 * and when it drops them, depends on no reply: only on the periods and on the messages themselves.
 */

#include "internal.h"

/* Drops the messages that were accepted before this Unix millisecond, and ends all pauses. */
static void _forget_before(sphinx_continuous_t *engine, uint64_t time)
{
    for (size_t i = 0; i < engine->core->options.messages; i++) {
        sphinx_message_t *message = &engine->messages[i];
        if (message->recipient && message->cascade.accepted < time) {
            message->expires = 0;
        }
    }
    engine->cascade.sender.pauses = (sphinx_pauses_t){ 0 };
}

void sphinx_sender_start(sphinx_continuous_t *engine, uint64_t time)
{
    sphinx_build_abort(engine);
    sphinx_reply_keys_expire(engine, SPHINX_NEVER);
    _forget_before(engine, UINT64_MAX);
    engine->cascade.last_passed = 0;
    engine->cascade.sender = (sphinx_sender_t){
        .mark = sphinx_period_mark_fresh(time),
        .period = engine->cascade.period,
        .serial = engine->cascade.sender.serial,
    };
}

/* The next message pushes out the one that was accepted SPHINX_BACKLOG before it. */
static void _push_out(sphinx_continuous_t *engine)
{
    for (size_t i = 0; i < engine->core->options.messages; i++) {
        sphinx_message_t *message = &engine->messages[i];
        if (message->expires != 0 &&
            engine->cascade.sender.serial - message->cascade.serial >= SPHINX_BACKLOG) {
            sphinx_client_evict(engine, message);
            return;
        }
    }
}

int sphinx_sender_take_message(sphinx_continuous_t *engine, uint64_t now,
                               const sphinx_request_t *request, sphinx_id_t *id)
{
    const pki_params_t *params = sphinx_params(engine);
    sphinx_sender_t *sender = &engine->cascade.sender;
    const uint64_t first = sphinx_phase_start(params, sender->period, 0);
    const uint64_t last = sphinx_phase_start(params, sender->period + 1, 0) - 1;
    const uint64_t time = sphinx_lockstep_time(engine, now);

    /* A limit for each period would show a restart, as that member would count anew and its peers
     * would not. So there is only one on the results that have to wait for a step. */
    if (engine->burst == SPHINX_BACKLOG || engine->evictions == SPHINX_BACKLOG) {
        return SPHINX_ERR_IN_FLIGHT;
    }
    _push_out(engine);
    sphinx_message_t *message = sphinx_client_room(engine);
    int res = message ? sphinx_client_accept(engine, message, request, id) : SPHINX_ERR_IN_FLIGHT;
    if (res == 0) {
        /* What is sent from a tick counts as of the moment before it, on every member alike. */
        message->cascade.accepted = time < first ? first : sphinx_earlier(time, last);
        message->cascade.serial = sender->serial++;
        engine->burst++;
    }
    return res;
}

/* false if the client has heard of that period before, or has restarted since */
static bool _settle(sphinx_continuous_t *engine, uint32_t period)
{
    sphinx_sender_t *sender = &engine->cascade.sender;
    const uint64_t done = sphinx_period_mark_done(sphinx_params(engine), period);

    if (done <= sender->mark) {
        return false;
    }
    sender->mark = done;
    return true;
}

void sphinx_sender_take_reply(sphinx_continuous_t *engine, uint64_t now, sphinx_cell_t *cell,
                              sphinx_output_t *out)
{
    sphinx_reply_keys_entry_t *entry = sphinx_reply_keys_find(engine, cell);

    if (!entry) {
        sphinx_pool_drop(engine, cell, SPHINX_DROP_stray_reply, out);
        return;
    }
    /* The mark goes on the air. If it depended on the payload, a server could spoil one reply and
     * see whose mark stays behind. */
    _settle(engine, entry->epoch);
    if (entry->epoch == engine->cascade.period) {
        sphinx_sender_t *sender = &engine->cascade.sender;

        sender->has_news = sender->held_back || engine->cascade.last_passed == 0;
        sender->held_back = false;
        engine->cascade.through = true;
        engine->cascade.last_passed = engine->cascade.period * engine->cascade.period_s;
    }
    sphinx_client_take_reply(engine, now, cell, entry, out);
}

void sphinx_sender_take_note(sphinx_continuous_t *engine, const sphinx_note_t *note)
{
    sphinx_sender_t *sender = &engine->cascade.sender;

    if (note->kind == SPHINX_NOTE_FRESH) {
        /* A start since its upload must show in the next one. */
        if (note->value > sender->mark) {
            _forget_before(engine, sphinx_period_mark_time(note->value));
            sender->mark = note->value;
        }
        /* every group begins with one of these, which is no cause for alarm */
        sender->expects_reply &= engine->cascade.last_passed != 0;
    }
    else if (_settle(engine, note->period)) {
        sphinx_pause_add(&sender->pauses, note->period, (unsigned)note->value);
    }
}

/* A message may be sent in the `tries` periods after the one that has accepted it. */
static bool _has_expired(const sphinx_continuous_t *engine, const sphinx_message_t *message)
{
    const uint32_t accepted = sphinx_epoch_of(engine->core, message->cascade.accepted);

    return accepted + sphinx_params(engine)->tries < engine->cascade.period;
}

void sphinx_sender_open_period(sphinx_continuous_t *engine)
{
    sphinx_sender_t *sender = &engine->cascade.sender;

    sender->duty = SPHINX_DUTY_TICK;
    if (sender->expects_reply && !engine->cascade.through && !sender->held_back) {
        sender->held_back = sender->has_news = true;
    }
    for (size_t i = 0; i < engine->core->options.messages; i++) {
        sphinx_message_t *message = &engine->messages[i];
        if (_has_expired(engine, message) || !sphinx_client_can_carry(engine, message)) {
            message->expires = 0;
        }
    }
}

bool sphinx_sender_duty_step(sphinx_continuous_t *engine, sphinx_output_t *out)
{
    sphinx_sender_t *sender = &engine->cascade.sender;

    if (sender->has_news) {
        sender->has_news = false;
        out->event.kind = sender->held_back ? SPHINX_EVENT_HELD_BACK : SPHINX_EVENT_THROUGH;
    }
    else if (sender->duty == SPHINX_DUTY_TICK) {
        sender->duty = SPHINX_DUTY_BUILD;
        out->event.kind = SPHINX_EVENT_TICK;
        out->event.round = engine->cascade.period * engine->cascade.period_s;
    }
    else if (sender->duty == SPHINX_DUTY_BUILD) {
        sender->duty = SPHINX_DUTY_NONE;
        sender->period = engine->cascade.period;
        sender->expects_reply = true;
        /* If it refuses messages and its peers do not, it must hold them back. */
        sender->has_expired = pki_is_expired(
            engine->core->directory, (uint64_t)engine->cascade.period * engine->cascade.period_s);
        if (!sender->has_expired) {
            sphinx_upload_begin(engine, out);
        }
    }
    else {
        return false;
    }
    return true;
}
