/* SPDX-License-Identifier: LGPL-2.1-only */

#pragma once

/* layer.c calls sender.c and recipient.c, and all three call format.c and table.c. */

#include "parts.h"

typedef enum {
    SPHINX_WHOLE_FREE,
    SPHINX_WHOLE_SENDING,   /* client */
    SPHINX_WHOLE_FETCHING,  /* client */
    SPHINX_WHOLE_FINISHED,  /* client: its result is due */
    SPHINX_WHOLE_RECEIVING, /* server */
    SPHINX_WHOLE_ANSWERING, /* server */
    SPHINX_WHOLE_LENT,      /* the application is reading it */
} sphinx_whole_state_t;

/* format.c */
bool sphinx_part_is_marked(const sphinx_node_t *node, const uint8_t *data, size_t length);
void sphinx_whole_begin(const sphinx_node_t *node, sphinx_whole_t *whole,
                        sphinx_whole_state_t state, const sphinx_id_t *id, size_t size);
unsigned sphinx_part_count(const sphinx_whole_t *whole);
/* one part of a whole; it has no data if there is no such part */
sphinx_part_t sphinx_part_of(const sphinx_whole_t *whole, sphinx_part_type_t type, unsigned index);
/* copies the data to that place, if id, size and length are right for it */
bool sphinx_part_put(sphinx_whole_t *whole, const sphinx_part_t *part, unsigned index);

/* table.c */
/* a free entry of `entry_size` bytes; NULL if `most` are in use */
sphinx_whole_t *sphinx_whole_find_free(const sphinx_node_t *node, sphinx_whole_t **table,
                                       size_t entry_size, uint32_t most);
void sphinx_whole_free(sphinx_whole_t *whole, size_t entry_size);

/* sender.c */
/* whether a part waits that a new message must not overtake */
bool sphinx_sender_has_waiting(const sphinx_node_t *node);
int sphinx_sender_accept(sphinx_node_t *node, const sphinx_request_t *request, bool plain,
                         sphinx_id_t *id);
/* true if the event was about a part */
bool sphinx_sender_take_event(sphinx_node_t *node, sphinx_event_t *event);
/* takes over a message that went straight to the engine, and has got a marked answer */
bool sphinx_sender_adopt(sphinx_node_t *node, const sphinx_event_t *event);
/* gives the engine the parts that it has room for */
void sphinx_sender_pump(sphinx_node_t *node);
void sphinx_sender_stop(sphinx_node_t *node);
/* makes the event of a finished transfer; returns its answer if that is long */
sphinx_whole_t *sphinx_sender_tell(sphinx_node_t *node, sphinx_event_t *event);

/* recipient.c */
void sphinx_recipient_refuse(sphinx_node_t *node, const sphinx_id_t *id);
/* replies to a marked message, unless that completes a long one, which it returns */
sphinx_whole_t *sphinx_recipient_take(sphinx_node_t *node, const sphinx_event_t *event);
bool sphinx_recipient_restore(sphinx_node_t *node, const uint8_t *data, size_t length);
int sphinx_recipient_answer(sphinx_node_t *node, const sphinx_id_t *id, const uint8_t *data,
                            size_t length);
void sphinx_recipient_sweep(sphinx_node_t *node, uint64_t now);

static inline uint64_t sphinx_parts_now(const sphinx_node_t *node)
{
    return node->core.host->now(node->core.arg);
}

/* false once a new directory has made its parts too long */
static inline bool sphinx_whole_fits(const sphinx_node_t *node, const sphinx_whole_t *whole)
{
    return (unsigned)whole->step + SPHINX_PART_HEADER <= node->core.directory->params.data_size;
}

/* The most bytes that this node takes in parts */
static inline size_t sphinx_parts_most(const sphinx_node_t *node)
{
    size_t network = pki_message_size(&node->core.directory->params);

    return network < node->core.options.message_max ? network : node->core.options.message_max;
}
