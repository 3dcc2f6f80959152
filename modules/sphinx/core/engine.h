/* SPDX-License-Identifier: LGPL-2.1-only */

#pragma once

/**
 * @ingroup     sphinx
 * @{
 * @file
 * @brief       Between a node and its engine (private to both)
 *
 * An engine is one protocol's logic, with no I/O, clock or globals. The node passes it datagrams,
 * steps it whenever its deadline has come, and acts on the output of both. `now` is always
 * milliseconds on a clock that never falls.
 */

#include "core/host.h"

#ifdef __cplusplus
extern "C" {
#endif

#define SPHINX_CONTROL_MAX 41 /**< most bytes in a datagram that an output holds itself */

/** @brief  A directory on its way in, or waiting for its start. Engines use core/update.h */
typedef struct {
    uint64_t start;    /**< Unix milliseconds of the next change-over; 0 if none waits */
    pki_bytes_t file;  /**< what a board can serve: its latest, until other bytes are staged */
    uint32_t staged;   /**< bytes in the host's staging area */
    uint32_t wanted;   /**< the serial that the network is said to have */
    uint32_t serial;   /**< of the blocks that are being gathered */
    uint32_t size;     /**< of their whole; 0 if none are */
    uint32_t received; /**< bytes of it so far */
    bool too_large;    /**< a refusal is yet to be reported */
} sphinx_update_t;

/** @brief  What a node shares with its engine. It outlives a stop */
typedef struct {
    const sphinx_host_t *host;        /**< an engine reaches it only through the functions below */
    void *arg;                        /**< for @p host */
    sphinx_options_t options;         /**< the host's, as the engine has fitted them */
    const pki_directory_t *directory; /**< the routes in force, and the latest members */
    const pki_directory_t *next;      /**< NULL, or as the host's `keep_waiting` gave it */
    pki_trust_t trust;                /**< who signs the next directory */
    sphinx_update_t update;           /**< the way to it */
    const pki_node_t *self;           /**< NULL unless running */
    psa_key_id_t key;                 /**< the node's private key; 0 until it is set */
    bool history_lost;                /**< the key may have done more than the engine knows */
    bool battery_low;                 /**< as the application says */
    bool has_time;                    /**< whether the next two count */
    uint64_t time_offset;             /**< Unix milliseconds minus `now`, modulo 2^64 */
    uint64_t not_before;              /**< the time before the last small step back */
    sphinx_stats_t stats;             /**< the counters */
} sphinx_core_t;

/** @brief  At most one datagram to send and one event */
typedef struct {
    const uint8_t *datagram;             /**< NULL, or valid until the engine is called again */
    size_t length;                       /**< bytes of @p datagram */
    pki_endpoint_t to;                   /**< where it goes */
    sphinx_event_t event;                /**< what happened */
    uint8_t control[SPHINX_CONTROL_MAX]; /**< room for a short datagram */
    bool gave_way; /**< the event is the result of a message that a newer one has pushed out */
} sphinx_output_t;

/** @brief  A message as its sender hands it over. The node has checked recipient and length */
typedef struct {
    uint16_t recipient;          /**< a server's id */
    const uint8_t *data;         /**< the engine copies it */
    size_t length;               /**< at most `data_size`, or the engine's `message_size` */
    sphinx_result_cb_t callback; /**< comes back in the result's event */
    void *arg;                   /**< likewise */
    bool is_part;                /**< the parts layer has made it */
} sphinx_request_t;

/** @brief  An engine. `state` is what @p create returned, and `out` comes zeroed */
typedef struct {
    /** Whether this is the engine for that entry */
    bool (*serves)(const pki_directory_t *dir, const pki_node_t *self);
    /** 0, or why it cannot run as @p self */
    int (*check)(const pki_directory_t *dir, const pki_node_t *self);
    /** Turns the host's options into the engine's, and says whether those tables are large enough
     *  for a directory that has passed @p check. NULL takes them as they are */
    bool (*fit)(sphinx_options_t *options, const pki_directory_t *dir, const pki_node_t *self);
    /** Makes a stopped engine from sphinx_allocate(); NULL if that fails. `self` is not yet set */
    void *(*create)(sphinx_core_t *core);
    /** Frees what it has from the heap, before the host takes its memory back. May be NULL */
    void (*destroy)(void *state);
    /** `core->self` has just been set */
    void (*start)(void *state, uint64_t now);
    /** `directory` or `next` has changed, but not the node's own entry */
    void (*follow)(void *state, uint64_t now);
    /** Drops its packets. `core->self` is then cleared, and the steps that are due discard the
     *  messages in flight */
    void (*stop)(void *state);
    /** While running: takes in a datagram of any length and content */
    void (*input)(void *state, uint64_t now, const pki_endpoint_t *from, const uint8_t *datagram,
                  size_t length, sphinx_output_t *out);
    /** Does the most urgent piece of work: on a board, at most two scalar multiplications */
    void (*step)(void *state, uint64_t now, sphinx_output_t *out);
    /** When the next step is due. Any other call may change it */
    uint64_t (*deadline)(const void *state);
    /** While running: whether the radio must be on. NULL stands for always */
    bool (*listens)(const void *state);
    /** For a running client: the longest message that @p send takes, and cuts into parts itself.
     *  NULL if it takes only what fits one packet */
    size_t (*message_size)(const void *state);
    /** Before @p send: ends one older message that has to give way, and then returns true. It is
     *  called until it returns false. May be NULL */
    bool (*make_room)(void *state, const sphinx_request_t *request, sphinx_output_t *out);
    /** For a running client: accepts a message, which ends in exactly one result event.
     *  0, or an error of sphinx_node_send() */
    int (*send)(void *state, uint64_t now, const sphinx_request_t *request, sphinx_id_t *id);
    /** For a running server: answers with at most `data_size` bytes, and with none unless
     *  @p status is SPHINX_ANSWER_COMPLETE. 0, or SPHINX_ERR_NO_REQUEST */
    int (*reply)(void *state, const sphinx_id_t *id, sphinx_answer_status_t status,
                 const uint8_t *data, size_t length);
    /** While running: fills in what only the engine knows */
    void (*status)(const void *state, uint64_t now, sphinx_status_t *status);
    /** Before a start: takes up a fact, or ignores one of another engine. May be NULL */
    void (*import_fact)(void *state, const sphinx_fact_t *fact);
    /** Passes all facts that still matter to sphinx_remember(). May be NULL */
    void (*export_history)(const void *state);
} sphinx_engine_t;

/** @brief  The engine of a continuous network with a cascade, whose nodes go in lockstep */
extern const sphinx_engine_t sphinx_lockstep_engine;
/** @brief  The engine of one with free routes */
extern const sphinx_engine_t sphinx_free_routes_engine;
/** @brief  The engine of a sensor in a network of rounds */
extern const sphinx_engine_t sphinx_sensor_engine;
/** @brief  The engine of its gateway */
extern const sphinx_engine_t sphinx_gateway_engine;

/** @brief  Whether a running node has a role. A macro, so that the code of a role that is not
 *          built is left out at any optimisation level */
#define SPHINX_PLAYS(core, role) \
    ((SPHINX_CONTINUOUS_ROLES & (role)) && ((core)->self->roles & (role)))

/** @brief  What sphinx_allocate() takes of a fixed memory, for @p count objects of @p type */
#define SPHINX_ROOM(count, type) (((count) * sizeof(type) + 7) / 8 * 8)

/** @brief  Zeroed memory from the host. If there is none, NULL, and @p ok becomes false */
void *sphinx_allocate(const sphinx_core_t *core, size_t size, bool *ok);

/** @brief  Has the host store a fact, before anything that rests on it can leave the node */
void sphinx_remember(const sphinx_core_t *core, const sphinx_fact_t *fact);

/** @brief  The network's time in Unix milliseconds; 0 if the node has none */
uint64_t sphinx_time(const sphinx_core_t *core, uint64_t now);

/**
 * @brief   Sets the time. After a step back of at most `skew_s`, it stands still until it has
 *          caught up. A larger one takes effect at once
 * @return  false if @p unix_ms is after the year 2106
 */
bool sphinx_adjust_time(sphinx_core_t *core, uint64_t now, uint64_t unix_ms);

/** @brief  Counts a drop, and reports it unless @p out is NULL or has an event */
void sphinx_drop(sphinx_core_t *core, sphinx_drop_t reason, sphinx_output_t *out);

/** @brief  Counts an acknowledged message and its round trip */
void sphinx_count_acknowledged(sphinx_core_t *core, uint32_t rtt_ms);

/** @brief  The earlier of two times */
static inline uint64_t sphinx_earlier(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

/** @brief  Raises a high-water mark */
static inline void sphinx_high_water(uint32_t *mark, size_t level)
{
    if (level > *mark) {
        *mark = (uint32_t)level;
    }
}

#ifdef __cplusplus
}
#endif

/** @} */
