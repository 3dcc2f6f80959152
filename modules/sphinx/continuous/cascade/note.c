/* SPDX-License-Identifier: LGPL-2.1-only */

/* What a mix tells its neighbours beside packets.
 *
 * note  | 0x06 | kind (1) | recipient's id (2) | period (4) | value (5) | zeros (4) |
 *
 * Its receipt repeats all but the type, as if that were a gamma. */

#include "internal.h"

#define KIND   1
#define TO     2
#define PERIOD 4
#define VALUE  8

sphinx_cell_t *sphinx_note_write(sphinx_continuous_t *engine, sphinx_note_kind_t kind, unsigned to,
                                 uint64_t value, sphinx_cell_state_t state, uint64_t at)
{
    sphinx_cell_t *cell = sphinx_pool_take(engine, state);

    if (!cell) {
        sphinx_drop(engine->core, SPHINX_DROP_pool_full, NULL);
        return NULL;
    }
    uint8_t *note = cell->packet + SPHINX_GAMMA - 1;

    note[0] = SPHINX_TYPE_NOTE;
    note[KIND] = (uint8_t)kind;
    sphinx_put(&note[TO], to, 2);
    sphinx_put(&note[PERIOD], engine->cascade.period, 4);
    sphinx_put(&note[VALUE], value, SPHINX_PERIOD_MARK_SIZE);
    cell->is_note = true;
    cell->next = (uint16_t)to;
    sphinx_pool_move(engine, cell, state, at);
    return cell;
}

sphinx_note_t sphinx_note_read(const uint8_t datagram[SPHINX_NOTE_SIZE])
{
    return (sphinx_note_t){
        .kind = datagram[KIND],
        .to = (uint16_t)sphinx_get(&datagram[TO], 2),
        .period = (uint32_t)sphinx_get(&datagram[PERIOD], 4),
        .value = sphinx_get(&datagram[VALUE], SPHINX_PERIOD_MARK_SIZE),
    };
}
