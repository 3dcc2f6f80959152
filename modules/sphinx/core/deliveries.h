/* SPDX-License-Identifier: LGPL-2.1-only */

#pragma once

/**
 * @ingroup     sphinx
 * @{
 * @file
 * @brief       A server's latest messages and their answers (private to the engines)
 *
 * A copy of a message is not delivered again, and gets what the first one got.
 */

#include "core/engine.h"

#ifdef __cplusplus
extern "C" {
#endif

#define SPHINX_DIGEST_SIZE 16 /**< bytes that stand for a message's data */

/** @brief  A message that has been delivered */
typedef struct {
    sphinx_id_t id; /**< of the message */
    uint8_t status; /**< the ::sphinx_answer_status_t of a copy that finds no answer kept */
} sphinx_delivery_t;

/** @brief  An answer that is kept for copies of its message */
typedef struct {
    sphinx_id_t id;                       /**< of the message */
    uint8_t length;                       /**< 0 if the entry is free */
    uint8_t digest[SPHINX_DIGEST_SIZE];   /**< of the message; its id alone must not get this */
    uint8_t data[CONFIG_SPHINX_DATA_MAX]; /**< the answer */
} sphinx_answer_t;

/** @brief  Two rings, of `options.ids` and `options.answers` entries */
typedef struct {
    sphinx_core_t *core;      /**< the node */
    sphinx_delivery_t *ids;   /**< the latest messages */
    sphinx_answer_t *answers; /**< the latest answers that had data */
    size_t ids_stored;        /**< entries of @p ids in use */
    size_t id_next;           /**< where the next message goes */
    size_t answer_next;       /**< where the next answer goes */
} sphinx_deliveries_t;

/** @brief  Bytes that sphinx_deliveries_init() allocates */
#define SPHINX_DELIVERIES_ROOM(ids, answers) \
    (SPHINX_ROOM(ids, sphinx_delivery_t) + SPHINX_ROOM(answers, sphinx_answer_t))

/** @brief  Allocates the rings, as sphinx_allocate() does */
void sphinx_deliveries_init(sphinx_deliveries_t *all, sphinx_core_t *core, bool *ok);

/** @brief  Computes a message's digest; 0 or SPHINX_ERR_CRYPTO */
SPHINX_MUST_CHECK int sphinx_digest(const sphinx_id_t *id, const uint8_t *data, size_t length,
                                    uint8_t digest[SPHINX_DIGEST_SIZE]);

/** @brief  False for a copy. Else the id goes into the history, and the caller delivers */
bool sphinx_deliveries_add(sphinx_deliveries_t *all, const sphinx_id_t *id);

/** @brief  Keeps how a message was answered */
void sphinx_deliveries_answer(sphinx_deliveries_t *all, const sphinx_id_t *id,
                              const uint8_t digest[SPHINX_DIGEST_SIZE],
                              sphinx_answer_status_t status, const uint8_t *data, size_t length);

/**
 * @brief   What a copy gets
 *
 * @param[out] answer   NULL unless one is kept
 *
 * @return  a ::sphinx_answer_status_t, or -EEXIST if the id is that of a message with other data
 */
int sphinx_deliveries_find(const sphinx_deliveries_t *all, const sphinx_id_t *id,
                           const uint8_t digest[SPHINX_DIGEST_SIZE],
                           const sphinx_answer_t **answer);

/** @brief  Takes up a SPHINX_FACT_DELIVERED, and ignores any other fact */
void sphinx_deliveries_import(sphinx_deliveries_t *all, const sphinx_fact_t *fact);

/** @brief  Remembers every id again, the oldest first */
void sphinx_deliveries_export(const sphinx_deliveries_t *all);

#ifdef __cplusplus
}
#endif

/** @} */
