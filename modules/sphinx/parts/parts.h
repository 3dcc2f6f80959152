/* SPDX-License-Identifier: LGPL-2.1-only */

#pragma once

/* Long messages: the layer between a node and its engine. docs/specs/parts.md specifies it.
 *
 * Each part is a message of the engine's. Without the module sphinx_parts, all that is left is
 * what keeps a part from being taken for a message or an answer. */

#include "node/node.h"

/* The most bytes in a message or an answer of this node. It has a directory. */
size_t sphinx_parts_limit(const sphinx_node_t *node);

/* Like the engine's functions of these names, with up to sphinx_parts_limit() bytes */
int sphinx_parts_send(sphinx_node_t *node, const sphinx_request_t *request, sphinx_id_t *id);
int sphinx_parts_reply(sphinx_node_t *node, const sphinx_id_t *id, sphinx_answer_status_t status,
                       const uint8_t *data, size_t length);

/* Sees each event of the engine's first, and may change it or turn it into none. */
void sphinx_parts_filter(sphinx_node_t *node, sphinx_event_t *event);

/* The layer's own work, which goes before the engine's */
uint64_t sphinx_parts_deadline(const sphinx_node_t *node);
void sphinx_parts_step(sphinx_node_t *node, uint64_t now, sphinx_event_t *event);

/* After the application has seen an event. Its callback may have done anything to the node. */
void sphinx_parts_told(sphinx_node_t *node, const sphinx_event_t *event);

/* After the engine's stop: drops what a server has, and lets each transfer come to its result. */
void sphinx_parts_stop(sphinx_node_t *node);
