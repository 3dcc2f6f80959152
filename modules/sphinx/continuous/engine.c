/* SPDX-License-Identifier: LGPL-2.1-only */

/* The engine's life, and the order of its work. */

#include <string.h>

#include "internal.h"

void sphinx_drop(sphinx_engine_t *engine, sphinx_drop_t reason, sphinx_output_t *out)
{
    engine->stats.dropped[reason]++;
    if (out && out->event.kind == SPHINX_EVENT_NONE) {
        out->event.kind = SPHINX_EVENT_DROPPED;
        out->event.reason = reason;
    }
}

void sphinx_trace(const sphinx_engine_t *engine, const sphinx_cell_t *cell, sphinx_output_t *out)
{
    if (engine->trace) {
        out->event.trace.out = (uint32_t)sphinx_get(cell->packet + SPHINX_GAMMA, 4);
        out->event.trace.next = cell->next;
    }
}

uint32_t sphinx_epoch_of(const sphinx_engine_t *engine, uint64_t unix_ms)
{
    if (unix_ms > INT64_MAX) {
        return 0; /* a step back from a time near 0, which a test bench may well be given */
    }
    return (uint32_t)(unix_ms / (1000 * engine->directory->params.epoch_s));
}

/* Senders bind their time minus the skew, so no honest packet from before the tags were lost has a
 * later epoch than that moment. When the clock is corrected forward, the moment moves with it. */
static uint32_t _first_epoch(const sphinx_engine_t *engine)
{
    uint32_t first = engine->replay.first_epoch;

    if (engine->lost_at == SPHINX_NEVER) {
        return first;
    }
    uint32_t after_loss = sphinx_epoch_of(engine, engine->lost_at + engine->clock.offset) + 1;
    return after_loss > first ? after_loss : first;
}

static void _advance_epoch(sphinx_engine_t *engine, uint64_t now)
{
    sphinx_replay_t *replay = &engine->replay;

    if (!engine->clock.known) {
        return;
    }
    sphinx_replay_advance(replay, sphinx_epoch_of(engine, sphinx_engine_time(engine, now)));
    if (engine->history_lost) {
        replay->first_epoch = replay->epoch + 1;
        engine->lost_at = now;
        engine->history_lost = false;
    }
    replay->first_epoch = _first_epoch(engine);
}

void sphinx_engine_init(sphinx_engine_t *engine, const sphinx_memory_t *memory)
{
    memset(engine, 0, sizeof(*engine));
    engine->memory = *memory;
    engine->lost_at = SPHINX_NEVER;
    engine->replay.tags = memory->tags;
    engine->replay.capacity = memory->tag_count / 2;
}

void sphinx_engine_start(sphinx_engine_t *engine, uint64_t now, const pki_directory_t *directory,
                         const pki_node_t *self, psa_key_id_t key)
{
    engine->directory = directory;
    engine->self = self;
    engine->key = key;
    engine->cover_due = 0;
    sphinx_format_init(&engine->format, directory);
    sphinx_clock_start(engine, now);
    _advance_epoch(engine, now);
}

void sphinx_engine_follow(sphinx_engine_t *engine, uint64_t now, const pki_node_t *self)
{
    const pki_directory_t *dir = engine->directory;

    engine->self = self;
    /* Gaps are uniform from 0.5 to 1.5 times the mean, so drawing again would show the reload on
     * the air. The next slot stays where it is, unless the new mean allows no gap that long. */
    if (engine->cover_due > now + 3 * (uint64_t)dir->params.cover_ms / 2) {
        engine->cover_due = 0;
    }
    sphinx_clock_stop(engine);
    sphinx_clock_start(engine, now);
    if (!SPHINX_BUILT_CLIENT) {
        return;
    }
    sphinx_create_abort(engine); /* its path may have lost a node */
    for (size_t i = 0; i < engine->memory.message_count; i++) {
        sphinx_message_t *message = &engine->memory.messages[i];
        const pki_node_t *recipient = pki_by_id(dir, message->recipient);
        if (message->recipient && !(recipient && (recipient->roles & PKI_ROLE_SERVER))) {
            message->tries = UINT8_MAX;
        }
    }
}

void sphinx_engine_forget(sphinx_engine_t *engine)
{
    const sphinx_memory_t *memory = &engine->memory;

    engine->directory = NULL;
    engine->replay = (sphinx_replay_t){ .tags = memory->tags, .capacity = memory->tag_count / 2 };
    engine->lost_at = SPHINX_NEVER;
    engine->id_next = 0;
    engine->ids_stored = 0;
    for (size_t i = 0; i < memory->answer_count; i++) {
        sphinx_wipe(&memory->answers[i], sizeof(memory->answers[i]));
    }
}

void sphinx_engine_stop(sphinx_engine_t *engine)
{
    if (SPHINX_BUILT_CLIENT) {
        sphinx_create_abort(engine);
        sphinx_ticket_expire(engine, SPHINX_NEVER);
    }
    for (size_t i = 0; i < engine->memory.cell_count; i++) {
        if (engine->memory.cells[i].state != SPHINX_CELL_FREE) {
            sphinx_pool_drop(engine, &engine->memory.cells[i], SPHINX_DROP_stopped, NULL);
        }
    }
    sphinx_clock_stop(engine);
    engine->self = NULL;
}

