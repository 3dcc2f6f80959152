/* SPDX-License-Identifier: LGPL-2.1-only */

/* What goes into the journal: each boot, and the facts of a continuous node that are rare enough
 * for flash. These are the ids of the messages that a server has delivered, and a clock's time.
 *
 * entry   | a fact, or zeros for a boot | the latest time, or zeros |
 *
 * Every entry repeats the time, so that the ring cannot push it out. */

#include <string.h>

#include "board.h"
#include "layout.h"

typedef struct {
    sphinx_fact_t fact;
    sphinx_fact_t time;
} entry_t;

_Static_assert(sizeof(entry_t) == SPHINX_JOURNAL_DATA, "an entry is two facts");

static sphinx_journal_t _journal;
static entry_t _latest;

static bool _append(const sphinx_fact_t *fact)
{
    _latest.fact = *fact;
    return sphinx_journal_append(&_journal, &_latest);
}

uint32_t sphinx_board_count_boot(void)
{
    const uint8_t *entry;

    sphinx_journal_open(&_journal, sphinx_flash_journal());
    for (size_t position = 0; (entry = sphinx_journal_read(&_journal, &position));) {
        memcpy(&_latest, entry, sizeof(_latest));
    }
    _append(&(sphinx_fact_t){ 0 });
    return _journal.sequence;
}

bool sphinx_board_keep_fact(const sphinx_fact_t *fact)
{
    if (fact->kind == SPHINX_FACT_TIME) {
        _latest.time = *fact;
        return _append(&(sphinx_fact_t){ 0 });
    }
    return fact->kind != SPHINX_FACT_DELIVERED || _append(fact);
}

/* They are never the complete history, which has the replay tags too. */
void sphinx_board_restore_facts(sphinx_node_t *node)
{
    const uint8_t *entry;

    for (size_t position = 0; (entry = sphinx_journal_read(&_journal, &position));) {
        if (entry[0]) {
            sphinx_node_import_history(node, (const sphinx_fact_t *)entry, 1, false);
        }
    }
    if (_latest.time.kind) {
        sphinx_node_import_history(node, &_latest.time, 1, false);
    }
}

/* The count goes on, as the board may be given the same key again. */
bool sphinx_board_erase_facts(void)
{
    memset(&_latest, 0, sizeof(_latest));
    return sphinx_journal_erase(&_journal) && _append(&(sphinx_fact_t){ 0 });
}
