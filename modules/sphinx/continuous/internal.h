/* SPDX-License-Identifier: LGPL-2.1-only */

#pragma once

/* What the engine's parts offer each other. Each has its timers:
 *
 *   link.c    the end of a mixing delay, the wait for a receipt, the pace
 *   server.c  the wait for the application's answer
 *   client.c  the wait for a reply, the next cover slot
 *   ticket.c  the expiry of reply keys
 *   refresh.c the next request for the serial or a block
 *   clock.c   the next time request
 *
 * A `_step` function returns whether it did something, and a `_deadline` one when it next will. */

#include "state.h"

/* first byte of a datagram that is not a packet */
enum {
    SPHINX_TYPE_RECEIPT = 1,
    SPHINX_TYPE_TIME_REQUEST,
    SPHINX_TYPE_TIME_ANSWER,
    SPHINX_TYPE_BLOCK_REQUEST,
    SPHINX_TYPE_BLOCK_ANSWER,
};

#define SPHINX_RECEIPT_SIZE (1 + SPHINX_MAC_SIZE)
#define SPHINX_TIME_SIZE    SPHINX_CONTROL_MAX

static inline bool sphinx_is_expired(const sphinx_continuous_t *engine, uint64_t now)
{
    return pki_is_expired(engine->core->directory, sphinx_time(engine->core, now) / 1000);
}

/* draw.c */

/* a uniform time below bound, which is not 0 */
uint32_t sphinx_draw_jitter(uint32_t bound);
/* an exponentially distributed time */
SPHINX_MUST_CHECK int sphinx_draw_delay(uint32_t mean_ms, uint64_t *delay_ms);
/* a node with this role, other than not_id; NULL if there is none or the generator fails */
const pki_node_t *sphinx_draw_node(const sphinx_continuous_t *engine, unsigned role,
                                   unsigned not_id);

/* pool.c */

/* links the cells of a new engine */
void sphinx_pool_init(sphinx_continuous_t *engine);
/* NULL if the pool is full */
sphinx_cell_t *sphinx_pool_take(sphinx_continuous_t *engine, sphinx_cell_state_t state);
/* the cell in this state with the lowest `at`, or NULL */
static inline sphinx_cell_t *sphinx_pool_first(const sphinx_continuous_t *engine,
                                               sphinx_cell_state_t state)
{
    return engine->first[state];
}
/* the one after it in that order, or NULL */
sphinx_cell_t *sphinx_pool_after(const sphinx_continuous_t *engine, const sphinx_cell_t *cell);
/* gives a cell that is in use another state or time */
void sphinx_pool_move(sphinx_continuous_t *engine, sphinx_cell_t *cell, sphinx_cell_state_t state,
                      uint64_t at);
void sphinx_pool_release(sphinx_continuous_t *engine, sphinx_cell_t *cell);
/* adds to out's event where a cell goes, if the node traces */
void sphinx_trace(const sphinx_continuous_t *engine, const sphinx_cell_t *cell,
                  sphinx_output_t *out);
/* counts a drop and releases the cell */
void sphinx_pool_drop(sphinx_continuous_t *engine, sphinx_cell_t *cell, sphinx_drop_t reason,
                      sphinx_output_t *out);
/* draws the mixing delay of a packet that is ready to leave */
void sphinx_pool_mix(sphinx_continuous_t *engine, sphinx_cell_t *cell);
/* the same, for a delay that starts at `from` */
void sphinx_pool_mix_from(sphinx_continuous_t *engine, sphinx_cell_t *cell, uint64_t from);
/* starts the delays that were drawn since the last step */
void sphinx_pool_start_delays(sphinx_continuous_t *engine, uint64_t now);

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

/* link.c */

/* whether so many packets wait for their receipts that the node should make no new one */
bool sphinx_link_is_backed_up(const sphinx_continuous_t *engine);

void sphinx_link_packet(sphinx_continuous_t *engine, const pki_endpoint_t *from,
                        const uint8_t *packet, sphinx_output_t *out);
void sphinx_link_receipt(sphinx_continuous_t *engine, const pki_endpoint_t *from,
                         const uint8_t *receipt);
bool sphinx_link_step(sphinx_continuous_t *engine, uint64_t now, sphinx_output_t *out);
uint64_t sphinx_link_deadline(const sphinx_continuous_t *engine);

