/* SPDX-License-Identifier: LGPL-2.1-only */

#pragma once

/* Each file calls only those listed before it: engines.c, status.c, work.c, life.c, and then
 * directory.c and identity.c. */

#include "sphinx/node.h"

/* engines.c: NULL if this build has none for that entry */
const sphinx_engine_t *sphinx_engine_for(const pki_directory_t *dir, const pki_node_t *self);

/* status.c: the node's entry; NULL without a key and a directory that has it */
const pki_node_t *sphinx_node_self(const sphinx_node_t *node);

/* life.c: a stopped node forgets what its key has done */
void sphinx_node_release(sphinx_node_t *node);

/* Tells the host if the engine wants the radio otherwise than it is. */
void sphinx_node_switch_radio(sphinx_node_t *node);
