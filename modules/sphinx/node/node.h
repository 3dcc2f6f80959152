/* SPDX-License-Identifier: LGPL-2.1-only */

#pragma once

/**
 * @ingroup     sphinx
 * @{
 * @file
 * @brief       The only way into a node, for its host and its shell (internal)
 *
 * RIOT, Linux and the simulator each fill in a ::sphinx_host_t, and share everything else. The
 * directory decides which engine runs. One thread uses a node; the callbacks run on it, and may
 * call into the node again.
 */

#include "core/engine.h"
#include "parts/state.h"

#ifdef __cplusplus
extern "C" {
#endif

#define SPHINX_FINGERPRINT_SIZE 12 /**< bytes in a key's fingerprint */

/** @brief  A node. It is complete only so that a host can place it: every field is private */
typedef struct {
    sphinx_core_t core;               /**< shared with the engine */
    sphinx_options_t options;         /**< as the host has given them */
    const sphinx_engine_t *engine;    /**< NULL before the first start */
    void *state;                      /**< of @p engine */
    sphinx_parts_t parts;             /**< long messages */
    sphinx_notice_cb_t listener;      /**< may be NULL */
    void *listener_arg;               /**< for @p listener */
    sphinx_round_cb_t ticker;         /**< may be NULL */
    void *ticker_arg;                 /**< for @p ticker */
    sphinx_receive_cb_t receiver;     /**< NULL acknowledges each message at once */
    void *receiver_arg;               /**< for @p receiver */
    uint8_t public_key[PKI_KEY_SIZE]; /**< says which node this is */
    uint8_t suite;                    /**< of the key */
    bool key_is_own;                  /**< see ::sphinx_status_t */
    sphinx_key_place_t place;         /**< of the key */
    bool making_room;                 /**< the result of a message that gave way is told */
    bool radio_off;                   /**< what the host was last told */
} sphinx_node_t;

/**
 * @name    Life
 * @{
 */

/** @brief  Sets up a stopped node that has no key or time, and the host's built-in directory */
void sphinx_node_init(sphinx_node_t *node, const sphinx_options_t *options,
                      const sphinx_host_t *host, void *arg);

/** @brief  Stops the node, releases its memory and destroys its key, unless that is stored */
void sphinx_node_deinit(sphinx_node_t *node);

/** @brief  0, or the first thing that the node lacks to start: SPHINX_ERR_NO_* or _SUITE */
int sphinx_node_missing(const sphinx_node_t *node);

/**
 * @brief   Checks the directory and the backends, and starts; a running node stays as it is
 * @return  0, an error of sphinx_node_missing() or of the host's `open`, or
 *          SPHINX_ERR_BAD_DIRECTORY, _GEOMETRY, _WRONG_KEY, _ROLES, _FEW_MIXES, _SELF_TEST or
 * _MEMORY
 */
int sphinx_node_start(sphinx_node_t *node);

/** @brief  Stops the node, and reports each message in flight as discarded */
void sphinx_node_stop(sphinx_node_t *node);

/**
 * @brief   Stops the node, destroys its key, and forgets its authority, directory and history
 * @return  0, or SPHINX_ERR_STORAGE if a copy may be left, or _RUNNING if a callback restarted it
 */
int sphinx_node_reset(sphinx_node_t *node);

/** @brief  The options for a board, from sphinx/config.h */
extern const sphinx_options_t sphinx_fixed_options;

/** @brief  A host's `allocate` for one node with ::sphinx_fixed_options, from static memory */
void *sphinx_fixed_allocate(void *arg, size_t size);

/** @brief  The `release` that goes with it */
void sphinx_fixed_release(void *arg);

/** @} */

/**
 * @name    Key
 * @{
 */

/**
 * @brief   Imports a private key of the directory's suite, or else of X25519
 *
 * @param   bytes   the caller wipes them
 * @param   unused  no node has ever run with this key
 * @param   keep    store it at the host's place, and not only in RAM
 *
 * @return  0, or SPHINX_ERR_RUNNING, _WRONG_KEY, _HAS_KEY, _SUITE, _SELF_TEST, _NO_STORAGE,
 *          _STORAGE or _CRYPTO, which leave the old key in place
 */
int sphinx_node_set_key(sphinx_node_t *node, const uint8_t bytes[PKI_KEY_SIZE], bool unused,
                        bool keep);

/**
 * @brief   Has PSA make the key of a node that has none, at the host's place
 *
 * @param   suite   0 for the directory's, or else the one that suits that place
 *
 * @return  0, or SPHINX_ERR_HAS_KEY, _SUITE, _SELF_TEST, _NO_ENTROPY, _STORAGE or _CRYPTO
 */
int sphinx_node_generate_key(sphinx_node_t *node, unsigned suite);

/**
 * @brief   Takes up the key at the host's place, in a node that has none
 * @return  0, or SPHINX_ERR_NO_KEY, _SUITE, _STORAGE or _CRYPTO
 */
int sphinx_node_restore_key(sphinx_node_t *node);

/**
 * @brief   Computes the fingerprint of the node's public key
 * @return  0, or SPHINX_ERR_NO_KEY or _CRYPTO
 */
int sphinx_node_fingerprint(const sphinx_node_t *node, uint8_t out[SPHINX_FINGERPRINT_SIZE]);

/**
 * @brief   A value that only the holder of the node's key can know, to stir into a generator
 * @return  0, or SPHINX_ERR_NO_KEY or _CRYPTO
 */
int sphinx_node_secret(const sphinx_node_t *node, uint8_t out[SPHINX_KEY_SIZE]);

/** @} */

/**
 * @name    Directory
 *
 * Each function that returns text gives NULL, or why it refuses, which leaves the node as it was.
 * A running node takes the members at once, and the routes at their start. Any other takes both at
 * once. It goes on, unless its own entry has changed. Then it stops. If that happens in a step, it
 * starts again by itself.
 * @{
 */

/** @brief  Names the key, or the digest of the set, that must sign the node's first directory */
const char *sphinx_node_trust(sphinx_node_t *node, const uint8_t *authority, size_t length);

/** @brief  Takes a signed directory, and has the host store it. The bytes stay the caller's */
const char *sphinx_node_load_directory(sphinx_node_t *node, const uint8_t *data, size_t length);

/**
 * @brief   Takes back what the host has stored, expired or not. Signatures are checked again
 *
 * Without the option `keeps_files`, the bytes must stay until others are staged or stored.
 */
const char *sphinx_node_restore_directory(sphinx_node_t *node, const pki_trust_t *trust,
                                          const uint8_t *data, size_t length);

/** @brief  Takes a directory that the host vouches for, and keeps for as long as it is in use */
const char *sphinx_node_set_directory(sphinx_node_t *node, const pki_directory_t *next);

/**
 * @brief   Has a node that has a directory use earlier routes until the start of its latest
 *
 * @param   interim     those routes with the latest members. The host vouches for it and keeps it,
 *                      and keeps the whole of the latest directory for its `end_waiting`
 * @param   id          the node's own in @p interim, as it may have no key yet
 */
const char *sphinx_node_set_interim(sphinx_node_t *node, const pki_directory_t *interim,
                                    unsigned id);

/**
 * @brief   Appends to the host's staging area, which updates over the air use too
 *
 * @param   offset  0 wipes what is there
 *
 * @return  false if @p offset is not the end of the caller's bytes, or there is no room
 */
bool sphinx_node_stage(sphinx_node_t *node, size_t offset, const uint8_t *data, size_t length);

/** @brief  Ends the staging, and gives the bytes; NULL if that fails */
const uint8_t *sphinx_node_staged(const sphinx_node_t *node, size_t *length);

/** @} */

/**
 * @name    Time and work
 * @{
 */

/**
 * @brief   Sets the time from a trusted source, by a step of any size
 * @return  0, or SPHINX_ERR_TIME_STEP
 */
int sphinx_node_set_time(sphinx_node_t *node, uint64_t unix_ms);

/** @brief  The host's clock */
uint64_t sphinx_node_now(const sphinx_node_t *node);

/** @brief  Takes in a datagram of any length and content */
void sphinx_node_input(sphinx_node_t *node, const pki_endpoint_t *from, const uint8_t *datagram,
                       size_t length);

/** @brief  When the next step is due, or SPHINX_NEVER. Any other call may change it */
uint64_t sphinx_node_deadline(const sphinx_node_t *node);

/** @brief  Does one step if one is due; returns the next deadline */
uint64_t sphinx_node_step(sphinx_node_t *node);

/** @} */

/**
 * @name    Messages
 * @{
 */

/**
 * @brief   Accepts a copy of a message. It will end in exactly one result
 *
 * @param[out] id   may be NULL
 *
 * @return  0, or SPHINX_ERR_STOPPED, _NOT_CLIENT, _NO_TIME, _DESTINATION, _NOT_SERVER, _TOO_LONG,
 *          _IN_FLIGHT, _NOT_MEMBER, _EXPIRED or _CRYPTO; in rounds also _TIME_BEHIND
 */
int sphinx_node_send(sphinx_node_t *node, unsigned recipient, const uint8_t *data, size_t length,
                     sphinx_result_cb_t callback, void *arg, sphinx_id_t *id);

/** @brief  The most bytes in a message or an answer of this node; 0 without a directory */
size_t sphinx_node_message_size(const sphinx_node_t *node);

/** @brief  Sets who hears each new notice of the authorities; may be NULL */
void sphinx_node_on_notice(sphinx_node_t *node, sphinx_notice_cb_t callback, void *arg);

/** @brief  Sets who hears each tick; may be NULL */
void sphinx_node_on_round(sphinx_node_t *node, sphinx_round_cb_t callback, void *arg);

/** @brief  Sets the flag by which a sensor tells its gateway that its battery is low */
void sphinx_node_set_battery_low(sphinx_node_t *node, bool low);

/** @brief  Sets who gets a server's messages. With NULL, they are only acknowledged */
void sphinx_node_receive(sphinx_node_t *node, sphinx_receive_cb_t callback, void *arg);

/**
 * @brief   Answers a received message; without data, acknowledges it
 * @return  0, or SPHINX_ERR_STOPPED, _TOO_LONG (the message still waits) or _NO_REQUEST
 */
int sphinx_node_reply(sphinx_node_t *node, const sphinx_id_t *id, const uint8_t *data,
                      size_t length);

/**
 * @brief   Acknowledges a received message, and tells its sender that the application has failed
 * @return  0, or SPHINX_ERR_STOPPED or _NO_REQUEST
 */
int sphinx_node_reply_failed(sphinx_node_t *node, const sphinx_id_t *id);

/** @} */

/**
 * @name    Status and history
 * @{
 */

/** @brief  Whether the node is between a start and a stop */
bool sphinx_node_running(const sphinx_node_t *node);

/** @brief  The directory in use; NULL if there is none */
const pki_directory_t *sphinx_node_directory(const sphinx_node_t *node);

/** @brief  Describes the node */
void sphinx_node_status(const sphinx_node_t *node, sphinx_status_t *status);

/** @brief  The counters */
const sphinx_stats_t *sphinx_node_stats(const sphinx_node_t *node);

/** @brief  The name of the counter with this @p index, and its value; NULL past the last */
const char *sphinx_node_counter(const sphinx_node_t *node, unsigned index, uint32_t *value);

/** @brief  Counts datagrams that the host itself has dropped */
void sphinx_node_count_drops(sphinx_node_t *node, sphinx_drop_t reason, uint32_t count);

/** @brief  The name of a drop's counter, without `drop_` */
const char *sphinx_drop_name(sphinx_drop_t reason);

/**
 * @brief   Inside the host's `open`: takes up facts, in the order in which they were remembered
 *
 * @param   complete    with these, the node knows all that its key has done. If not, it refuses
 *                      whatever could be a replay
 */
void sphinx_node_import_history(sphinx_node_t *node, const sphinx_fact_t *facts, size_t count,
                                bool complete);

/** @brief  Inside the host's `open`: takes back what `keep_part` got. False if it is of no use */
bool sphinx_node_restore_part(sphinx_node_t *node, const uint8_t *part, size_t length);

/**
 * @brief   Passes the host's `remember` a set of facts that replaces all earlier ones
 * @return  whether they are complete
 */
bool sphinx_node_export_history(const sphinx_node_t *node);

/** @} */

#ifdef __cplusplus
}
#endif

/** @} */
