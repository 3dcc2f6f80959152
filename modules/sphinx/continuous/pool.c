/* SPDX-License-Identifier: LGPL-2.1-only */

/* The packets that a node holds.
 *
 * The cells of each state form a ring in the order of their times, so what is due next is known
 * without a search. */

#include "internal.h"

static void _unlink(sphinx_continuous_t *engine, sphinx_cell_t *cell)
{
    sphinx_cell_t *later = &engine->cells[cell->later];

    later->earlier = cell->earlier;
    engine->cells[cell->earlier].later = cell->later;
    if (engine->first[cell->state] == cell) {
        engine->first[cell->state] = later == cell ? NULL : later;
    }
}

/* behind every cell with the same time */
static void _link(sphinx_continuous_t *engine, sphinx_cell_t *cell)
{
    sphinx_cell_t *first = engine->first[cell->state];
    uint16_t index = (uint16_t)(cell - engine->cells);

    if (!first || cell->at < first->at) {
        engine->first[cell->state] = cell;
    }
    if (!first) {
        cell->earlier = cell->later = index;
        return;
    }
    cell->earlier = first->earlier;
    while (cell->at >= first->at && engine->cells[cell->earlier].at > cell->at) {
        cell->earlier = engine->cells[cell->earlier].earlier;
    }
    cell->later = engine->cells[cell->earlier].later;
    engine->cells[cell->earlier].later = index;
    engine->cells[cell->later].earlier = index;
}

void sphinx_pool_init(sphinx_continuous_t *engine)
{
    for (size_t i = 0; i < engine->core->options.pool; i++) {
        _link(engine, &engine->cells[i]);
    }
}

void sphinx_pool_move(sphinx_continuous_t *engine, sphinx_cell_t *cell, sphinx_cell_state_t state,
                      uint64_t at)
{
    _unlink(engine, cell);
    cell->state = (uint8_t)state;
    cell->at = at;
    _link(engine, cell);
}

sphinx_cell_t *sphinx_pool_take(sphinx_continuous_t *engine, sphinx_cell_state_t state)
{
    sphinx_cell_t *cell = sphinx_pool_first(engine, SPHINX_CELL_FREE);

    if (cell) {
        sphinx_pool_move(engine, cell, state, 0);
        sphinx_high_water(&engine->core->stats.pool_max, ++engine->cells_used);
    }
    return cell;
}

sphinx_cell_t *sphinx_pool_after(const sphinx_continuous_t *engine, const sphinx_cell_t *cell)
{
    sphinx_cell_t *later = &engine->cells[cell->later];

    return later == engine->first[cell->state] ? NULL : later;
}

void sphinx_pool_release(sphinx_continuous_t *engine, sphinx_cell_t *cell)
{
    _unlink(engine, cell);
    sphinx_wipe(cell, sizeof(*cell));
    _link(engine, cell);
    engine->cells_used--;
}

void sphinx_trace(const sphinx_continuous_t *engine, const sphinx_cell_t *cell,
                  sphinx_output_t *out)
{
    if (engine->core->options.trace) {
        out->event.trace.out = (uint32_t)sphinx_get(cell->packet + SPHINX_GAMMA, 4);
        out->event.trace.next = cell->next;
    }
}

void sphinx_pool_drop(sphinx_continuous_t *engine, sphinx_cell_t *cell, sphinx_drop_t reason,
                      sphinx_output_t *out)
{
    sphinx_drop(engine->core, reason, out);
    sphinx_pool_release(engine, cell);
}

sphinx_cell_t *sphinx_pool_next_received(const sphinx_continuous_t *engine, sphinx_output_t *out)
{
    sphinx_cell_t *cell = sphinx_pool_first(engine, SPHINX_CELL_RECEIVED);

    if (cell && engine->core->options.trace) {
        out->event.trace.in = (uint32_t)sphinx_get(cell->packet + SPHINX_GAMMA, 4);
    }
    return cell;
}
