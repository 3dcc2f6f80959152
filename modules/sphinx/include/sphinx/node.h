/* SPDX-License-Identifier: LGPL-2.1-only */

#pragma once

/**
 * @ingroup     sphinx
 * @{
 * @file
 * @brief       An engine with its key, its directory and its host (internal)
 *
 * RIOT, Linux and the simulator each fill in a ::sphinx_host_t, and share everything else. One
 * thread uses a node; the callbacks run on it, and may call into the node again.
 */

#include "sphinx/engine.h"

#ifdef __cplusplus
extern "C" {
#endif

/** @brief  What a node needs from the system; each function gets the node's `arg` */
typedef struct {
    /** Milliseconds on a clock that never falls */
    uint64_t (*now)(void *arg);
    /** Starts listening as @p self; 0, SPHINX_ERR_PORT or SPHINX_ERR_ADDRESS */
    int (*open)(void *arg, const pki_node_t *self);
    /** Stops listening */
    void (*close)(void *arg);
    /** Sends a datagram, and does not call into the node; false if it was not sent */
    bool (*transmit)(void *arg, const pki_endpoint_t *to, const uint8_t *data, size_t length);
    /** Sees each event before the application does; may be NULL */
    void (*observe)(void *arg, const sphinx_event_t *event);
} sphinx_host_t;

/** @brief  A node */
typedef struct {
    sphinx_engine_t engine;           /**< the host sets its options */
    const sphinx_host_t *host;        /**< the system */
    void *arg;                        /**< for @p host */
    sphinx_receive_cb_t receiver;     /**< NULL acknowledges each message at once */
    void *receiver_arg;               /**< for @p receiver */
    const pki_directory_t *directory; /**< NULL until it is set */
    psa_key_id_t key;                 /**< 0 until it is set */
    uint8_t public_key[PKI_KEY_SIZE]; /**< of @p key; says which node this is */
    uint8_t suite;                    /**< of @p key */
    bool key_is_own; /**< @p key was made or is stored here, so nothing but a reset replaces it */
    sphinx_key_place_t place; /**< of @p key */
} sphinx_node_t;

/** @brief  Sets up a stopped node that has no key, directory or time */
void sphinx_node_init(sphinx_node_t *node, const sphinx_memory_t *memory, const sphinx_host_t *host,
                      void *arg);

/** @brief  Stops the node and destroys its key, unless that is stored */
void sphinx_node_deinit(sphinx_node_t *node);

/** @brief  The node's entry; NULL without a key and a directory that has it */
const pki_node_t *sphinx_node_self(const sphinx_node_t *node);

/**
 * @brief   Imports a private key of the directory's suite, or else of X25519, into RAM
 *
 * @param   bytes   the caller wipes them
 * @param   unused  the key has never served, or the engine has been given its replay tags
 *
 * @return  0, or SPHINX_ERR_RUNNING, _WRONG_KEY, _HAS_KEY, _SUITE, _SELF_TEST or _CRYPTO, which
 * leave the old key in place
 */
int sphinx_node_set_key(sphinx_node_t *node, const uint8_t bytes[PKI_KEY_SIZE], bool unused);

/**
 * @brief   Like sphinx_node_set_key(), into the persistent key @p id unless that is 0
 * @return  the same, or SPHINX_ERR_STORAGE
 */
int sphinx_node_import_key(sphinx_node_t *node, const uint8_t bytes[PKI_KEY_SIZE], bool unused,
                           psa_key_id_t id);

/**
 * @brief   Has PSA make the key of a node that has none
 * @return  0, or SPHINX_ERR_HAS_KEY, _SUITE, _SELF_TEST, _NO_ENTROPY, _STORAGE or _CRYPTO
 */
int sphinx_node_generate_key(sphinx_node_t *node, unsigned suite, sphinx_key_place_t place);

/**
 * @brief   Takes up a persistent key, in a node that has none
 * @return  0, or SPHINX_ERR_NO_KEY, _SUITE, _STORAGE or _CRYPTO
 */
int sphinx_node_restore_key(sphinx_node_t *node, psa_key_id_t id);

/**
 * @brief   Destroys the key of a stopped node, and forgets what the key has done
 * @return  0, or SPHINX_ERR_RUNNING, or _STORAGE if a copy may be left
 */
int sphinx_node_destroy_key(sphinx_node_t *node);

/**
 * @brief   Checks that this build can hold a directory, and that it may replace the node's
 * @return  NULL, or what is wrong
 */
const char *sphinx_node_check_directory(const sphinx_node_t *node, const pki_directory_t *next);

/**
 * @brief   Gives the node a directory that has passed sphinx_node_check_directory()
 *
 * A running node goes on, unless its own entry has changed. Then it stops, and may be started
 * again.
 *
 * @param   next    may have overwritten the old directory, which is not read again
 * @param   before  a copy of the node's old entry; only read if the node is running
 */
void sphinx_node_set_directory(sphinx_node_t *node, const pki_directory_t *next,
                               const pki_node_t *before);

/**
 * @brief   Sets the time from a trusted source
 * @return  0, or SPHINX_ERR_TIME_STEP
 */
int sphinx_node_set_time(sphinx_node_t *node, uint64_t unix_ms);

/** @brief  0, or the first thing that the node lacks to start: SPHINX_ERR_NO_* or _SUITE */
int sphinx_node_missing(const sphinx_node_t *node);

/**
 * @brief   Checks the directory and the backends, and starts; a running node stays as it is
 * @return  0, an error of sphinx_node_missing(), or SPHINX_ERR_BAD_DIRECTORY, _GEOMETRY,
 *          _WRONG_KEY, _ROLES, _FEW_MIXES, _SELF_TEST, _PORT or _ADDRESS
 */
int sphinx_node_start(sphinx_node_t *node);

/** @brief  Stops the node, and reports each message in flight as discarded */
void sphinx_node_stop(sphinx_node_t *node);

/** @brief  Takes in a datagram */
void sphinx_node_input(sphinx_node_t *node, const pki_endpoint_t *from, const uint8_t *datagram,
                       size_t length);

/** @brief  Does one step if one is due; returns when the next one is, or SPHINX_NEVER */
uint64_t sphinx_node_step(sphinx_node_t *node);

/** @brief  The host's clock */
static inline uint64_t sphinx_node_now(const sphinx_node_t *node)
{
    return node->host->now(node->arg);
}

#ifdef __cplusplus
}
#endif

/** @} */
