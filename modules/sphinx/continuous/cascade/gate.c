/* SPDX-License-Identifier: LGPL-2.1-only */

/* What a mix or a server passes on as a phase begins.
 *
 * A mix passes on all of a phase's packets or none. If one were missing, the side before the mix
 * would see whose it is, and the side behind it which. */

#include "internal.h"

/* A receiver's clock may be a little behind, and it takes nothing before its own phase begins. */
static uint32_t _guard_ms(const pki_params_t *params)
{
    return (uint32_t)sphinx_earlier(params->link_ms, params->phase_ms / 8);
}

/* Lets the processed packets leave from `due` on, in the order of their new gammas. Those look
 * random, and anyone who hears them could sort them, so the order says nothing about arrivals. */
static void _shuffle(sphinx_continuous_t *engine, uint64_t due)
{
    sphinx_cell_t *lowest;

    while ((lowest = sphinx_pool_first(engine, SPHINX_CELL_PROCESSED))) {
        for (sphinx_cell_t *cell = lowest; cell; cell = sphinx_pool_after(engine, cell)) {
            if (sphinx_get(cell->packet + SPHINX_GAMMA, 8) <
                sphinx_get(lowest->packet + SPHINX_GAMMA, 8)) {
                lowest = cell;
            }
        }
        sphinx_pool_move(engine, lowest, SPHINX_CELL_HELD, due);
    }
}

/* A client goes by its own replies. */
static void _count_through(sphinx_continuous_t *engine)
{
    if (!(engine->core->self->roles & PKI_ROLE_CLIENT)) {
        engine->cascade.through = sphinx_pool_first(engine, SPHINX_CELL_PROCESSED) != NULL;
    }
}

static void _pass_forward(sphinx_continuous_t *engine, unsigned place, uint64_t due)
{
    const pki_directory_t *dir = engine->core->directory;
    sphinx_gate_t *gate = &engine->cascade.gate;

    if (place == 0) {
        sphinx_groups_admit(engine);
    }
    else if (sphinx_pool_count(engine, SPHINX_CELL_PROCESSED) != gate->announced) {
        sphinx_pool_drop_all(engine, SPHINX_CELL_PROCESSED, SPHINX_DROP_incomplete);
    }
    const sphinx_cell_t *cell = sphinx_pool_first(engine, SPHINX_CELL_PROCESSED);
    for (; cell; cell = sphinx_pool_after(engine, cell)) {
        engine->owing[gate->passed++] = cell->next;
    }
    if (gate->passed > 0 && place + 1 < dir->params.max_mixes) {
        sphinx_note_write(engine, SPHINX_NOTE_COUNT, sphinx_mix_at(dir, place + 1)->id,
                          gate->passed, SPHINX_CELL_HELD, due);
    }
    _shuffle(engine, due);
}

/* One of the servers that owe the last mix replies, or 0. The more it owes, the likelier. */
static uint16_t _draw_silent(sphinx_continuous_t *engine)
{
    const sphinx_cell_t *cell = sphinx_pool_first(engine, SPHINX_CELL_PROCESSED);
    uint32_t owed = engine->cascade.gate.passed;

    for (; cell; cell = sphinx_pool_after(engine, cell)) {
        for (uint32_t i = 0; i < owed; i++) {
            if (engine->owing[i] == cell->from) {
                engine->owing[i] = engine->owing[--owed];
                break;
            }
        }
    }
    return owed > 0 ? engine->owing[sphinx_draw_jitter(owed)] : 0;
}

static void _pass_back(sphinx_continuous_t *engine, unsigned place, uint64_t due)
{
    const pki_directory_t *dir = engine->core->directory;
    sphinx_gate_t *gate = &engine->cascade.gate;

    if (sphinx_pool_count(engine, SPHINX_CELL_PROCESSED) == gate->passed) {
        _count_through(engine);
        _shuffle(engine, due);
        return;
    }
    if (place + 1 == dir->params.max_mixes && pki_count(dir, PKI_ROLE_SERVER) > 1) {
        gate->silent = _draw_silent(engine);
    }
    sphinx_pool_drop_all(engine, SPHINX_CELL_PROCESSED, SPHINX_DROP_incomplete);
    if (!gate->silent) {
        return;
    }
    sphinx_pause_add(&engine->cascade.named, engine->cascade.period, gate->silent);
    if (place == 0) {
        sphinx_groups_pause(engine, gate->silent);
    }
    else {
        sphinx_note_write(engine, SPHINX_NOTE_PAUSE, sphinx_mix_at(dir, place - 1)->id,
                          gate->silent, SPHINX_CELL_HELD, due);
    }
}

/* Every reply leaves in this phase, however soon or late the application has answered. */
static void _pass_replies(sphinx_continuous_t *engine)
{
    while (sphinx_server_step(engine, SPHINX_NEVER)) {
    }
    if (sphinx_own_place(engine) == SPHINX_NO_PLACE) {
        _count_through(engine);
    }
    _shuffle(engine, sphinx_phase_offset(engine, PKI_ROLE_SERVER, _guard_ms(sphinx_params(engine)),
                                         sphinx_pool_count(engine, SPHINX_CELL_PROCESSED)));
}

void sphinx_gate_open(sphinx_continuous_t *engine)
{
    const pki_params_t *params = sphinx_params(engine);
    const unsigned phase = engine->cascade.phase;
    const unsigned place = sphinx_own_place(engine);
    const bool mixes = IS_USED(MODULE_SPHINX_MIX) && place != SPHINX_NO_PLACE;
    const uint64_t due = sphinx_phase_due(engine, phase) + _guard_ms(params);

    if (mixes && phase == place + 1) {
        _pass_forward(engine, place, due);
    }
    else if (mixes && phase == sphinx_last_phase(params) - place) {
        _pass_back(engine, place, due);
        if (place == 0) {
            sphinx_groups_offer(engine, due);
        }
    }
    else if (SPHINX_PLAYS(engine->core, PKI_ROLE_SERVER) && phase == params->max_mixes + 1) {
        _pass_replies(engine);
    }
}
