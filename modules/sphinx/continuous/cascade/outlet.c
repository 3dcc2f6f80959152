/* SPDX-License-Identifier: LGPL-2.1-only */

/* Sending a phase's packets: one at a time, each until its receipt comes or the phase ends.
 *
 * One packet that is given up fails the whole period, so no number of tries would do. Those without
 * a receipt go round, and a dead neighbour holds up no other. */

#include "internal.h"

/* The wait grows only after many tries, when the neighbour is more likely gone than unlucky. */
static uint32_t _receipt_wait(const pki_params_t *params, unsigned tries)
{
    return params->link_ms << sphinx_earlier(tries / SPHINX_PATIENT_TRIES, SPHINX_DOUBLINGS_MAX);
}

/* How long the next packet waits if no receipt comes. Where a phase is too short for the usual gap,
 * among Linux nodes, more packets are under way at once. */
static uint32_t _gap_ms(const sphinx_continuous_t *engine)
{
    const pki_params_t *params = sphinx_params(engine);
    const size_t packets = 1 + pki_count(engine->core->directory, PKI_ROLE_CLIENT);

    return (uint32_t)sphinx_earlier(params->link_ms / 2,
                                    params->phase_ms / (SPHINX_TRIES_A_PACKET * packets));
}

/* A radio returns once the last frame has gone, which takes long on a bad link. The waits begin
 * only then, or a sender would run into its own receipts. */
static void _start_waiting(sphinx_continuous_t *engine, uint64_t now)
{
    sphinx_cell_t *cell = engine->cascade.leaving;
    const uint32_t gap_ms = _gap_ms(engine);
    /* the jitter parts two senders that have collided */
    const uint64_t from = now + sphinx_draw_jitter(gap_ms / 4 + 1);

    sphinx_pool_move(engine, cell, SPHINX_CELL_SENT,
                     from + _receipt_wait(sphinx_params(engine), cell->tries));
    engine->link_free_at = from + gap_ms;
}

void sphinx_outlet_receipted(sphinx_continuous_t *engine, const sphinx_cell_t *cell)
{
    (void)cell;
    engine->link_free_at = 0;
    engine->cascade.heard = true;
    if (IS_USED(MODULE_SPHINX_CLIENT) && engine->cascade.phase == 0) {
        sphinx_upload_taken(engine);
    }
}

bool sphinx_outlet_step(sphinx_continuous_t *engine, uint64_t now, sphinx_output_t *out)
{
    if (engine->cascade.leaving) {
        /* its receipt, or the end of the phase, may have come first */
        if (engine->cascade.leaving->state == SPHINX_CELL_SENT) {
            _start_waiting(engine, now);
        }
        engine->cascade.leaving = NULL;
    }
    if (sphinx_link_deadline(engine) > now) {
        return false;
    }
    sphinx_cell_t *cell = sphinx_link_next(engine);
    const pki_node_t *next = pki_by_id(engine->core->directory, cell->next);

    if (!next) {
        sphinx_pool_drop(engine, cell, SPHINX_DROP_unknown_hop, out);
        return true;
    }
    if (next == engine->core->self) {
        sphinx_outlet_receipted(engine, cell);
        sphinx_intake_own(engine, cell);
        return true;
    }
    sphinx_link_transmit(engine, cell, next, now, out);
    engine->cascade.leaving = cell;
    if (cell->is_note) {
        out->datagram = sphinx_note_of(cell);
        out->length = SPHINX_NOTE_SIZE;
    }
    else if (engine->cascade.phase == 0) {
        out->length += SPHINX_PERIOD_MARK_SIZE;
    }
    return true;
}

void sphinx_outlet_close(sphinx_continuous_t *engine)
{
    const bool to_clients = engine->cascade.phase == sphinx_last_phase(sphinx_params(engine));

    for (sphinx_cell_t *cell; (cell = sphinx_link_next(engine));) {
        if (!(IS_USED(MODULE_SPHINX_MIX) && to_clients && sphinx_groups_keep(engine, cell))) {
            sphinx_pool_drop(engine, cell, SPHINX_DROP_no_receipt, NULL);
        }
    }
    engine->link_free_at = 0;
}
