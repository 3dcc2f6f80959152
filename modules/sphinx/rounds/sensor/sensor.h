/* SPDX-License-Identifier: LGPL-2.1-only */

#pragma once

/**
 * @file
 * @brief       The state of a sensor in a network of rounds, whatever the number of sensors
 */

#include "core/engine.h"
#include "rounds/format/datagram.h"

/** @brief  How long a sensor listens for its gateway's answer */
#ifndef CONFIG_SPHINX_LISTEN_MS
#  define CONFIG_SPHINX_LISTEN_MS 200
#endif

#define SPHINX_ATTEMPTS_MAX      12     /**< uploads in a round */
#define SPHINX_FETCHES_MAX       32     /**< fetches in a round */
#define SPHINX_JOIN_GAP_MAX_MS   300000 /**< longest pause of a sensor that has no gateway */
#define SPHINX_FIRST_JOIN_MAX_MS 2000   /**< longest wait before the first join */
#define SPHINX_ROOT_MARK_SIZE    8      /**< bytes of a root that tell key sets apart */
#define SPHINX_ROUND_S_MAX       86400  /**< longest round that a directory allows */
#define SPHINX_DATA_MIN          39     /**< smallest data_size that it allows */

/** @brief  What a sensor needs of one version of the routes */
typedef struct {
    uint32_t serial;                 /**< as in the directory, like all fields here */
    uint32_t start;                  /**< first second in force */
    uint32_t expires;                /**< first second void */
    uint32_t round_s;                /**< 0 if the entry is free */
    uint32_t key_period_s;           /**< life of a key set */
    uint32_t first_period;           /**< of the tree */
    uint16_t periods;                /**< in the tree */
    uint8_t mixes;                   /**< in the cascade */
    uint8_t data_size;               /**< most bytes in a message */
    uint8_t tries;                   /**< rounds that may carry one message */
    uint8_t hash[PKI_HASH_SIZE];     /**< of the routes */
    uint8_t root[PKI_HASH_SIZE];     /**< of the tree */
    uint8_t first_mix[PKI_KEY_SIZE]; /**< its identity */
} sphinx_sensor_routes_t;

/** @brief  The public packet keys of one period */
typedef struct {
    uint32_t period;                     /**< which one */
    bool checked;                        /**< else the entry is free, or being fetched */
    uint8_t root[SPHINX_ROOT_MARK_SIZE]; /**< the start of the root that vouches for them */
    uint8_t keys[(CONFIG_SPHINX_CASCADE_MAX + 1) * PKI_KEY_SIZE]; /**< by place */
} sphinx_key_set_t;

/** @brief  A message from its acceptance to its result */
typedef struct {
    sphinx_result_cb_t callback;          /**< handed back with the result */
    void *arg;                            /**< likewise */
    uint32_t round;                       /**< in which it was accepted, or last sent */
    uint32_t sent;                        /**< when, in the low bits of the host's clock */
    uint8_t state;                        /**< waiting, sent or lost */
    uint8_t tries;                        /**< rounds that have carried it */
    uint8_t length;                       /**< bytes of @p data */
    sphinx_id_t id;                       /**< the same in each try */
    uint8_t data[CONFIG_SPHINX_DATA_MAX]; /**< the engine's own copy */
} sphinx_queued_t;

/** @brief  A packet whose reply may still come */
typedef struct {
    uint32_t round;         /**< its start */
    uint32_t serial;        /**< of its routes */
    uint8_t mixes;          /**< of its routes; 0 if no reply can come */
    uint8_t data_size;      /**< of its routes */
    bool taken;             /**< the gateway has said that it has the packet */
    sphinx_hop_keys_t keys; /**< read the reply */
} sphinx_sensor_ticket_t;

/** @brief  A wait after a fetch that brought nothing good */
typedef struct {
    uint8_t rounds;   /**< that have yet to begin before the next try */
    uint8_t failures; /**< in a row */
} sphinx_pause_t;

