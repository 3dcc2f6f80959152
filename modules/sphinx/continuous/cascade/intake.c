/* SPDX-License-Identifier: LGPL-2.1-only */

/* What a node of a cascade takes in: in each phase, only what that phase's senders have for it. */

#include <string.h>

#include "internal.h"

/* A datagram that is early or late gets no receipt, so clocks that differ cost only time. */
static bool _is_expected(const sphinx_continuous_t *engine, uint64_t now, const pki_node_t *source)
{
    const pki_directory_t *dir = engine->core->directory;
    const sphinx_lockstep_t *cascade = &engine->cascade;

    return cascade->begun && source && now < sphinx_phase_due(engine, cascade->phase + 1U) &&
           sphinx_sends_in(dir, source, cascade->phase) &&
           sphinx_sends_in(dir, engine->core->self, cascade->phase + 1U);
}

static bool _take_note(sphinx_continuous_t *engine, const uint8_t *datagram)
{
    const pki_params_t *params = sphinx_params(engine);
    const sphinx_note_t note = sphinx_note_read(datagram);
    sphinx_lockstep_t *cascade = &engine->cascade;
    const bool is_current = note.period == cascade->period;
    const bool is_pause = note.kind == SPHINX_NOTE_PAUSE && note.value <= PKI_ID_MAX;
    /* A mark never falls, so one from the future would stop the group until then. */
    const bool is_fresh =
        note.kind == SPHINX_NOTE_FRESH && is_current &&
        note.value <= sphinx_period_mark_fresh(sphinx_phase_start(params, cascade->period, 0));

    if (note.to != engine->core->self->id || note.period > cascade->period) {
        return false;
    }
    if (IS_USED(MODULE_SPHINX_CLIENT) && cascade->phase == sphinx_last_phase(params)) {
        if (!is_pause && !is_fresh) {
            return false;
        }
        sphinx_sender_take_note(engine, &note);
    }
    else if (is_pause && is_current && cascade->phase > params->max_mixes + 1) {
        cascade->gate.silent = (uint16_t)note.value;
    }
    else if (note.kind == SPHINX_NOTE_COUNT && is_current && note.value <= PKI_ID_MAX &&
             cascade->phase > 0 && cascade->phase < params->max_mixes) {
        cascade->gate.announced = (uint16_t)note.value;
    }
    else {
        return false;
    }
    return true;
}

static sphinx_drop_t _judge(sphinx_continuous_t *engine, unsigned source, const uint8_t *datagram,
                            size_t length)
{
    const bool is_upload = length > engine->format.size;

    if (is_upload != (engine->cascade.phase == 0)) {
        return SPHINX_DROP_wrong_phase;
    }
    if (IS_USED(MODULE_SPHINX_MIX) && is_upload) {
        return sphinx_groups_judge_upload(engine, source,
                                          sphinx_upload_mark_read(engine, datagram));
    }
    return SPHINX_ACCEPTED;
}

bool sphinx_intake_input(sphinx_continuous_t *engine, uint64_t now, const pki_endpoint_t *from,
                         const uint8_t *datagram, size_t length, sphinx_output_t *out)
{
    const size_t size = engine->format.size;
    const bool is_note = length == SPHINX_NOTE_SIZE && datagram[0] == SPHINX_TYPE_NOTE;

    if (!is_note && length != size && length != size + SPHINX_PERIOD_MARK_SIZE) {
        return false;
    }
    const pki_node_t *source = from->port ? pki_by_endpoint(engine->core->directory, from) : NULL;
    const bool expected = _is_expected(engine, now, source);
    const sphinx_drop_t refusal = source ? SPHINX_DROP_wrong_phase : SPHINX_DROP_not_member;
    sphinx_cell_t *cell;

    engine->cascade.heard |= expected;
    if (is_note && expected && _take_note(engine, datagram)) {
        sphinx_link_give_receipt(from, &datagram[1], out);
    }
    else if (is_note) {
        sphinx_drop(engine->core, refusal, out);
    }
    else if (sphinx_link_take(engine, datagram,
                              expected ? _judge(engine, source->id, datagram, length) : refusal,
                              &cell, out)) {
        sphinx_link_give_receipt(from, datagram + SPHINX_GAMMA, out);
        if (cell && source) {
            memcpy(cell->packet + size, datagram + size, length - size);
            cell->from = source->id;
        }
    }
    return true;
}

void sphinx_intake_own(sphinx_continuous_t *engine, sphinx_cell_t *cell)
{
    const size_t length =
        engine->format.size + (engine->cascade.phase == 0 ? SPHINX_PERIOD_MARK_SIZE : 0);

    if (cell->is_note) {
        _take_note(engine, sphinx_note_of(cell));
        sphinx_pool_release(engine, cell);
        return;
    }
    const sphinx_drop_t verdict = _judge(engine, cell->next, cell->packet, length);
    if (verdict != SPHINX_ACCEPTED) {
        sphinx_pool_drop(engine, cell, verdict, NULL);
        return;
    }
    cell->from = cell->next;
    cell->tries = 0;
    sphinx_pool_move(engine, cell, SPHINX_CELL_RECEIVED, 0);
}

/* A packet follows the cascade, whatever its sender has written into it. */
static bool _permits(const sphinx_continuous_t *engine, const pki_node_t *next, bool deliver)
{
    const unsigned phase = engine->cascade.phase;

    return deliver == (phase == sphinx_params(engine)->max_mixes) &&
           sphinx_sends_in(engine->core->directory, next, phase + 2);
}

bool sphinx_intake_step(sphinx_continuous_t *engine, uint64_t now, sphinx_output_t *out)
{
    sphinx_cell_t *cell = sphinx_pool_next_received(engine, out);

    if (!cell) {
        return false;
    }
    if (engine->cascade.phase != sphinx_last_phase(sphinx_params(engine)) &&
        SPHINX_PLAYS(engine->core, PKI_ROLE_MIX | PKI_ROLE_SERVER)) {
        sphinx_hop_process(engine, now, cell, _permits, out);
    }
    else if (SPHINX_PLAYS(engine->core, PKI_ROLE_CLIENT)) {
        sphinx_sender_take_reply(engine, now, cell, out);
    }
    else {
        sphinx_pool_drop(engine, cell, SPHINX_DROP_wrong_role, out);
    }
    return true;
}
