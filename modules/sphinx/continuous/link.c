/* SPDX-License-Identifier: LGPL-2.1-only */

/* One hop: taking packets in, sending them at a pace, and repairing losses with receipts.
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

static bool _is_recent(const sphinx_memory_t *memory, uint32_t fingerprint)
{
    for (size_t i = 0; i < memory->recent_count; i++) {
        if (memory->recent[i] == fingerprint) {
            return true;
        }
    }
    return false;
}

void sphinx_link_packet(sphinx_engine_t *engine, const pki_endpoint_t *from, const uint8_t *packet,
                        sphinx_output_t *out)
{
    uint32_t fingerprint = _fingerprint(packet, engine->format.size);

    if (!engine->clock.known) {
        sphinx_drop(engine, SPHINX_DROP_no_time, out);
        return;
    }
    if (_is_recent(&engine->memory, fingerprint)) {
        engine->stats.repeats++;
    }
    else {
        sphinx_cell_t *cell = sphinx_pool_take(engine, SPHINX_CELL_RECEIVED);
        if (!cell) {
            /* without a receipt, the previous hop keeps the packet */
            sphinx_drop(engine, SPHINX_DROP_pool_full, out);
            return;
        }
        memcpy(cell->packet, packet, engine->format.size);
        cell->at = engine->arrivals++;
        engine->memory.recent[engine->recent_next] = fingerprint;
        engine->recent_next = (engine->recent_next + 1) % engine->memory.recent_count;
        engine->stats.taken++;
    }

    if (engine->directory->params.link_tries > 1) {
        out->control[0] = SPHINX_TYPE_RECEIPT;
        memcpy(&out->control[1], packet + SPHINX_GAMMA, SPHINX_MAC_SIZE);
        out->datagram = out->control;
        out->length = SPHINX_RECEIPT_SIZE;
        out->to = *from;
    }
}

void sphinx_link_receipt(sphinx_engine_t *engine, const uint8_t *receipt)
{
    for (size_t i = 0; i < engine->memory.cell_count; i++) {
        sphinx_cell_t *cell = &engine->memory.cells[i];
        /* only a packet that has been on the air, so that its gamma is no secret */
        if (cell->tries > 0 &&
            memcmp(cell->packet + SPHINX_GAMMA, &receipt[1], SPHINX_MAC_SIZE) == 0) {
            engine->stats.receipts++;
            sphinx_pool_release(cell);
            return;
        }
    }
    engine->stats.late_receipts++;
}

/* It doubles, as a missing receipt often means a crowded channel, which resending crowds more. */
static uint32_t _receipt_wait(const pki_params_t *params, unsigned tries)
{
    uint32_t shortest = params->link_ms << (tries < 3 ? tries - 1 : 2);

    return shortest + sphinx_draw_jitter(shortest);
}

bool sphinx_link_step(sphinx_engine_t *engine, uint64_t now, sphinx_output_t *out)
{
    const pki_params_t *params = &engine->directory->params;

    if (sphinx_link_deadline(engine) > now) {
        return false;
    }
    sphinx_cell_t *cell = sphinx_pool_first(engine, SPHINX_CELL_HELD);
    const pki_node_t *next = pki_by_id(engine->directory, cell->next);

    if (!next) {
        sphinx_pool_drop(engine, cell, SPHINX_DROP_unknown_hop, out);
        return true;
    }
    if (cell->tries >= params->link_tries) {
        if (params->link_tries > 1) {
            sphinx_drop(engine, SPHINX_DROP_no_receipt, out);
        }
        sphinx_pool_release(cell);
        return true;
    }

    if (cell->tries++ == 0) {
        engine->stats.transmitted++;
    }
    else {
        engine->stats.resent++;
    }
    /* without receipts, the cell only outlives the output that points into it */
    cell->at = params->link_tries > 1 ? now + _receipt_wait(params, cell->tries) : 0;
    engine->link_free_at = now + engine->pace_ms;
    out->datagram = cell->packet;
    out->length = engine->format.size;
    out->to = next->endpoint;
    return true;
}

uint64_t sphinx_link_deadline(const sphinx_engine_t *engine)
{
    const sphinx_cell_t *cell = sphinx_pool_first(engine, SPHINX_CELL_HELD);

    if (!cell) {
        return SPHINX_NEVER;
    }
    bool spent = cell->tries >= engine->directory->params.link_tries;
    return spent || cell->at > engine->link_free_at ? cell->at : engine->link_free_at;
}
