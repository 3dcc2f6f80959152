/* SPDX-License-Identifier: LGPL-2.1-only */

/* The ids of a server's latest messages, and their answers. A copy of a message is not delivered
 * again, and gets what the first one got. Unlike core/deliveries.h, this grows with the members,
 * and finds an id at once among millions. */

#pragma once

#include "core/deliveries.h"

#define SPHINX_ID_AWAITED 0xff /* as a status: the application has yet to answer */

typedef struct {
    sphinx_id_t id;
    uint8_t status; /* the sphinx_answer_status_t of a copy that finds no answer kept */
    uint32_t slot;  /* while it is awaited, the caller's; then, where its answer was put */
    uint32_t next;  /* in its bucket: 1 + an index, or 0 */
} sphinx_known_t;

typedef struct {
    const sphinx_core_t *core;
    sphinx_known_t *ring;
    uint32_t *buckets; /* as many as the ring has room for, which is a power of two */
    size_t room;
    size_t count;
    size_t oldest;
    size_t least; /* ids that it keeps, as far as the memory allows */
    uint64_t factor;
    sphinx_answer_t *answers; /* a ring of `options.answers` */
    size_t answer_next;
} sphinx_ids_t;

/* Forgets all, and frees the memory */
void sphinx_ids_clear(sphinx_ids_t *ids);

/* NULL if it is not known. The entry is valid until the next is added. */
sphinx_known_t *sphinx_ids_find(const sphinx_ids_t *ids, const sphinx_id_t *id);

/* Adds an id that is not known, but not to the history. NULL if there is no memory. */
sphinx_known_t *sphinx_ids_add(sphinx_ids_t *ids, const sphinx_id_t *id);

void sphinx_ids_remember(const sphinx_ids_t *ids, const sphinx_id_t *id);

/* Remembers every id again, the oldest first */
void sphinx_ids_export(const sphinx_ids_t *ids);

/* Keeps the data with which `message` was answered */
void sphinx_ids_keep_answer(sphinx_ids_t *ids, sphinx_known_t *known, pki_bytes_t message,
                            pki_bytes_t answer);

/* The data of the answer to `message`, or NULL. Its id alone gets nothing. */
const sphinx_answer_t *sphinx_ids_answer(const sphinx_ids_t *ids, const sphinx_known_t *known,
                                         pki_bytes_t message);