/** @brief  A sensor */
typedef struct {
    sphinx_core_t *core;    /**< the node's */
    sphinx_queued_t *queue; /**< `options.messages` entries, the oldest first */
    uint32_t queued;        /**< entries in use */

    /** All that decides what happens on the air */
    sphinx_sensor_routes_t older, newer;
    sphinx_key_set_t key_sets[2]; /**< likewise: for now, and for the next change */

    struct {
        uint32_t serial; /**< of the routes of the last valid reply */
        uint32_t second; /**< the start of its key period */
    } floor;             /**< no message goes below it. It must never show to others */
    uint32_t notice;     /**< serial of the last notice that the application has heard */
    uint32_t saved;      /**< serial of the routes in the history */
    bool unsaved;        /**< the floor or the notice is ahead of the history */
    uint8_t pieces;      /**< of the routes, while the history is imported */

    struct {
        uint64_t offset; /**< Unix milliseconds minus the host's, modulo 2^64 */
        uint64_t steady; /**< follows @p offset, but no faster than a crystal drifts */
        uint64_t told;   /**< host's time of the last response */
        bool known;      /**< whether the gateway has told the time */
    } clock;             /**< network time */

    struct {
        uint64_t quiet;   /**< host's time before which nothing is sent */
        uint32_t start;   /**< in Unix seconds */
        uint32_t end;     /**< the next one's start; 0 before the first */
        uint32_t round_s; /**< its length */
        uint8_t phase;    /**< what comes next */
        bool left;        /**< the time has stepped back out of it */
        uint8_t away;     /**< rounds, with this one, whose packets must not open */
    } round;              /**< the current one */

    struct {
        uint64_t heard;                             /**< host's time of the last answer */
        uint64_t sent;                              /**< host's time of the last request */
        uint64_t join_at;                           /**< host's time before which none is sent */
        uint64_t upload_at;                         /**< host's time of the next attempt */
        uint16_t turn;                              /**< gives the offset */
        uint8_t pace;                               /**< exchanges that fit into a turn */
        uint8_t awaiting;                           /**< type of the open request, or 0 */
        uint8_t attempts;                           /**< uploads in this round */
        uint8_t joins;                              /**< in a row that have failed */
        uint8_t silent;                             /**< rounds begun since the last answer */
        bool stranger;                              /**< the gateway does not know this sensor */
        uint8_t key[SPHINX_KEY_SIZE];               /**< shared with the gateway */
        uint8_t answer_key[SPHINX_ANSWER_KEY_SIZE]; /**< of the open request */
    } link;                                         /**< to the gateway */

    struct {
        uint64_t due; /**< host's time of the next exchange */
        struct {
            uint32_t serial;         /**< as it came */
            uint16_t size;           /**< of its whole object */
            uint8_t length;          /**< of its data, which is in the buffer */
            bool waits;              /**< else there is no block */
        } block;                     /**< the last answer */
        uint32_t offered;            /**< serial of the gateway's newest routes */
        uint32_t serial;             /**< of the proof's routes */
        uint32_t period;             /**< of the proof */
        uint16_t offset;             /**< bytes of the proof so far */
        bool eager;                  /**< fetching goes before the upload */
        bool late;                   /**< the round's second turn has been taken */
        uint8_t what;                /**< was asked for last */
        uint8_t slot;                /**< which key set the proof fills */
        uint8_t count;               /**< exchanges in this round */
        uint8_t credit;              /**< exchanges left in this turn */
        uint8_t misses;              /**< exchanges in a row that failed */
        sphinx_pause_t routes;       /**< for routes */
        sphinx_pause_t proofs;       /**< for proofs */
        uint8_t hash[PKI_HASH_SIZE]; /**< on the way from the leaf to the root */
    } fetch;                         /**< of routes and proofs */

    struct {
        uint32_t serial;              /**< of the routes that it is for; 0 is none */
        uint8_t key[SPHINX_KEY_SIZE]; /**< the member key */
    } first_mix;                      /**< kept, as it takes a scalar multiplication */

    sphinx_sensor_ticket_t current, previous; /**< of this round and the one before */
    bool collected;                           /**< @p reply is that of @p previous */
    uint8_t reply[SPHINX_ROUND_REPLY_MAX];    /**< as it came */
    uint8_t buffer[SPHINX_EXCHANGE_MAX];      /**< a request, or a block's data */
} sphinx_sensor_t;

/** @brief  What the sensor's engine allocates for a queue of @p messages */
#define SPHINX_SENSOR_ROOM(messages) \
    (SPHINX_ROOM(1, sphinx_sensor_t) + SPHINX_ROOM(messages, sphinx_queued_t))
