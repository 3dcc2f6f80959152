/* SPDX-License-Identifier: LGPL-2.1-only */

#pragma once

/* Each file calls only those listed before it: engines.c, status.c, update.c, work.c, life.c,
 * directory.c, and then identity.c and step.c. */

#include "node/node.h"

/* engines.c: NULL if this build has none for that entry */
const sphinx_engine_t *sphinx_engine_for(const pki_directory_t *dir, const pki_node_t *self);

/* status.c: the node's entry; NULL without a key and a directory that has it */
const pki_node_t *sphinx_node_self(const sphinx_node_t *node);

/* update.c */

bool sphinx_stage(sphinx_core_t *core, size_t offset, const uint8_t *data, size_t length);
/* of the latest directory that the node has, in use or not; in rounds, that of its routes */
uint32_t sphinx_update_serial(const sphinx_core_t *core);
/* the PKI_FORM_* in which a running node fetches a directory */
unsigned sphinx_update_forms(const sphinx_core_t *core);

static inline bool sphinx_update_is_whole(const sphinx_core_t *core)
{
    return core->update.size > 0 && core->update.received == core->update.size;
}

/* work.c: sphinx_node_deadline() and sphinx_node_step() for the engine alone */
uint64_t sphinx_work_deadline(const sphinx_node_t *node);
uint64_t sphinx_work_step(sphinx_node_t *node);

/* directory.c */

/* NULL, or why it is refused */
const char *sphinx_directory_load_fetched(sphinx_node_t *node);
void sphinx_directory_change_over(sphinx_node_t *node);

/* life.c: a stopped node forgets what its key has done */
void sphinx_node_release(sphinx_node_t *node);
/* 0, or why the node cannot run that engine as `self` of its directory */
int sphinx_node_check_entry(const sphinx_node_t *node, const sphinx_engine_t *engine,
                            const pki_node_t *self);
/* leaves a stopped node with the built-in directory, if there is one */
void sphinx_node_forget_directory(sphinx_node_t *node);

/* Tells the host if the engine wants the radio otherwise than it is. */
void sphinx_node_switch_radio(sphinx_node_t *node);
