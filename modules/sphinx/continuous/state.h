/* SPDX-License-Identifier: LGPL-2.1-only */

#pragma once

/* What a node of a continuous network keeps. Outside this folder, only its size counts. */

#include "continuous/cascade/state.h"
#include "continuous/free/state.h"
#include "continuous/limits.h"
#include "continuous/message.h"
#include "continuous/replay.h"
#include "core/deliveries.h"
#include "packet/packet.h"

/** @brief  The life of a packet in the pool, and what `at` means in each state */
typedef enum {
    SPHINX_CELL_FREE,      /**< no packet */
    SPHINX_CELL_RECEIVED,  /**< not yet processed; nothing, so they keep their order of arrival */
    SPHINX_CELL_BUILDING,  /**< the node's own packet, under construction */
    SPHINX_CELL_AWAITING,  /**< a SURB that waits for an answer; when to stop waiting */
    SPHINX_CELL_PROCESSED, /**< ready to leave; for a reply, the end of its `answer_ms` */
    SPHINX_CELL_HELD,      /**< when to send it for the first time */
    SPHINX_CELL_SENT,      /**< waits for its receipt; when to send it again */
    SPHINX_CELL_KEPT,      /**< at a first mix: waits for the next last phase; nothing */
    SPHINX_CELL_STATES,    /**< how many there are */
} sphinx_cell_state_t;

/** @brief  Room for one packet. Only pool.c changes `at`, `state` and the links */
typedef struct sphinx_cell {
    uint64_t at;      /**< see ::sphinx_cell_state_t */
    uint16_t earlier; /**< index of the cell before it in its state's ring */
    uint16_t later;   /**< index of the one after it */
    uint16_t from;    /**< in a cascade: id of the hop before */
    uint16_t next;    /**< id of the next hop */
    uint8_t state;    /**< a ::sphinx_cell_state_t */
    uint8_t tries;    /**< transmissions so far */
    bool is_note;     /**< in a cascade: it has a note in the place of a packet */
    uint8_t packet[]; /**< changed in place. In a cascade, a mark follows it */
} sphinx_cell_t;

/** @brief  Bytes in a cell for a packet of this size */
#define SPHINX_CELL_SIZE(size) \
    SPHINX_ROOM(offsetof(sphinx_cell_t, packet) + (size) + SPHINX_PERIOD_MARK_SIZE, uint8_t)

/** @brief  The packet for which a pool with `options.clients` is sized; of larger ones fewer fit */
#define SPHINX_PACKET_OF_TWO \
    (SPHINX_PACKET_MAX - 2 * (CONFIG_SPHINX_MIXES_MAX - PKI_MIXES_MIN) * SPHINX_ROUTING_SIZE)

/** @brief  A transmission whose reply may still come */
typedef struct {
    uint64_t sent;            /**< when it was built */
    uint64_t expires;         /**< when to wipe this */
    uint32_t epoch;           /**< of its packet */
    sphinx_reply_keys_t keys; /**< reads the reply */
    sphinx_id_t id;           /**< of its message */
    uint8_t kind;             /**< a message or a decoy; 0 if the entry is free */
} sphinx_reply_keys_entry_t;

/** @brief  The exchange that brings the time */
typedef struct {
    struct {
        uint64_t due;                     /**< when to ask next */
        uint64_t sent;                    /**< when the open request left */
        uint16_t clock;                   /**< who was asked; 0 if no request is open */
        uint8_t nonce[SPHINX_NONCE_SIZE]; /**< of that request */
        uint8_t key[SPHINX_KEY_SIZE];     /**< checks its answer */
        uint16_t doubted;                 /**< who has last named a far time; 0 if nobody has */
        uint8_t unanswered;               /**< requests in a row */
        uint64_t doubted_offset;          /**< that time, as `time_offset` would be */
        uint64_t offset;                  /**< `time_offset` when it last asked or was told */
    } ask;                                /**< as a node that asks */
    struct {
        uint64_t free_at;                 /**< when the next request is taken */
        pki_endpoint_t from;              /**< where the answer goes */
        uint16_t asker;                   /**< 0 if no request waits */
        uint8_t nonce[SPHINX_NONCE_SIZE]; /**< of that request */
        uint32_t stored; /**< a Unix second that its time has not reached; 0 if none is known */
    } tell;              /**< as a clock */
} sphinx_clock_t;

