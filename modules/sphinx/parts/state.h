/* SPDX-License-Identifier: LGPL-2.1-only */

#pragma once

/**
 * @ingroup     sphinx
 * @{
 * @file
 * @brief       What a node holds of messages that travel in parts (private to the node)
 */

#include "core/host.h"
#include "parts/format.h"

#ifdef __cplusplus
extern "C" {
#endif

#define SPHINX_PARTS_WINDOW     8 /**< parts of one message that the engine has at once */
#define SPHINX_PARTS_IN_CASCADE 2 /**< in a continuous cascade, those of all messages */

/** @brief  Most parts of one message, at the smallest `data_size` */
#define SPHINX_PARTS_MAX (PKI_MESSAGE_MAX / (39 - SPHINX_PART_HEADER) + 1)

/** @brief  A message or an answer that is being put together or handed out */
typedef struct sphinx_whole {
    struct sphinx_whole *next; /**< in its table */
    uint8_t state;             /**< what it is for; 0 if it is free */
    uint8_t step;              /**< bytes in each part but the last, as at its beginning */
    sphinx_id_t id;            /**< in its parts' headers */
    uint16_t size;             /**< bytes of the whole */
    uint16_t missing;          /**< parts that have not yet come, or been fetched */
    uint8_t *bytes;            /**< room for the options' `message_max` */
} sphinx_whole_t;

/** @brief  At a server */
typedef struct {
    sphinx_whole_t whole;                     /**< must be first */
    uint64_t due;                             /**< from when a newcomer may take its place */
    uint64_t until;                           /**< when it is given up */
    uint8_t done[(SPHINX_PARTS_MAX + 7) / 8]; /**< a bit for each part */
} sphinx_assembly_t;

/** @brief  At a client: a message, and then its answer */
typedef struct {
    sphinx_whole_t whole;        /**< must be first */
    sphinx_result_cb_t callback; /**< the application's */
    void *arg;                   /**< for @p callback */
    sphinx_id_t message;         /**< the id that the application knows */
    uint16_t server;             /**< its recipient */
    uint16_t next_part;          /**< the first that the engine has not had */
    uint32_t rank;               /**< lower ones go first */
    bool plain;                  /**< it only waits behind others, and needs no header */
    bool spoilt;                 /**< a part has failed */
    bool fetched;                /**< @p whole is the answer, and complete */
    bool replied;                /**< the server has had all of it, and the next three count */
    uint8_t status;              /**< a ::sphinx_answer_status_t */
    uint8_t reply_length;        /**< bytes of @p reply */
    uint8_t reply[CONFIG_SPHINX_DATA_MAX]; /**< the answer, or its first part */
    uint8_t flying;                        /**< entries of @p flights in use */
    struct {
        sphinx_id_t id;             /**< the engine's */
        uint16_t part;              /**< which one it carries or fetches */
    } flights[SPHINX_PARTS_WINDOW]; /**< what the engine has */
} sphinx_transfer_t;

/** @brief  Both tables grow on demand, up to the options' sizes */
typedef struct {
    sphinx_whole_t *transfers;  /**< each a ::sphinx_transfer_t */
    sphinx_whole_t *assemblies; /**< each a ::sphinx_assembly_t */
    uint64_t sweep_at;          /**< when an assembly may run out; 0 is never */
    uint32_t ranks;             /**< the last that was given out */
    uint32_t finished;          /**< transfers whose result is due */
} sphinx_parts_t;

/** @brief  What the tables take of a fixed memory */
#define SPHINX_PARTS_ROOM(transfers, assemblies, message_max)                    \
    ((transfers) * (((sizeof(sphinx_transfer_t) + (message_max)) + 7) / 8 * 8) + \
     (assemblies) * (((sizeof(sphinx_assembly_t) + (message_max)) + 7) / 8 * 8))

#ifdef __cplusplus
}
#endif

/** @} */
