/* SPDX-License-Identifier: LGPL-2.1-only */

/* The packets that a node holds.
 *
 * The cells of each state form a ring in the order of their times, so what is due next is known
 * without a search. */

#include "internal.h"

static void _unlink(sphinx_continuous_t *engine, sphinx_cell_t *cell)
{
    sphinx_cell_t *later = sphinx_pool_cell(engine, cell->later);

    later->earlier = cell->earlier;
    sphinx_pool_cell(engine, cell->earlier)->later = cell->later;
    if (engine->first[cell->state] == cell) {
        engine->first[cell->state] = later == cell ? NULL : later;
    }
}

/* behind every cell with the same time */
static void _link(sphinx_continuous_t *engine, sphinx_cell_t *cell)
{
    sphinx_cell_t *first = engine->first[cell->state];
    uint16_t index = (uint16_t)((size_t)((uint8_t *)cell - engine->cells) / engine->cell_size);

    if (!first || cell->at < first->at) {
        engine->first[cell->state] = cell;
    }
    if (!first) {
        cell->earlier = cell->later = index;
        return;
    }
    cell->earlier = first->earlier;
    while (cell->at >= first->at && sphinx_pool_cell(engine, cell->earlier)->at > cell->at) {
        cell->earlier = sphinx_pool_cell(engine, cell->earlier)->earlier;
    }
    cell->later = sphinx_pool_cell(engine, cell->earlier)->later;
    sphinx_pool_cell(engine, cell->earlier)->later = index;
    sphinx_pool_cell(engine, cell->later)->earlier = index;
}

size_t sphinx_pool_bytes(const sphinx_options_t *options, const pki_directory_t *dir)
{
    const bool is_tight = pki_is_cascade(dir) && options->clients > 0;

    return options->pool * (is_tight ? SPHINX_CELL_SIZE(SPHINX_PACKET_OF_TWO)
                                     : SPHINX_CELL_SIZE(SPHINX_PACKET_MAX));
}

size_t sphinx_pool_capacity(const sphinx_options_t *options, const pki_directory_t *dir)
{
    sphinx_format_t format;

    sphinx_format_init(&format, dir);
    return (size_t)sphinx_earlier(options->pool,
                                  sphinx_pool_bytes(options, dir) / SPHINX_CELL_SIZE(format.size));
}

void sphinx_pool_init(sphinx_continuous_t *engine)
{
    const sphinx_core_t *core = engine->core;

    sphinx_wipe(engine->cells, sphinx_pool_bytes(&core->options, core->directory));
    engine->first[SPHINX_CELL_FREE] = NULL;
    engine->cell_size = SPHINX_CELL_SIZE(engine->format.size);
    engine->cell_count = sphinx_pool_capacity(&core->options, core->directory);
    for (size_t i = 0; i < engine->cell_count; i++) {
        _link(engine, sphinx_pool_cell(engine, i));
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
    sphinx_cell_t *later = sphinx_pool_cell(engine, cell->later);

    return later == engine->first[cell->state] ? NULL : later;
}

void sphinx_pool_release(sphinx_continuous_t *engine, sphinx_cell_t *cell)
{
    _unlink(engine, cell);
    sphinx_wipe(cell, engine->cell_size);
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

void sphinx_pool_drop_all(sphinx_continuous_t *engine, sphinx_cell_state_t state,
                          sphinx_drop_t reason)
{
    while (sphinx_pool_first(engine, state)) {
        sphinx_pool_drop(engine, sphinx_pool_first(engine, state), reason, NULL);
    }
}

size_t sphinx_pool_count(const sphinx_continuous_t *engine, sphinx_cell_state_t state)
{
    size_t count = 0;

    for (const sphinx_cell_t *cell = sphinx_pool_first(engine, state); cell;
         cell = sphinx_pool_after(engine, cell)) {
        count++;
    }
    return count;
}

sphinx_cell_t *sphinx_pool_next_received(const sphinx_continuous_t *engine, sphinx_output_t *out)
{
    sphinx_cell_t *cell = sphinx_pool_first(engine, SPHINX_CELL_RECEIVED);

    if (cell && engine->core->options.trace) {
        out->event.trace.in = (uint32_t)sphinx_get(cell->packet + SPHINX_GAMMA, 4);
    }
    return cell;
}