/** @brief  The exchange that brings a new directory */
typedef struct {
    uint64_t due;                                /**< when to ask for the serial, or ask again */
    uint64_t block_due;                          /**< when to ask for the next block */
    uint64_t stay_ends;                          /**< when a fetch leaves its clock for another */
    uint32_t after;                              /**< of the open request */
    uint32_t offset;                             /**< likewise */
    uint16_t clock;                              /**< who is asked; 0 during a pause */
    uint8_t tries;                               /**< transmissions; 0 if no request is open */
    bool stranger;                               /**< the last answer did not know the node */
    uint8_t nonce[SPHINX_REFRESH_NONCE_SIZE];    /**< of the open request */
    uint8_t datagram[SPHINX_BLOCK_DATAGRAM_MAX]; /**< the one that is being sent */
} sphinx_refresh_t;

/** @brief  What a way of routing does: see internal.h */
typedef struct sphinx_routing sphinx_routing_t;

/** @brief  One node. The core's options give the length of each table */
typedef struct {
    sphinx_core_t *core;            /**< the node */
    sphinx_format_t format;         /**< of the directory */
    sphinx_clock_t clock;           /**< asks for the time, or tells it */
    sphinx_refresh_t refresh;       /**< asks for the directory, or serves it */
    uint32_t routes_serial;         /**< of the routes that it follows */
    uint32_t notice_serial;         /**< of the last notice that the application has had */
    sphinx_replay_t replay;         /**< mix and server; outlives a stop */
    sphinx_deliveries_t deliveries; /**< server; outlives a stop */

    uint8_t *cells;    /**< the pool */
    size_t cell_size;  /**< bytes from one cell to the next, which depends on the format */
    size_t cell_count; /**< how many there are */
    sphinx_cell_t *first[SPHINX_CELL_STATES]; /**< each state's ring, by rising `at`, or NULL */
    size_t cells_used;                        /**< cells that are not free */
    uint32_t *recent;                         /**< fingerprints of the latest packets */
    size_t recent_next;                       /**< where the next one goes */
    uint64_t link_free_at;                    /**< when the next packet may leave */

    sphinx_message_t *messages;            /**< client: in flight */
    sphinx_reply_keys_entry_t *reply_keys; /**< client: transmissions */
    sphinx_builder_t *builder;             /**< client: one */
    sphinx_cell_t *building;               /**< the packet under construction, or NULL */
    sphinx_message_t *carrying;            /**< its message; NULL for a decoy */

    sphinx_evicted_t evicted[SPHINX_BACKLOG]; /**< client: results that are still to be told */
    uint8_t evictions;                        /**< how many */
    uint8_t burst; /**< in a cascade: messages accepted since the last step */

    sphinx_client_seat_t *seats; /**< first mix of a cascade: one for each client */
    uint16_t *owing; /**< last mix of a cascade: the server of each packet that has left */

    const sphinx_routing_t *routing; /**< the one that the directory names */
    union {
        sphinx_lockstep_t cascade; /**< the state of that */
        sphinx_free_t free;        /**< or of that */
    };
} sphinx_continuous_t;

/* What the engine allocates with these options, and these cells and seats */
#define SPHINX_CONTINUOUS_ROOM(pool, cell_size, seats, recent, tags, ids, answers, messages, keys) \
    (SPHINX_ROOM(1, sphinx_continuous_t) + (pool) * (cell_size) +                                  \
     SPHINX_ROOM(seats, sphinx_client_seat_t) + SPHINX_ROOM(seats, uint16_t) +                     \
     SPHINX_ROOM(recent, uint32_t) + SPHINX_ROOM(2 * (tags), uint32_t) +                           \
     SPHINX_DELIVERIES_ROOM(ids, answers) + SPHINX_ROOM(messages, sphinx_message_t) +              \
     SPHINX_ROOM(keys, sphinx_reply_keys_entry_t) + SPHINX_ROOM((messages) > 0, sphinx_builder_t))