uint64_t sphinx_engine_wait(const sphinx_engine_t *engine, uint64_t now)
{
    const pki_params_t *params = &engine->directory->params;
    const sphinx_replay_t *replay = &engine->replay;
    uint64_t time = sphinx_engine_time(engine, now);

    if (!SPHINX_PLAYS(engine, PKI_ROLE_MIX | PKI_ROLE_SERVER) || !engine->clock.known) {
        return 0;
    }
    /* the epoch may be ahead of the time if it was restored after the clock had been set back */
    uint64_t first = _first_epoch(engine);
    first = replay->epoch > first ? replay->epoch - 1 : first;
    uint64_t until = (first * params->epoch_s + params->skew_s) * 1000;
    return until > time ? until - time : 0;
}

void sphinx_engine_input(sphinx_engine_t *engine, uint64_t now, const pki_endpoint_t *from,
                         const uint8_t *datagram, size_t length, sphinx_output_t *out)
{
    memset(out, 0, sizeof(*out));
    if (!engine->self) {
        sphinx_drop(engine, SPHINX_DROP_stopped, out);
    }
    else if (length == engine->format.size) {
        sphinx_link_packet(engine, from, datagram, out);
    }
    else if (length == SPHINX_RECEIPT_SIZE && datagram[0] == SPHINX_TYPE_RECEIPT) {
        sphinx_link_receipt(engine, datagram);
    }
    else if (length == SPHINX_TIME_SIZE && datagram[0] == SPHINX_TYPE_TIME_REQUEST) {
        sphinx_clock_request(engine, now, from, datagram, out);
    }
    else if (length == SPHINX_TIME_SIZE && datagram[0] == SPHINX_TYPE_TIME_ANSWER) {
        sphinx_clock_answer(engine, now, datagram, out);
    }
    else {
        sphinx_drop(engine, SPHINX_DROP_malformed, out);
    }
}

static bool _process_step(sphinx_engine_t *engine, uint64_t now, sphinx_output_t *out)
{
    sphinx_cell_t *cell = sphinx_pool_first(engine, SPHINX_CELL_RECEIVED);

    if (!cell) {
        return false;
    }
    if (engine->trace) {
        out->event.trace.in = (uint32_t)sphinx_get(cell->packet + SPHINX_GAMMA, 4);
    }
    if (SPHINX_PLAYS(engine, PKI_ROLE_CLIENT) && sphinx_client_take_reply(engine, now, cell, out)) {
        return true;
    }
    if (SPHINX_PLAYS(engine, PKI_ROLE_MIX | PKI_ROLE_SERVER)) {
        sphinx_hop_process(engine, now, cell, out);
    }
    else {
        sphinx_pool_drop(engine, cell, SPHINX_DROP_no_ticket, out);
    }
    return true;
}

void sphinx_engine_step(sphinx_engine_t *engine, uint64_t now, sphinx_output_t *out)
{
    memset(out, 0, sizeof(*out));
    if (SPHINX_BUILT_CLIENT && sphinx_client_discard_step(engine, now, out)) {
        return;
    }
    if (!engine->self) {
        return;
    }
    _advance_epoch(engine, now);
    sphinx_pool_start_delays(engine, now);

    /* creation comes last, so a node that is building a packet keeps forwarding */
    bool busy = sphinx_link_step(engine, now, out) ||
                (SPHINX_PLAYS(engine, PKI_ROLE_SERVER) && sphinx_server_step(engine, now)) ||
                sphinx_clock_step(engine, now, out) || _process_step(engine, now, out);
    if (!busy && SPHINX_PLAYS(engine, PKI_ROLE_CLIENT)) {
        sphinx_ticket_expire(engine, now);
        sphinx_create_step(engine, now, out);
    }
}

uint64_t sphinx_engine_deadline(const sphinx_engine_t *engine)
{
    uint64_t due = SPHINX_BUILT_CLIENT ? sphinx_client_discard_deadline(engine) : SPHINX_NEVER;

    if (!engine->self) {
        return due;
    }
    if ((engine->history_lost && engine->clock.known) ||
        sphinx_pool_first(engine, SPHINX_CELL_RECEIVED) ||
        sphinx_pool_first(engine, SPHINX_CELL_PROCESSED)) {
        return 0;
    }
    due = sphinx_earlier(due, sphinx_link_deadline(engine));
    due = sphinx_earlier(due, sphinx_clock_deadline(engine));
    if (SPHINX_PLAYS(engine, PKI_ROLE_SERVER)) {
        due = sphinx_earlier(due, sphinx_server_deadline(engine));
    }
    if (SPHINX_PLAYS(engine, PKI_ROLE_CLIENT)) {
        due = sphinx_earlier(due, sphinx_ticket_deadline(engine));
        due = sphinx_earlier(due, sphinx_create_deadline(engine));
    }
    return due;
}
