/* SPDX-License-Identifier: LGPL-2.1-only */

#pragma once

/* What a client keeps of a message until its result. */

#include "sphinx/config.h"
#include "sphinx/types.h"

/** @brief  A message in flight */
typedef struct {
    union {
        struct {
            uint64_t due;  /**< when to transmit it, or to stop waiting for the reply */
            uint8_t spare; /**< transmissions that met a change-over */
        } free;            /**< with free routes */
        struct {
            uint64_t accepted; /**< Unix milliseconds */
            uint32_t serial;   /**< its place among the client's messages */
        } cascade;             /**< in a cascade */
    };
    uint64_t expires;                     /**< when to discard it */
    sphinx_result_cb_t callback;          /**< handed back with the result */
    void *arg;                            /**< likewise */
    uint16_t recipient;                   /**< 0 if the entry is free */
    uint8_t tries;                        /**< transmissions so far */
    uint8_t length;                       /**< bytes of @p data */
    sphinx_id_t id;                       /**< the same in each transmission */
    uint8_t data[CONFIG_SPHINX_DATA_MAX]; /**< the engine's own copy */
} sphinx_message_t;

/** @brief  A message that has given up its entry before its result could be told */
typedef struct {
    sphinx_result_cb_t callback; /**< as in ::sphinx_message_t */
    void *arg;                   /**< likewise */
    sphinx_id_t id;              /**< likewise */
} sphinx_evicted_t;
