/* SPDX-License-Identifier: LGPL-2.1-only */

#pragma once

/* What the engine's shared parts offer each other, and the two ways of routing in the folders
 * below. A routing decides where packets go and when. The shared timers are:
 *
 *   server.c      the wait for the application's answer
 *   client.c      the end of a message's life
 *   reply_keys.c  their expiry
 *   refresh.c     the next request for the serial or a block
 *   clock.c       the next time request
 *
 * A `_step` function returns whether it did something, and a `_deadline` one when it next will. */

#include "continuous/state.h"

/* first byte of a datagram that is not a packet */
enum {
    SPHINX_TYPE_RECEIPT = 1,
    SPHINX_TYPE_TIME_REQUEST,
    SPHINX_TYPE_TIME_ANSWER,
    SPHINX_TYPE_BLOCK_REQUEST,
    SPHINX_TYPE_BLOCK_ANSWER,
    SPHINX_TYPE_NOTE,
};

#define SPHINX_RECEIPT_SIZE (1 + SPHINX_MAC_SIZE)
#define SPHINX_TIME_SIZE    SPHINX_CONTROL_MAX

/* the verdict on a packet that is not dropped */
#define SPHINX_ACCEPTED SPHINX_DROP_COUNT

/* All but `check` are called only while the node runs. */
struct sphinx_routing {
    /* 0, or why the node cannot run as `self` */
    int (*check)(const pki_directory_t *dir, const pki_node_t *self);
    /* The node starts. The pool is empty. */
    void (*start)(sphinx_continuous_t *engine);
    /* The directory has changed, and with `rerouted` its routes have. May be NULL. */
    void (*follow)(sphinx_continuous_t *engine, uint64_t now, bool rerouted);
    /* false if the datagram is not one of this routing's */
    bool (*input)(sphinx_continuous_t *engine, uint64_t now, const pki_endpoint_t *from,
                  const uint8_t *datagram, size_t length, sphinx_output_t *out);
    /* The next hop has taken this cell's packet. The caller then releases the cell. */
    void (*receipted)(sphinx_continuous_t *engine, const sphinx_cell_t *cell);
    /* does the most urgent piece of work, its own or that of server.c, clock.c or refresh.c */
    void (*step)(sphinx_continuous_t *engine, uint64_t now, sphinx_output_t *out);
    /* of its own work */
    uint64_t (*deadline)(const sphinx_continuous_t *engine);
    /* As the engine's `send`, for a client that has the time. NULL if none is built. */
    int (*accept)(sphinx_continuous_t *engine, uint64_t now, const sphinx_request_t *request,
                  sphinx_id_t *id);
    /* may be NULL */
    void (*status)(const sphinx_continuous_t *engine, sphinx_status_t *status);
};

extern const sphinx_routing_t sphinx_cascade_routing;
extern const sphinx_routing_t sphinx_free_routing;

/* cascade/tables.c: the engine's `fit` */
bool sphinx_cascade_fit(sphinx_options_t *options, const pki_directory_t *dir,
                        const pki_node_t *self);

static inline bool sphinx_is_expired(const sphinx_continuous_t *engine, uint64_t now)
{
    return pki_is_expired(engine->core->directory, sphinx_time(engine->core, now) / 1000);
}

/* draw.c */

/* a uniform time below bound, which is not 0 */
uint32_t sphinx_draw_jitter(uint32_t bound);
/* a node with this role, other than not_id; NULL if there is none or the generator fails */
const pki_node_t *sphinx_draw_node(const sphinx_continuous_t *engine, unsigned role,
                                   unsigned not_id);

/* pool.c */

/* the memory that it takes, and how many packets of this directory fit into that */
size_t sphinx_pool_bytes(const sphinx_options_t *options, const pki_directory_t *dir);
size_t sphinx_pool_capacity(const sphinx_options_t *options, const pki_directory_t *dir);
/* cuts an empty pool into cells for the engine's format */
void sphinx_pool_init(sphinx_continuous_t *engine);
static inline sphinx_cell_t *sphinx_pool_cell(const sphinx_continuous_t *engine, size_t index)
{
    return (sphinx_cell_t *)(void *)(engine->cells + index * engine->cell_size);
}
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
void sphinx_pool_drop_all(sphinx_continuous_t *engine, sphinx_cell_state_t state,
                          sphinx_drop_t reason);
size_t sphinx_pool_count(const sphinx_continuous_t *engine, sphinx_cell_state_t state);
/* the packet that has waited longest to be processed, or NULL; `out` traces it */
sphinx_cell_t *sphinx_pool_next_received(const sphinx_continuous_t *engine, sphinx_output_t *out);

/* link.c */

/* Takes a packet in, unless it is a repeat or the routing's `verdict` is a reason to drop it.
 * Returns whether it has earned a receipt. `cell` is NULL unless it is new. */
bool sphinx_link_take(sphinx_continuous_t *engine, const uint8_t *packet, sphinx_drop_t verdict,
                      sphinx_cell_t **cell, sphinx_output_t *out);
void sphinx_link_give_receipt(const pki_endpoint_t *to, const uint8_t gamma[SPHINX_MAC_SIZE],
                              sphinx_output_t *out);
void sphinx_link_receipt(sphinx_continuous_t *engine, const pki_endpoint_t *from,
                         const uint8_t *receipt);
