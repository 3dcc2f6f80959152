/* SPDX-License-Identifier: LGPL-2.1-only */

/* The first mix and its clients.
 *
 * A group passes only if every member is there and all have the same mark. Else a stream would
 * pause, repeat or lose a message just when its sender does, and so name it. */

#include <string.h>

#include "internal.h"

#define EACH_SEAT(seat)                              \
    for (sphinx_client_seat_t *seat = engine->seats; \
         seat < engine->seats + engine->cascade.seated; seat++)

/* NULL for a node that is no client */
static sphinx_client_seat_t *_seat_of(const sphinx_continuous_t *engine, unsigned id)
{
    EACH_SEAT(seat)
    {
        if (seat->id == id) {
            return seat;
        }
    }
    return NULL;
}

static bool _has_upload(const sphinx_continuous_t *engine, sphinx_cell_state_t state,
                        unsigned client)
{
    const sphinx_cell_t *cell = sphinx_pool_first(engine, state);

    while (cell && cell->from != client) {
        cell = sphinx_pool_after(engine, cell);
    }
    return cell;
}

/* the reply or note that waits for the client, or NULL */
static sphinx_cell_t *_kept_for(const sphinx_continuous_t *engine, unsigned client)
{
    sphinx_cell_t *cell = sphinx_pool_first(engine, SPHINX_CELL_KEPT);

    while (cell && cell->next != client) {
        cell = sphinx_pool_after(engine, cell);
    }
    return cell;
}

static bool _is_client(const pki_node_t *node)
{
    return node && (node->roles & PKI_ROLE_CLIENT);
}

/* Seats are in the directory's order. Those who stay keep what is known of them. */
void sphinx_groups_seat(sphinx_continuous_t *engine)
{
    const pki_directory_t *dir = engine->core->directory;
    sphinx_client_seat_t *seats = engine->seats;
    size_t count = 0;
    size_t place = 0;

    EACH_SEAT(seat)
    {
        sphinx_cell_t *kept = _kept_for(engine, seat->id);
        if (_is_client(pki_by_id(dir, seat->id))) {
            seats[count++] = *seat;
        }
        else if (kept) {
            sphinx_pool_drop(engine, kept, SPHINX_DROP_not_member, NULL);
        }
    }
    for (const pki_node_t *node = dir->nodes; node < dir->nodes + dir->count; node++) {
        if (!_is_client(node)) {
            continue;
        }
        if (place == count || seats[place].id != node->id) {
            memmove(&seats[place + 1], &seats[place], (count++ - place) * sizeof(*seats));
            seats[place] = (sphinx_client_seat_t){ .id = node->id };
        }
        seats[place++].group = node->group;
    }
    engine->cascade.seated = (uint16_t)count;
}

sphinx_drop_t sphinx_groups_judge_upload(sphinx_continuous_t *engine, unsigned client,
                                         uint64_t mark)
{
    sphinx_cell_t *kept = _kept_for(engine, client);

    if (kept && mark < sphinx_period_mark_read(engine, kept->packet)) {
        return SPHINX_DROP_held_back;
    }
    if (kept) {
        /* Only its receipt was lost, or the client has restarted since. */
        sphinx_pool_release(engine, kept);
    }
    if (_has_upload(engine, SPHINX_CELL_RECEIVED, client) ||
        _has_upload(engine, SPHINX_CELL_PROCESSED, client)) {
        return SPHINX_DROP_second_upload;
    }
    return SPHINX_ACCEPTED;
}

/* what a group's uploads say */
typedef struct {
    bool whole;
    uint64_t lowest;
    uint64_t highest;
} marks_t;

static marks_t _marks_of_group(const sphinx_continuous_t *engine,
                               const sphinx_client_seat_t *member)
{
    marks_t marks = { .whole = true, .lowest = UINT64_MAX };

    EACH_SEAT(seat)
    {
        /* a client without a group is one by itself */
        if (seat == member || (seat->group && seat->group == member->group)) {
            marks.whole &= seat->absent == 0;
            marks.lowest = seat->mark < marks.lowest ? seat->mark : marks.lowest;
            marks.highest = seat->mark > marks.highest ? seat->mark : marks.highest;
        }
    }
    return marks;
}

static void _call_the_roll(sphinx_continuous_t *engine)
{
    sphinx_cell_t *later;

    EACH_SEAT(seat)
    {
        seat->admitted = false;
        if (seat->absent < UINT16_MAX) {
            seat->absent++;
        }
    }
    for (sphinx_cell_t *cell = sphinx_pool_first(engine, SPHINX_CELL_PROCESSED); cell;
         cell = later) {
        sphinx_client_seat_t *seat = _seat_of(engine, cell->from);

        later = sphinx_pool_after(engine, cell);
        if (seat) {
            seat->absent = 0;
            seat->mark = sphinx_upload_mark_read(engine, cell->packet);
        }
        else {
            /* it has left the directory since its upload */
            sphinx_pool_drop(engine, cell, SPHINX_DROP_not_member, NULL);
        }
    }
}

