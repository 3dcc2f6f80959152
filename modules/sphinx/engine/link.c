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
        sphinx_slot_t *slot = sphinx_pool_take(engine, SPHINX_SLOT_RECEIVED);
        if (!slot) {
            /* without a receipt, the previous hop keeps the packet */
            sphinx_drop(engine, SPHINX_DROP_pool_full, out);
            return;
        }
        memcpy(slot->packet, packet, engine->format.size);
        slot->at = engine->arrivals++;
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
    for (size_t i = 0; i < engine->memory.slot_count; i++) {
        sphinx_slot_t *slot = &engine->memory.slots[i];
        /* only a packet that has been on the air, so that its gamma is no secret */
        if (slot->tries > 0 &&
            memcmp(slot->packet + SPHINX_GAMMA, &receipt[1], SPHINX_MAC_SIZE) == 0) {
            engine->stats.receipts++;
            sphinx_pool_release(slot);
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
    sphinx_slot_t *slot = sphinx_pool_first(engine, SPHINX_SLOT_HELD);
    const pki_node_t *next = pki_by_id(engine->directory, slot->next);

    if (!next) {
        sphinx_pool_drop(engine, slot, SPHINX_DROP_unknown_hop, out);
        return true;
    }
    if (slot->tries >= params->link_tries) {
        if (params->link_tries > 1) {
            sphinx_drop(engine, SPHINX_DROP_no_receipt, out);
        }
        sphinx_pool_release(slot);
        return true;
    }

    if (slot->tries++ == 0) {
        engine->stats.transmitted++;
    }
    else {
        engine->stats.resent++;
    }
    /* without receipts, the slot only outlives the output that points into it */
    slot->at = params->link_tries > 1 ? now + _receipt_wait(params, slot->tries) : 0;
    engine->link_free_at = now + engine->pace_ms;
    out->datagram = slot->packet;
    out->length = engine->format.size;
    out->to = next->endpoint;
    return true;
}

uint64_t sphinx_link_deadline(const sphinx_engine_t *engine)
{
    const sphinx_slot_t *slot = sphinx_pool_first(engine, SPHINX_SLOT_HELD);

    if (!slot) {
        return SPHINX_NEVER;
    }
    bool spent = slot->tries >= engine->directory->params.link_tries;
    return spent || slot->at > engine->link_free_at ? slot->at : engine->link_free_at;
}
