/* SPDX-License-Identifier: LGPL-2.1-only */

/* The packets that a node holds, and their mixing delays. */

#include "internal.h"

sphinx_cell_t *sphinx_pool_take(sphinx_engine_t *engine, sphinx_cell_state_t state)
{
    sphinx_cell_t *cell = NULL;
    size_t used = 1;

    for (size_t i = 0; i < engine->memory.cell_count; i++) {
        if (engine->memory.cells[i].state == SPHINX_CELL_FREE) {
            cell = &engine->memory.cells[i];
        }
        else {
            used++;
        }
    }
    if (cell) {
        cell->state = (uint8_t)state;
        sphinx_high_water(&engine->stats.pool_max, used);
    }
    return cell;
}

sphinx_cell_t *sphinx_pool_first(const sphinx_engine_t *engine, sphinx_cell_state_t state)
{
    sphinx_cell_t *first = NULL;

    for (size_t i = 0; i < engine->memory.cell_count; i++) {
        sphinx_cell_t *cell = &engine->memory.cells[i];
        if (cell->state == state && (!first || cell->at < first->at)) {
            first = cell;
        }
    }
    return first;
}

void sphinx_pool_release(sphinx_cell_t *cell)
{
    sphinx_wipe(cell, sizeof(*cell));
}

void sphinx_pool_drop(sphinx_engine_t *engine, sphinx_cell_t *cell, sphinx_drop_t reason,
                      sphinx_output_t *out)
{
    sphinx_drop(engine, reason, out);
    sphinx_pool_release(cell);
}

void sphinx_pool_mix(sphinx_engine_t *engine, sphinx_cell_t *cell)
{
    cell->state = SPHINX_CELL_PROCESSED;
    if (sphinx_draw_delay(engine->directory->params.delay_ms, &cell->at)) {
        sphinx_pool_drop(engine, cell, SPHINX_DROP_crypto, NULL);
    }
}

void sphinx_pool_start_delays(sphinx_engine_t *engine, uint64_t now)
{
    /* Counted from the arrival, short delays would end during slow cryptography, and a burst would
     * leave in the order in which it came. */
    for (size_t i = 0; i < engine->memory.cell_count; i++) {
        sphinx_cell_t *cell = &engine->memory.cells[i];
        if (cell->state == SPHINX_CELL_PROCESSED) {
            cell->state = SPHINX_CELL_HELD;
            cell->at += now;
        }
    }
}