/* The members of a whole group differ in what they know. They are to forget all messages from
 * before the latest event that any of them knows of. */
static void _tell_fresh(sphinx_continuous_t *engine, const sphinx_client_seat_t *seat,
                        uint64_t highest)
{
    /* a mark from the future comes from a wrong clock, and would hide later restarts */
    const uint64_t latest = sphinx_phase_start(sphinx_params(engine), engine->cascade.period, 0);
    const uint64_t fresh =
        sphinx_period_mark_fresh(sphinx_earlier(sphinx_period_mark_time(highest), latest));

    sphinx_note_write(engine, SPHINX_NOTE_FRESH, seat->id, fresh, SPHINX_CELL_KEPT, 0);
}

void sphinx_groups_admit(sphinx_continuous_t *engine)
{
    sphinx_cell_t *later;

    _call_the_roll(engine);
    for (sphinx_cell_t *cell = sphinx_pool_first(engine, SPHINX_CELL_PROCESSED); cell;
         cell = later) {
        sphinx_client_seat_t *seat = _seat_of(engine, cell->from);
        const marks_t marks = _marks_of_group(engine, seat);

        later = sphinx_pool_after(engine, cell);
        seat->admitted = marks.whole && marks.lowest == marks.highest;
        if (seat->admitted) {
            continue;
        }
        sphinx_pool_drop(engine, cell, SPHINX_DROP_held_back, NULL);
        if (marks.whole) {
            _tell_fresh(engine, seat, marks.highest);
        }
    }
    if (sphinx_pool_count(engine, SPHINX_CELL_PROCESSED) < pki_min_batch(engine->core->directory)) {
        sphinx_pool_drop_all(engine, SPHINX_CELL_PROCESSED, SPHINX_DROP_held_back);
        EACH_SEAT(seat)
        {
            seat->admitted = false;
        }
    }
}

/* From now on the cell has the mark that its client will have once it has heard it. */
static void _keep(sphinx_continuous_t *engine, sphinx_cell_t *cell)
{
    sphinx_period_mark_write(
        engine, cell->packet,
        sphinx_period_mark_done(sphinx_params(engine), engine->cascade.period));
    sphinx_pool_move(engine, cell, SPHINX_CELL_KEPT, 0);
}

void sphinx_groups_pause(sphinx_continuous_t *engine, unsigned server)
{
    EACH_SEAT(seat)
    {
        if (!seat->admitted) {
            continue;
        }
        sphinx_cell_t *cell =
            sphinx_note_write(engine, SPHINX_NOTE_PAUSE, seat->id, server, SPHINX_CELL_KEPT, 0);
        if (cell) {
            _keep(engine, cell);
        }
    }
}

void sphinx_groups_offer(sphinx_continuous_t *engine, uint64_t due)
{
    sphinx_cell_t *cell;

    /* A client has one cell here, whatever the others have written into their return paths. */
    while ((cell = sphinx_pool_first(engine, SPHINX_CELL_HELD))) {
        const sphinx_client_seat_t *seat = _seat_of(engine, cell->next);

        if (seat && seat->admitted && !_kept_for(engine, cell->next)) {
            _keep(engine, cell);
        }
        else {
            sphinx_pool_drop(engine, cell, SPHINX_DROP_unknown_hop, NULL);
        }
    }
    while ((cell = sphinx_pool_first(engine, SPHINX_CELL_KEPT))) {
        sphinx_pool_move(engine, cell, SPHINX_CELL_HELD, due);
    }
}

bool sphinx_groups_keep(sphinx_continuous_t *engine, sphinx_cell_t *cell)
{
    const pki_params_t *params = sphinx_params(engine);
    const uint64_t since = sphinx_period_mark_time(sphinx_period_mark_read(engine, cell->packet));
    const uint64_t life_ms = 1000 * (uint64_t)params->epoch_s * params->tries;

    /* After `tries` periods, the message that it settles has expired. A `fresh` note has no mark
     * here, and so is never kept: the next period's uploads show whether it is still needed. */
    if (since + life_ms <= sphinx_phase_start(params, engine->cascade.period, 0) ||
        !_seat_of(engine, cell->next)) {
        return false;
    }
    cell->tries = 1;
    sphinx_pool_move(engine, cell, SPHINX_CELL_KEPT, 0);
    return true;
}
