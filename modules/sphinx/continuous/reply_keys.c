/* SPDX-License-Identifier: LGPL-2.1-only */

/* The keys that read replies. They outlive a retransmission, so a late reply still counts. */

#include "internal.h"

static uint64_t _expiry(const sphinx_reply_keys_entry_t *entry)
{
    return entry->kind ? entry->expires : SPHINX_NEVER;
}

sphinx_message_t *sphinx_message_find(const sphinx_continuous_t *engine, const sphinx_id_t *id)
{
    for (size_t i = 0; i < engine->core->options.messages; i++) {
        sphinx_message_t *message = &engine->messages[i];
        if (message->recipient && sphinx_equal(&message->id, id, sizeof(*id))) {
            return message;
        }
    }
    return NULL;
}

sphinx_reply_keys_entry_t *sphinx_reply_keys_take(sphinx_continuous_t *engine)
{
    sphinx_reply_keys_entry_t *least = engine->reply_keys;
    uint64_t lowest = SPHINX_NEVER;

    for (size_t i = 0; i < engine->core->options.reply_keys; i++) {
        sphinx_reply_keys_entry_t *entry = &engine->reply_keys[i];
        if (!entry->kind) {
            return entry;
        }
        /* the oldest goes first, and one whose message is in flight after all others */
        uint64_t use = entry->sent;
        if (sphinx_message_find(engine, &entry->id)) {
            use += SPHINX_NEVER / 2;
        }
        if (use < lowest) {
            lowest = use;
            least = entry;
        }
    }
    sphinx_wipe(least, sizeof(*least));
    return least;
}

sphinx_reply_keys_entry_t *sphinx_reply_keys_find(const sphinx_continuous_t *engine,
                                                  const sphinx_cell_t *cell)
{
    sphinx_reply_keys_entry_t *found = NULL;

    for (size_t i = 0; i < engine->core->options.reply_keys; i++) {
        sphinx_reply_keys_entry_t *entry = &engine->reply_keys[i];
        if (entry->kind &&
            sphinx_equal(entry->keys.token, cell->packet + SPHINX_GAMMA, SPHINX_MAC_SIZE)) {
            found = entry;
        }
    }
    return found;
}

void sphinx_reply_keys_expire(sphinx_continuous_t *engine, uint64_t now)
{
    for (size_t i = 0; i < engine->core->options.reply_keys; i++) {
        sphinx_reply_keys_entry_t *entry = &engine->reply_keys[i];
        if (entry->kind && _expiry(entry) <= now) {
            sphinx_wipe(entry, sizeof(*entry));
        }
    }
}

uint64_t sphinx_reply_keys_deadline(const sphinx_continuous_t *engine)
{
    uint64_t due = SPHINX_NEVER;

    for (size_t i = 0; i < engine->core->options.reply_keys; i++) {
        due = sphinx_earlier(due, _expiry(&engine->reply_keys[i]));
    }
    return due;
}
