/* SPDX-License-Identifier: LGPL-2.1-only */

#pragma once

/**
 * @ingroup     sphinx
 * @{
 * @file
 * @brief       A node's protocol logic, with no I/O, clock, heap or globals (internal)
 *
 * The caller owns the memory. It passes datagrams to sphinx_engine_input(), calls
 * sphinx_engine_step() whenever sphinx_engine_deadline() has come, and acts on the output of both.
 * `now` is always milliseconds on a clock that never falls.
 */

#include "sphinx/packet.h"
#include "sphinx/replay.h"
#include "sphinx/stats.h"

#ifdef __cplusplus
extern "C" {
#endif

#define SPHINX_NEVER       UINT64_MAX /**< the deadline of an idle engine */
#define SPHINX_NONCE_SIZE  16         /**< bytes in the nonce of a time request */
#define SPHINX_CONTROL_MAX 41         /**< most bytes in a datagram that is not a packet */

/** @brief  The life of a packet in the pool, and what `at` means in each state */
typedef enum {
    SPHINX_CELL_FREE,      /**< no packet */
    SPHINX_CELL_RECEIVED,  /**< not yet processed; its place in the order of arrival */
    SPHINX_CELL_BUILDING,  /**< the node's own packet, under construction */
    SPHINX_CELL_AWAITING,  /**< a SURB that waits for an answer; when to stop waiting */
    SPHINX_CELL_PROCESSED, /**< its delay starts with the next step; the delay */
    SPHINX_CELL_HELD,      /**< when to send it, for the first time or again */
} sphinx_cell_state_t;

/** @brief  Room for one packet */
typedef struct {
    uint64_t at;                       /**< see ::sphinx_cell_state_t */
    uint16_t next;                     /**< id of the next hop */
    uint8_t state;                     /**< a ::sphinx_cell_state_t */
    uint8_t tries;                     /**< transmissions so far */
    uint8_t packet[SPHINX_PACKET_MAX]; /**< changed in place */
} sphinx_cell_t;

/** @brief  A message in flight */
typedef struct {
    uint64_t due;                         /**< when to transmit or discard it */
    sphinx_result_cb_t callback;          /**< handed back with the result */
    void *arg;                            /**< likewise */
    uint16_t recipient;                   /**< 0 if the entry is free */
    uint8_t tries;                        /**< transmissions so far */
    uint8_t length;                       /**< bytes of @p data */
    sphinx_id_t id;                       /**< the same in each transmission */
    uint8_t data[CONFIG_SPHINX_DATA_MAX]; /**< the engine's own copy */
} sphinx_message_t;

/** @brief  A transmission whose reply may still come */
typedef struct {
    uint64_t sent;            /**< when it was built */
    sphinx_reply_keys_t keys; /**< reads the reply */
    sphinx_id_t id;           /**< of its message */
    uint8_t kind;             /**< a message or a decoy; 0 if the entry is free */
} sphinx_ticket_t;

/** @brief  An answer that is kept for copies of its message */
typedef struct {
    sphinx_id_t id;                       /**< of the message */
    uint8_t length;                       /**< 0 if the entry is free */
    uint8_t data[CONFIG_SPHINX_DATA_MAX]; /**< the answer */
} sphinx_answer_t;

/** @brief  The engine's tables, zeroed. Each has one entry or more, unless no role needs it */
typedef struct {
    sphinx_cell_t *cells;       /**< the pool */
    size_t cell_count;          /**< entries */
    uint32_t *recent;           /**< fingerprints of the latest packets */
    size_t recent_count;        /**< entries */
    uint32_t *tags;             /**< mix and server: replay tags */
    size_t tag_count;           /**< entries, for two epochs */
    sphinx_id_t *ids;           /**< server: the latest messages */
    size_t id_count;            /**< entries */
    sphinx_answer_t *answers;   /**< server: the latest answers */
    size_t answer_count;        /**< entries */
    sphinx_message_t *messages; /**< client: in flight */
    size_t message_count;       /**< entries */
    sphinx_ticket_t *tickets;   /**< client: transmissions */
    size_t ticket_count;        /**< entries */
    sphinx_builder_t *builder;  /**< client: one */
} sphinx_memory_t;

/** @brief  Network time, and the exchange that brings it */
typedef struct {
    bool known;          /**< whether the node has the time */
    uint64_t offset;     /**< Unix milliseconds minus `now`, modulo 2^64 */
    uint64_t not_before; /**< the time before the last correction */
    struct {
        uint64_t due;                     /**< when to ask next */
        uint64_t sent;                    /**< when the open request left */
        uint16_t clock;                   /**< who was asked; 0 if no request is open */
        uint8_t nonce[SPHINX_NONCE_SIZE]; /**< of that request */
        uint8_t key[SPHINX_KEY_SIZE];     /**< checks its answer */
    } ask;                                /**< as a node that asks */
    struct {
        uint64_t free_at;                 /**< when the next request is taken */
        pki_endpoint_t from;              /**< where the answer goes */
        uint16_t asker;                   /**< 0 if no request waits */
        uint8_t nonce[SPHINX_NONCE_SIZE]; /**< of that request */
    } tell;                               /**< as a clock */
} sphinx_clock_t;

/** @brief  One node's state */
typedef struct {
    sphinx_memory_t memory; /**< the caller's tables */
    uint32_t pace_ms;       /**< option: shortest time from one packet to the next */
    bool ask_clocks;        /**< option: take the time from the directory's clocks */
    bool trace;             /**< option: events say which packet became which */
    bool history_lost;      /**< the key may have been used before; see sphinx_replay_t */

    const pki_directory_t *directory; /**< while running */
    const pki_node_t *self;           /**< NULL unless running */
    psa_key_id_t key;                 /**< the node's private key */
    sphinx_format_t format;           /**< of the directory */
    sphinx_clock_t clock;             /**< network time */
    sphinx_replay_t replay;           /**< outlives a stop */
    sphinx_stats_t stats;             /**< outlive a stop */

    uint64_t lost_at;      /**< when it first had the time after losing its tags, or SPHINX_NEVER */
    uint64_t arrivals;     /**< packets taken in; orders them */
    uint64_t link_free_at; /**< when the next packet may leave */
    uint64_t cover_due;    /**< the next slot, with cover on; 0 if none is drawn */
    size_t recent_next;    /**< where the next fingerprint goes */
    size_t id_next;        /**< where the next delivered id goes */
    size_t ids_stored;     /**< entries of `ids` in use */
    size_t answer_next;    /**< where the next answer goes */
    sphinx_cell_t *building;    /**< the packet under construction, or NULL */
    sphinx_message_t *carrying; /**< its message; NULL for a decoy */
} sphinx_engine_t;

/** @brief  What happened */
typedef enum {
    SPHINX_EVENT_NONE,          /**< nothing to report */
    SPHINX_EVENT_SENT,          /**< a message's first transmission is built */
    SPHINX_EVENT_RETRANSMITTED, /**< a later one is */
    SPHINX_EVENT_ACKNOWLEDGED,  /**< a result; the data is the answer */
    SPHINX_EVENT_DISCARDED,     /**< the other result */
    SPHINX_EVENT_RECEIVED,      /**< a new message; it waits for sphinx_engine_reply() */
    SPHINX_EVENT_FORWARDED,     /**< a packet was mixed; only with `trace` */
    SPHINX_EVENT_DROPPED,       /**< a datagram was dropped */
    SPHINX_EVENT_TIME,          /**< a node that had no time has it from a clock */
} sphinx_event_kind_t;

/** @brief  An event, which owns its data */
typedef struct {
    sphinx_event_kind_t kind;             /**< decides which fields count */
    sphinx_drop_t reason;                 /**< of a drop */
    sphinx_result_cb_t callback;          /**< of a result */
    void *arg;                            /**< of a result */
    sphinx_id_t id;                       /**< of the message */
    uint8_t length;                       /**< bytes of @p data */
    uint8_t data[CONFIG_SPHINX_DATA_MAX]; /**< a message or an answer */
    struct {
        uint32_t in;   /**< start of the gamma that came in */
        uint32_t out;  /**< start of the gamma that will leave */
        uint16_t next; /**< who gets it; 0 if nothing is traced */
    } trace;           /**< only with `trace` */
} sphinx_event_t;

/** @brief  At most one datagram to send and one event */
typedef struct {
    const uint8_t *datagram;             /**< NULL, or valid until the engine is called again */
    size_t length;                       /**< bytes of @p datagram */
    pki_endpoint_t to;                   /**< where it goes */
    sphinx_event_t event;                /**< what happened */
    uint8_t control[SPHINX_CONTROL_MAX]; /**< holds a datagram that is not a packet */
} sphinx_output_t;

/** @brief  Sets up a stopped engine that has no time, with all options off */
void sphinx_engine_init(sphinx_engine_t *engine, const sphinx_memory_t *memory);

/**
 * @brief   Starts a stopped engine, with a directory that has passed every check
 * @pre     @p self is in @p directory, has no role beyond SPHINX_ROLES, and owns @p key
 */
void sphinx_engine_start(sphinx_engine_t *engine, uint64_t now, const pki_directory_t *directory,
                         const pki_node_t *self, psa_key_id_t key);

/**
 * @brief   Goes on after `directory` has changed, but not the packet format or the node's entry
 *
 * A message to a node that is no longer a server is not sent again. It still waits for its reply.
 *
 * @param   self    where that entry is now
 */
void sphinx_engine_follow(sphinx_engine_t *engine, uint64_t now, const pki_node_t *self);

/** @brief  Makes a stopped engine forget the packets and messages that it has seen */
void sphinx_engine_forget(sphinx_engine_t *engine);

/** @brief  Drops the pool. The steps that are then due discard the messages in flight */
void sphinx_engine_stop(sphinx_engine_t *engine);

/**
 * @brief   Sets the time from a trusted source. Time stands still after a step back
 * @retval  SPHINX_ERR_TIME_STEP    it is more than @p skew_s behind the node's, or after 2106
 */
int sphinx_engine_set_time(sphinx_engine_t *engine, uint64_t now, uint64_t unix_ms,
                           uint32_t skew_s);

/** @brief  The network time in Unix milliseconds; 0 if the node has none */
uint64_t sphinx_engine_time(const sphinx_engine_t *engine, uint64_t now);

/** @brief  Milliseconds until a running node that has lost its tags accepts new packets again */
uint64_t sphinx_engine_wait(const sphinx_engine_t *engine, uint64_t now);

/** @brief  Takes in a datagram of any length and content. Does no public-key work */
void sphinx_engine_input(sphinx_engine_t *engine, uint64_t now, const pki_endpoint_t *from,
                         const uint8_t *datagram, size_t length, sphinx_output_t *out);

/** @brief  Does the most urgent piece of work: at most two scalar multiplications */
void sphinx_engine_step(sphinx_engine_t *engine, uint64_t now, sphinx_output_t *out);

/** @brief  When the next step is due. Any other call may change it */
uint64_t sphinx_engine_deadline(const sphinx_engine_t *engine);

/**
 * @brief   Accepts a copy of a message. It will end in exactly one result event
 *
 * @param[out] id   may be NULL
 *
 * @return  0, or SPHINX_ERR_STOPPED, _NOT_CLIENT, _NO_TIME, _DESTINATION, _NOT_SERVER, _TOO_LONG,
 *          _IN_FLIGHT or _CRYPTO
 */
int sphinx_engine_send(sphinx_engine_t *engine, uint64_t now, unsigned recipient,
                       const uint8_t *data, size_t length, sphinx_result_cb_t callback, void *arg,
                       sphinx_id_t *id);

/**
 * @brief   Answers a received message; without data, acknowledges it
 * @return  0, or SPHINX_ERR_STOPPED, _TOO_LONG (the message still waits) or _NO_REQUEST
 */
int sphinx_engine_reply(sphinx_engine_t *engine, const sphinx_id_t *id, const uint8_t *data,
                        size_t length);

#ifdef __cplusplus
}
#endif

/** @} */
