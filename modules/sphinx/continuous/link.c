/* SPDX-License-Identifier: LGPL-2.1-only */

/* One link: taking packets in, sending them, and repairing losses with receipts.
 *
 * receipt  | 0x01 | the packet's gamma (16) | */

#include <string.h>

#include "internal.h"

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

bool sphinx_link_take(sphinx_continuous_t *engine, const uint8_t *packet, sphinx_drop_t verdict,
                      sphinx_cell_t **cell, sphinx_output_t *out)
{
    const uint32_t fingerprint = _fingerprint(packet, engine->format.size);

    *cell = NULL;
    if (!engine->core->has_time) {
        verdict = SPHINX_DROP_no_time;
    }
    else if (_is_recent(engine, fingerprint)) {
        engine->core->stats.repeats++;
        return true;
    }
    else if (verdict == SPHINX_ACCEPTED && !sphinx_pool_first(engine, SPHINX_CELL_FREE)) {
        verdict = SPHINX_DROP_pool_full;
    }
    if (verdict != SPHINX_ACCEPTED) {
        /* without a receipt, the previous hop keeps the packet */
        sphinx_drop(engine->core, verdict, out);
        return false;
    }
    *cell = sphinx_pool_take(engine, SPHINX_CELL_RECEIVED);
    memcpy((*cell)->packet, packet, engine->format.size);
    engine->recent[engine->recent_next] = fingerprint;
    engine->recent_next = (engine->recent_next + 1) % engine->core->options.recent;
    engine->core->stats.taken++;
    return true;
}

void sphinx_link_give_receipt(const pki_endpoint_t *to, const uint8_t gamma[SPHINX_MAC_SIZE],
                              sphinx_output_t *out)
{
    out->control[0] = SPHINX_TYPE_RECEIPT;
    memcpy(&out->control[1], gamma, SPHINX_MAC_SIZE);
    out->datagram = out->control;
    out->length = SPHINX_RECEIPT_SIZE;
    out->to = *to;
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
    engine->routing->receipted(engine, cell);
    sphinx_pool_release(engine, cell);
}

sphinx_cell_t *sphinx_link_next(const sphinx_continuous_t *engine)
{
    sphinx_cell_t *held = sphinx_pool_first(engine, SPHINX_CELL_HELD);
    sphinx_cell_t *sent = sphinx_pool_first(engine, SPHINX_CELL_SENT);

    return held && (!sent || held->at < sent->at) ? held : sent;
}

uint64_t sphinx_link_deadline(const sphinx_continuous_t *engine)
{
    const sphinx_cell_t *cell = sphinx_link_next(engine);

    if (!cell) {
        return SPHINX_NEVER;
    }
    return cell->at > engine->link_free_at ? cell->at : engine->link_free_at;
}

void sphinx_link_transmit(sphinx_continuous_t *engine, sphinx_cell_t *cell, const pki_node_t *next,
                          uint64_t again, sphinx_output_t *out)
{
    if (cell->tries == 0) {
        engine->core->stats.transmitted++;
    }
    else {
        engine->core->stats.resent++;
    }
    if (cell->tries < UINT8_MAX) {
        cell->tries++;
    }
    sphinx_pool_move(engine, cell, SPHINX_CELL_SENT, again);
    out->datagram = cell->packet;
    out->length = engine->format.size;
    out->to = next->endpoint;
}
