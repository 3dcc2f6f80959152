/* SPDX-License-Identifier: LGPL-2.1-only */

#pragma once

/* Free routes: each packet has a random path, and a random delay at each hop. The timers:
 *
 *   relay.c   the end of a mixing delay, the wait for a receipt, the pace
 *   create.c  the wait for a reply, the next cover slot, the share of the channel */

#include "continuous/internal.h"

/* delay.c */

/* gives each processed packet its mixing delay */
void sphinx_delays_start(sphinx_continuous_t *engine, uint64_t now);

/* share.c */

/* a first transmission of a packet has had its receipt, or not */
void sphinx_share_note(sphinx_continuous_t *engine, bool prompt);
/* the node has made a packet */
void sphinx_share_spend(sphinx_continuous_t *engine, uint64_t now);
/* it has refused a message, which ends its burst the sooner */
void sphinx_share_refuse(sphinx_continuous_t *engine, uint64_t now);

/* decoy.c */

/* one scalar multiplication, before the first slot */
int sphinx_decoy_start(sphinx_continuous_t *engine);
/* NULL if the generator fails */
const pki_node_t *sphinx_decoy_draw(const sphinx_continuous_t *engine);
/* a message or a decoy goes to this server */
void sphinx_decoy_count(sphinx_continuous_t *engine, unsigned server);

/* relay.c */

/* whether so many packets wait for their receipts that the node should make no new one */
bool sphinx_relay_is_backed_up(const sphinx_continuous_t *engine);
void sphinx_relay_packet(sphinx_continuous_t *engine, const pki_endpoint_t *from,
                         const uint8_t *packet, sphinx_output_t *out);
void sphinx_relay_receipted(sphinx_continuous_t *engine, const sphinx_cell_t *cell);
bool sphinx_relay_step(sphinx_continuous_t *engine, uint64_t now, sphinx_output_t *out);
uint64_t sphinx_relay_deadline(const sphinx_continuous_t *engine);

/* create.c */

int sphinx_create_accept(sphinx_continuous_t *engine, uint64_t now, const sphinx_request_t *request,
                         sphinx_id_t *id);
/* `rerouted` says whether the routes are new, and not only the members */
void sphinx_create_follow(sphinx_continuous_t *engine, uint64_t now, bool rerouted);
void sphinx_create_step(sphinx_continuous_t *engine, uint64_t now, sphinx_output_t *out);
uint64_t sphinx_create_deadline(const sphinx_continuous_t *engine);
