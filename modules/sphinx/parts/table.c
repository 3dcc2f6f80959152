/* SPDX-License-Identifier: LGPL-2.1-only */

/* An entry and its bytes are allocated when they are first needed, and then kept. */

#include "internal.h"

sphinx_whole_t *sphinx_whole_find_free(const sphinx_node_t *node, sphinx_whole_t **table,
                                       size_t entry_size, uint32_t most)
{
    bool ok = true;

    for (; most > 0; most--, table = &(*table)->next) {
        if (!*table) {
            *table = sphinx_allocate(&node->core, entry_size + node->core.options.message_max, &ok);
            if (!ok) {
                break;
            }
            (*table)->bytes = (uint8_t *)*table + entry_size;
        }
        if ((*table)->state == SPHINX_WHOLE_FREE) {
            return *table;
        }
    }
    return NULL;
}

void sphinx_whole_free(sphinx_whole_t *whole, size_t entry_size)
{
    const sphinx_whole_t kept = { .next = whole->next, .bytes = whole->bytes };

    sphinx_wipe(whole, entry_size + whole->size);
    *whole = kept;
}