/* the packet whose transmission, the first or a further one, is due soonest; or NULL */
sphinx_cell_t *sphinx_link_next(const sphinx_continuous_t *engine);
/* when that may leave */
uint64_t sphinx_link_deadline(const sphinx_continuous_t *engine);
/* sends a packet, which then waits for its receipt until `again` */
void sphinx_link_transmit(sphinx_continuous_t *engine, sphinx_cell_t *cell, const pki_node_t *next,
                          uint64_t again, sphinx_output_t *out);

/* hop.c */

/* whether the routing lets a packet go on to `next`, after a delivery here or without one */
typedef bool (*sphinx_permits_t)(const sphinx_continuous_t *engine, const pki_node_t *next,
                                 bool deliver);
/* processes a received packet as a mix or a server */
void sphinx_hop_process(sphinx_continuous_t *engine, uint64_t now, sphinx_cell_t *cell,
                        sphinx_permits_t permits, sphinx_output_t *out);

/* server.c */

/* handles an unwrapped packet that had the deliver bit */
void sphinx_server_deliver(sphinx_continuous_t *engine, uint64_t now, sphinx_cell_t *cell,
                           const uint8_t key[SPHINX_KEY_SIZE], sphinx_output_t *out);
int sphinx_server_reply(sphinx_continuous_t *engine, const sphinx_id_t *id,
                        sphinx_answer_status_t status, const uint8_t *data, size_t length);
bool sphinx_server_step(sphinx_continuous_t *engine, uint64_t now);
uint64_t sphinx_server_deadline(const sphinx_continuous_t *engine);

/* client.c */

/* frees a message's entry, and leaves its result to a step; `evicted` must have room */
void sphinx_client_evict(sphinx_continuous_t *engine, sphinx_message_t *message);
/* a free entry for a message, which one whose `expires` is 0 gives up if need be; or NULL */
sphinx_message_t *sphinx_client_room(sphinx_continuous_t *engine);
/* fills that in; 0 or SPHINX_ERR_CRYPTO */
int sphinx_client_accept(sphinx_continuous_t *engine, sphinx_message_t *message,
                         const sphinx_request_t *request, sphinx_id_t *id);
/* false once a new directory has left a message no server, or no room */
bool sphinx_client_can_carry(const sphinx_continuous_t *engine, const sphinx_message_t *message);
/* handles a received packet that has the token of `entry` */
void sphinx_client_take_reply(sphinx_continuous_t *engine, uint64_t now, sphinx_cell_t *cell,
                              sphinx_reply_keys_entry_t *entry, sphinx_output_t *out);
/* Every step begins with this. It discards a message that has expired, or any once stopped. */
bool sphinx_client_discard_step(sphinx_continuous_t *engine, uint64_t now, sphinx_output_t *out);
uint64_t sphinx_client_discard_deadline(const sphinx_continuous_t *engine);

/* build.c. The routing sets `carrying` and the builder's path, and adds each hop. */

/* takes a cell, and draws the packet's key; one scalar multiplication */
int sphinx_build_begin(sphinx_continuous_t *engine);
/* NULL once every hop has been added */
const pki_node_t *sphinx_build_next_hop(const sphinx_continuous_t *engine);
/* writes the packet, and into the free `entry` what reads its reply */
int sphinx_build_seal(sphinx_continuous_t *engine, uint64_t now, uint32_t epoch,
                      sphinx_reply_keys_entry_t *entry);
/* The sealed packet is to leave at `due`. Its message's `tries` already count it. */
void sphinx_build_hold(sphinx_continuous_t *engine, uint64_t due, sphinx_output_t *out);
/* gives up the packet under construction, if there is one */
void sphinx_build_abort(sphinx_continuous_t *engine);

/* reply_keys.c */

/* the message in flight with this id, or NULL */
sphinx_message_t *sphinx_message_find(const sphinx_continuous_t *engine, const sphinx_id_t *id);
/* a free entry, for which the least useful one may be wiped */
sphinx_reply_keys_entry_t *sphinx_reply_keys_take(sphinx_continuous_t *engine);
/* those whose token the cell's packet has, or NULL */
sphinx_reply_keys_entry_t *sphinx_reply_keys_find(const sphinx_continuous_t *engine,
                                                  const sphinx_cell_t *cell);
/* wipes those that have expired */
void sphinx_reply_keys_expire(sphinx_continuous_t *engine, uint64_t now);
uint64_t sphinx_reply_keys_deadline(const sphinx_continuous_t *engine);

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
/* makes sure of the time within `within_ms`, if the node takes it from a clock */
void sphinx_clock_check(sphinx_continuous_t *engine, uint64_t now, uint32_t within_ms);
void sphinx_clock_import(sphinx_continuous_t *engine, const sphinx_fact_t *fact);
void sphinx_clock_export(const sphinx_continuous_t *engine);
void sphinx_clock_stop(sphinx_continuous_t *engine);
void sphinx_clock_request(sphinx_continuous_t *engine, uint64_t now, const pki_endpoint_t *from,
                          const uint8_t *request, sphinx_output_t *out);
void sphinx_clock_answer(sphinx_continuous_t *engine, uint64_t now, const uint8_t *answer,
                         sphinx_output_t *out);
bool sphinx_clock_step(sphinx_continuous_t *engine, uint64_t now, sphinx_output_t *out);
uint64_t sphinx_clock_deadline(const sphinx_continuous_t *engine);
