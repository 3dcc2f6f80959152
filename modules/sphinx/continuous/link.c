/* SPDX-License-Identifier: LGPL-2.1-only */

/* One hop: taking packets in, sending them at a pace, and repairing losses with receipts.
 *
 * receipt  | 0x01 | the packet's gamma (16) | */

#include <string.h>

#include "internal.h"

#define UNRECEIPTED_MAX 32

/* FNV-1a of the whole packet, so that a damaged copy does not hide the good one; never 0. It only
 * saves work: replay protection does not rest on it. */
static uint32_t _fingerprint(const uint8_t *packet, size_t size)
{
    uint32_t hash = 2166136261U;

    for (size_t i = 0; i < size; i++) {
        hash = (hash ^ packet[i]) * 16777619U;
    }
    return hash ? hash : 1;
}

static bool _is_recent(const sphinx_continuous_t *engine, uint32_t fingerprint)
{
    for (size_t i = 0; i < engine->core->options.recent; i++) {
        if (engine->recent[i] == fingerprint) {
            return true;
        }
    }
    return false;
}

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

void sphinx_link_packet(sphinx_continuous_t *engine, const pki_endpoint_t *from,
                        const uint8_t *packet, sphinx_output_t *out)
{
    uint32_t fingerprint = _fingerprint(packet, engine->format.size);

    if (!engine->core->has_time) {
        sphinx_drop(engine->core, SPHINX_DROP_no_time, out);
        return;
    }
    if (_is_recent(engine, fingerprint)) {
        engine->core->stats.repeats++;
    }
    else {
        sphinx_cell_t *cell =
            _admits(engine, from) ? sphinx_pool_take(engine, SPHINX_CELL_RECEIVED) : NULL;
        if (!cell) {
            /* without a receipt, the previous hop keeps the packet */
            sphinx_drop(engine->core, SPHINX_DROP_pool_full, out);
            return;
        }
        memcpy(cell->packet, packet, engine->format.size);
        engine->recent[engine->recent_next] = fingerprint;
        engine->recent_next = (engine->recent_next + 1) % engine->core->options.recent;
        engine->core->stats.taken++;
    }

    if (engine->core->directory->params.link_tries > 1) {
        out->control[0] = SPHINX_TYPE_RECEIPT;
        memcpy(&out->control[1], packet + SPHINX_GAMMA, SPHINX_MAC_SIZE);
        out->datagram = out->control;
        out->length = SPHINX_RECEIPT_SIZE;
        out->to = *from;
    }
}

void sphinx_link_receipt(sphinx_continuous_t *engine, const pki_endpoint_t *from,
                         const uint8_t *receipt)
{
    /* these have been on the air, so their gammas are no secret */
    sphinx_cell_t *cell = sphinx_pool_first(engine, SPHINX_CELL_SENT);

    while (cell && memcmp(cell->packet + SPHINX_GAMMA, &receipt[1], SPHINX_MAC_SIZE) != 0) {
        cell = sphinx_pool_after(engine, cell);
    }
    if (!cell) {
        engine->core->stats.late_receipts++;
        return;
    }
    const pki_node_t *next = pki_by_id(engine->core->directory, cell->next);
    if (!next || from->port != next->endpoint.port ||
        memcmp(from->address, next->endpoint.address, sizeof(from->address)) != 0) {
        sphinx_drop(engine->core, SPHINX_DROP_stray_receipt, NULL);
        return;
    }
    engine->core->stats.receipts++;
    if (IS_USED(MODULE_SPHINX_CLIENT) && cell->tries == 1) {
        sphinx_share_note(engine, true);
    }
    sphinx_pool_release(engine, cell);
}

bool sphinx_link_is_backed_up(const sphinx_continuous_t *engine)
{
    const sphinx_cell_t *cell = sphinx_pool_first(engine, SPHINX_CELL_SENT);

    for (unsigned count = 1; cell && count < UNRECEIPTED_MAX; count++) {
        cell = sphinx_pool_after(engine, cell);
    }
    return cell;
}

/* the packet whose transmission, the first or a further one, is due soonest; or NULL */
static sphinx_cell_t *_next_cell(const sphinx_continuous_t *engine)
{
    sphinx_cell_t *held = sphinx_pool_first(engine, SPHINX_CELL_HELD);
    sphinx_cell_t *sent = sphinx_pool_first(engine, SPHINX_CELL_SENT);

    return held && (!sent || held->at < sent->at) ? held : sent;
}

/* It doubles, as a missing receipt often means a crowded channel, which resending crowds more. */
static uint32_t _receipt_wait(const pki_params_t *params, unsigned tries)
{
    uint32_t shortest = params->link_ms << (tries < 3 ? tries - 1 : 2);

    return shortest + sphinx_draw_jitter(shortest);
}

bool sphinx_link_step(sphinx_continuous_t *engine, uint64_t now, sphinx_output_t *out)
{
    const pki_params_t *params = &engine->core->directory->params;

    if (sphinx_link_deadline(engine) > now) {
        return false;
    }
    sphinx_cell_t *cell = _next_cell(engine);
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

    if (cell->tries++ == 0) {
        engine->core->stats.transmitted++;
    }
    else {
        engine->core->stats.resent++;
    }
    if (IS_USED(MODULE_SPHINX_CLIENT) && cell->tries == 2) {
        sphinx_share_note(engine, false);
    }
    /* without receipts, the cell only outlives the output that points into it */
    sphinx_pool_move(engine, cell, SPHINX_CELL_SENT,
                     params->link_tries > 1 ? now + _receipt_wait(params, cell->tries) : 0);
    engine->link_free_at = now + engine->core->options.pace_ms;
    out->datagram = cell->packet;
    out->length = engine->format.size;
    out->to = next->endpoint;
    return true;
}

uint64_t sphinx_link_deadline(const sphinx_continuous_t *engine)
{
    const sphinx_cell_t *cell = _next_cell(engine);

    if (!cell) {
        return SPHINX_NEVER;
    }
    bool spent = cell->tries >= engine->core->directory->params.link_tries;
    return spent || cell->at > engine->link_free_at ? cell->at : engine->link_free_at;
}
