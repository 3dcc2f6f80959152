/* SPDX-License-Identifier: LGPL-2.1-only */

/* The packets that a node holds, and their mixing delays. */

#include "internal.h"

sphinx_slot_t *sphinx_pool_take(sphinx_engine_t *engine, sphinx_slot_state_t state)
{
    sphinx_slot_t *slot = NULL;
    size_t used = 1;

    for (size_t i = 0; i < engine->memory.slot_count; i++) {
        if (engine->memory.slots[i].state == SPHINX_SLOT_FREE) {
            slot = &engine->memory.slots[i];
        }
        else {
            used++;
        }
    }
    if (slot) {
        slot->state = (uint8_t)state;
        sphinx_high_water(&engine->stats.pool_max, used);
    }
    return slot;
}

sphinx_slot_t *sphinx_pool_first(const sphinx_engine_t *engine, sphinx_slot_state_t state)
{
    sphinx_slot_t *first = NULL;

    for (size_t i = 0; i < engine->memory.slot_count; i++) {
        sphinx_slot_t *slot = &engine->memory.slots[i];
        if (slot->state == state && (!first || slot->at < first->at)) {
            first = slot;
        }
    }
    return first;
}

void sphinx_pool_release(sphinx_slot_t *slot)
{
    sphinx_wipe(slot, sizeof(*slot));
}

void sphinx_pool_drop(sphinx_engine_t *engine, sphinx_slot_t *slot, sphinx_drop_t reason,
                      sphinx_output_t *out)
{
    sphinx_drop(engine, reason, out);
    sphinx_pool_release(slot);
}

void sphinx_pool_mix(sphinx_engine_t *engine, sphinx_slot_t *slot)
{
    slot->state = SPHINX_SLOT_PROCESSED;
    if (sphinx_draw_delay(engine->directory->params.delay_ms, &slot->at)) {
        sphinx_pool_drop(engine, slot, SPHINX_DROP_crypto, NULL);
    }
}

void sphinx_pool_start_delays(sphinx_engine_t *engine, uint64_t now)
{
    /* Counted from the arrival, short delays would end during slow cryptography, and a burst would
     * leave in the order in which it came. */
    for (size_t i = 0; i < engine->memory.slot_count; i++) {
        sphinx_slot_t *slot = &engine->memory.slots[i];
        if (slot->state == SPHINX_SLOT_PROCESSED) {
            slot->state = SPHINX_SLOT_HELD;
            slot->at += now;
        }
    }
}