/* hop.c */

/* processes a received packet as a mix or a server */
void sphinx_hop_process(sphinx_continuous_t *engine, uint64_t now, sphinx_cell_t *cell,
                        sphinx_output_t *out);

/* server.c */

/* handles an unwrapped packet that had the deliver bit */
void sphinx_server_deliver(sphinx_continuous_t *engine, uint64_t now, sphinx_cell_t *cell,
                           const uint8_t key[SPHINX_KEY_SIZE], sphinx_output_t *out);
int sphinx_server_reply(sphinx_continuous_t *engine, const sphinx_id_t *id,
                        sphinx_answer_status_t status, const uint8_t *data, size_t length);
bool sphinx_server_step(sphinx_continuous_t *engine, uint64_t now);
uint64_t sphinx_server_deadline(const sphinx_continuous_t *engine);

/* client.c */

int sphinx_client_send(sphinx_continuous_t *engine, uint64_t now, const sphinx_request_t *request,
                       sphinx_id_t *id);
/* handles a received packet if it is a reply */
bool sphinx_client_take_reply(sphinx_continuous_t *engine, uint64_t now, sphinx_cell_t *cell,
                              sphinx_output_t *out);
/* discards a message that has run out of tries, or any message of a stopped engine */
bool sphinx_client_discard_step(sphinx_continuous_t *engine, uint64_t now, sphinx_output_t *out);
uint64_t sphinx_client_discard_deadline(const sphinx_continuous_t *engine);

/* create.c */

void sphinx_create_step(sphinx_continuous_t *engine, uint64_t now, sphinx_output_t *out);
uint64_t sphinx_create_deadline(const sphinx_continuous_t *engine);
/* gives up the packet under construction, if there is one */
void sphinx_create_abort(sphinx_continuous_t *engine);

/* ticket.c */

/* the message in flight with this id, or NULL */
sphinx_message_t *sphinx_message_find(const sphinx_continuous_t *engine, const sphinx_id_t *id);
/* whether a message may be transmitted once more */
static inline bool sphinx_message_has_tries(const sphinx_continuous_t *engine,
                                            const sphinx_message_t *message)
{
    return message->tries < engine->core->directory->params.tries + message->spare;
}
/* a free ticket, or else the least useful one */
sphinx_ticket_t *sphinx_ticket_take(sphinx_continuous_t *engine);
sphinx_ticket_t *sphinx_ticket_find(const sphinx_continuous_t *engine, const uint8_t *token);
/* wipes the tickets whose packets no node accepts any more */
void sphinx_ticket_expire(sphinx_continuous_t *engine, uint64_t now);
uint64_t sphinx_ticket_deadline(const sphinx_continuous_t *engine);

/* refresh.c */

void sphinx_refresh_start(sphinx_continuous_t *engine, uint64_t now);
void sphinx_refresh_follow(sphinx_continuous_t *engine, uint64_t now);
/* asks a clock now whether it knows the node, with or without `refresh_s` */
void sphinx_refresh_probe(sphinx_continuous_t *engine);
void sphinx_refresh_request(sphinx_continuous_t *engine, const pki_endpoint_t *from,
                            const uint8_t *request, size_t length, sphinx_output_t *out);
void sphinx_refresh_answer(sphinx_continuous_t *engine, uint64_t now, const uint8_t *answer,
                           size_t length, sphinx_output_t *out);
bool sphinx_refresh_step(sphinx_continuous_t *engine, uint64_t now, sphinx_output_t *out);
uint64_t sphinx_refresh_deadline(const sphinx_continuous_t *engine);

/* clock.c */

void sphinx_clock_start(sphinx_continuous_t *engine, uint64_t now);
void sphinx_clock_follow(sphinx_continuous_t *engine, uint64_t now);
void sphinx_clock_stop(sphinx_continuous_t *engine);
void sphinx_clock_request(sphinx_continuous_t *engine, uint64_t now, const pki_endpoint_t *from,
                          const uint8_t *request, sphinx_output_t *out);
void sphinx_clock_answer(sphinx_continuous_t *engine, uint64_t now, const uint8_t *answer,
                         sphinx_output_t *out);
bool sphinx_clock_step(sphinx_continuous_t *engine, uint64_t now, sphinx_output_t *out);
uint64_t sphinx_clock_deadline(const sphinx_continuous_t *engine);
