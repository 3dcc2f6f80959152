/* SPDX-License-Identifier: LGPL-2.1-only */

/* One link with free routes: packets leave at a pace, and each is sent `link_tries` times at most.
 */

#include "internal.h"

/* The last quarter of the pool is for packets that are under way. If new ones could fill it, the
 * mixes would end up waiting for each other. */
static bool _admits(const sphinx_continuous_t *engine, const pki_endpoint_t *from)
{
    const sphinx_core_t *core = engine->core;

    if (!SPHINX_PLAYS(core, PKI_ROLE_MIX) || core->directory->params.cover_ms ||
        engine->cells_used < core->options.pool - core->options.pool / 4) {
        return true;
    }
    const pki_node_t *source = pki_by_endpoint(core->directory, from);
    return !source || (source->roles & (PKI_ROLE_MIX | PKI_ROLE_SERVER));
}

void sphinx_relay_packet(sphinx_continuous_t *engine, const pki_endpoint_t *from,
                         const uint8_t *packet, sphinx_output_t *out)
{
    const sphinx_drop_t verdict = _admits(engine, from) ? SPHINX_ACCEPTED : SPHINX_DROP_pool_full;
    sphinx_cell_t *cell;

    if (sphinx_link_take(engine, packet, verdict, &cell, out) &&
        engine->core->directory->params.link_tries > 1) {
        sphinx_link_give_receipt(from, packet + SPHINX_GAMMA, out);
    }
}

void sphinx_relay_receipted(sphinx_continuous_t *engine, const sphinx_cell_t *cell)
{
    if (IS_USED(MODULE_SPHINX_CLIENT) && cell->tries == 1) {
        sphinx_share_note(engine, true);
    }
}

bool sphinx_relay_is_backed_up(const sphinx_continuous_t *engine)
{
    const sphinx_cell_t *cell = sphinx_pool_first(engine, SPHINX_CELL_SENT);

    for (unsigned count = 1; cell && count < SPHINX_UNRECEIPTED_MAX; count++) {
        cell = sphinx_pool_after(engine, cell);
    }
    return cell;
}

/* It doubles, as a missing receipt often means a crowded channel, which resending crowds more. */
static uint32_t _receipt_wait(const pki_params_t *params, unsigned tries)
{
    uint32_t shortest = params->link_ms << (tries < 3 ? tries - 1 : 2);

    return shortest + sphinx_draw_jitter(shortest);
}

bool sphinx_relay_step(sphinx_continuous_t *engine, uint64_t now, sphinx_output_t *out)
{
    const pki_params_t *params = &engine->core->directory->params;

    if (sphinx_relay_deadline(engine) > now) {
        return false;
    }
    sphinx_cell_t *cell = sphinx_link_next(engine);
    const pki_node_t *next = pki_by_id(engine->core->directory, cell->next);

    if (!next) {
        sphinx_pool_drop(engine, cell, SPHINX_DROP_unknown_hop, out);
        return true;
    }
    if (cell->tries >= params->link_tries) {
        if (params->link_tries > 1) {
            sphinx_drop(engine->core, SPHINX_DROP_no_receipt, out);
        }
        sphinx_pool_release(engine, cell);
        return true;
    }
    if (IS_USED(MODULE_SPHINX_CLIENT) && cell->tries == 1) {
        sphinx_share_note(engine, false);
    }
    /* without receipts, the cell only outlives the output that points into it */
    const uint64_t again =
        params->link_tries > 1 ? now + _receipt_wait(params, cell->tries + 1) : 0;
    sphinx_link_transmit(engine, cell, next, again, out);
    engine->link_free_at = now + engine->core->options.pace_ms;
    return true;
}

uint64_t sphinx_relay_deadline(const sphinx_continuous_t *engine)
{
    const sphinx_cell_t *cell = sphinx_link_next(engine);

    if (cell && cell->tries >= engine->core->directory->params.link_tries) {
        return cell->at;
    }
    return sphinx_link_deadline(engine);
}
