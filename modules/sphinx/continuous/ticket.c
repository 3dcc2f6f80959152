/* SPDX-License-Identifier: LGPL-2.1-only */

/* The keys that read replies. They outlive a retransmission, so a late reply still counts. */

#include "internal.h"

/* When the last mix has stopped accepting the packet, with time for it to hold the packet */
static uint64_t _expiry(const sphinx_continuous_t *engine, const sphinx_ticket_t *ticket)
{
    return ticket->kind ? ticket->sent + 3000 * (uint64_t)engine->core->directory->params.epoch_s
                        : SPHINX_NEVER;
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

sphinx_ticket_t *sphinx_ticket_take(sphinx_continuous_t *engine)
{
    sphinx_ticket_t *least = engine->tickets;
    uint64_t lowest = SPHINX_NEVER;

    for (size_t i = 0; i < engine->core->options.tickets; i++) {
        sphinx_ticket_t *ticket = &engine->tickets[i];
        if (!ticket->kind) {
            return ticket;
        }
        /* the oldest goes first, and one whose message is in flight after all others */
        uint64_t use = ticket->sent;
        if (sphinx_message_find(engine, &ticket->id)) {
            use += SPHINX_NEVER / 2;
        }
        if (use < lowest) {
            lowest = use;
            least = ticket;
        }
    }
    sphinx_wipe(least, sizeof(*least));
    return least;
}

sphinx_ticket_t *sphinx_ticket_find(const sphinx_continuous_t *engine, const uint8_t *token)
{
    sphinx_ticket_t *found = NULL;

    for (size_t i = 0; i < engine->core->options.tickets; i++) {
        sphinx_ticket_t *ticket = &engine->tickets[i];
        if (ticket->kind && sphinx_equal(ticket->keys.token, token, SPHINX_MAC_SIZE)) {
            found = ticket;
        }
    }
    return found;
}

void sphinx_ticket_expire(sphinx_continuous_t *engine, uint64_t now)
{
    for (size_t i = 0; i < engine->core->options.tickets; i++) {
        sphinx_ticket_t *ticket = &engine->tickets[i];
        if (ticket->kind && _expiry(engine, ticket) <= now) {
            sphinx_wipe(ticket, sizeof(*ticket));
        }
    }
}

uint64_t sphinx_ticket_deadline(const sphinx_continuous_t *engine)
{
    uint64_t due = SPHINX_NEVER;

    for (size_t i = 0; i < engine->core->options.tickets; i++) {
        due = sphinx_earlier(due, _expiry(engine, &engine->tickets[i]));
    }
    return due;
}
