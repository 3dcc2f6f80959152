/* SPDX-License-Identifier: LGPL-2.1-only */

#pragma once

/**
 * @ingroup     sphinx
 * @{
 * @file
 * @brief       Message ids, callbacks and errors, as applications see them
 */

#include <errno.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define SPHINX_ID_SIZE 7 /**< bytes in a message id */

/** @brief  A message's random id, the same at both ends unless the message goes in parts */
typedef struct {
    uint8_t bytes[SPHINX_ID_SIZE]; /**< as on the wire */
} sphinx_id_t;

/** @brief  Whether an acknowledgement has what the recipient's application answered */
typedef enum {
    SPHINX_ANSWER_COMPLETE, /**< it has, which may be nothing */
    SPHINX_ANSWER_LOST,     /**< the first reply was lost, and the recipient has forgotten it */
    SPHINX_ANSWER_FAILED,   /**< the application has failed */
    SPHINX_ANSWER_LATE,     /**< the application took longer than the network's `answer_ms` */
    SPHINX_ANSWER_TOO_LONG, /**< it comes in parts, and this build cannot hold it */
} sphinx_answer_status_t;

/** @brief  How a message ended */
typedef struct {
    sphinx_id_t id;        /**< which message */
    bool acknowledged;     /**< else discarded, in which case it may still have arrived */
    const uint8_t *answer; /**< the recipient's answer, valid during the callback */
    size_t answer_length;  /**< 0 if there is none */
    sphinx_answer_status_t answer_status; /**< of an acknowledged message */
} sphinx_result_t;

/** @brief  Gets the one result of an accepted message */
typedef void (*sphinx_result_cb_t)(const sphinx_result_t *result, void *arg);

/**
 * @brief   Gets each message once; @p id and @p data are valid during the call
 *
 * @retval  false   acknowledge now, unless the callback has replied
 * @retval  true    a reply will follow; after the network's `answer_ms`, a bare acknowledgement
 *                  is sent in its place
 */
typedef bool (*sphinx_receive_cb_t)(const sphinx_id_t *id, const uint8_t *data, size_t length,
                                    void *arg);

/** @brief  Gets each new notice once; @p notice is valid during the call, and may be empty */
typedef void (*sphinx_notice_cb_t)(const uint8_t *notice, size_t length, void *arg);

/**
 * @brief   The tick: an application's clock, called once for each round
 *
 * What it sends goes out in step with all other senders that run the same application.
 *
 * @param   round   the round's start in Unix seconds. It rises, except when the node starts anew
 */
typedef void (*sphinx_round_cb_t)(uint32_t round, void *arg);

/** @brief  What each negative errno means here; sphinx_strerror() has the words */
typedef enum {
    SPHINX_ERR_NO_ENTROPY = -EAGAIN,        /**< the random generator has no seed yet */
    SPHINX_ERR_NO_DIRECTORY = -ENOENT,      /**< the node has no directory yet */
    SPHINX_ERR_NO_KEY = -EACCES,            /**< the node has no key yet */
    SPHINX_ERR_NO_TIME = -ETIME,            /**< the node has no time yet */
    SPHINX_ERR_WRONG_KEY = -ESRCH,          /**< the key is not in the directory */
    SPHINX_ERR_BAD_DIRECTORY = -EBADMSG,    /**< a field is out of range */
    SPHINX_ERR_GEOMETRY = -E2BIG,           /**< the network's packets exceed the buffers */
    SPHINX_ERR_ROLES = -ENOTSUP,            /**< a role of the node is not compiled in */
    SPHINX_ERR_FEW_MIXES = -ENETUNREACH,    /**< no path can be drawn */
    SPHINX_ERR_SELF_TEST = -EFAULT,         /**< a backend gave a wrong known answer */
    SPHINX_ERR_CRYPTO = -EIO,               /**< a PSA call failed */
    SPHINX_ERR_PORT = -EADDRINUSE,          /**< the UDP port is taken */
    SPHINX_ERR_ADDRESS = -EADDRNOTAVAIL,    /**< the node cannot use its address */
    SPHINX_ERR_RUNNING = -EBUSY,            /**< the node must be stopped for this */
    SPHINX_ERR_STOPPED = -ENETDOWN,         /**< the node must be running for this */
    SPHINX_ERR_TIME_STEP = -ERANGE,         /**< the time is after the year 2106 */
    SPHINX_ERR_NOT_CLIENT = -EPERM,         /**< the node may not send */
    SPHINX_ERR_DESTINATION = -EHOSTUNREACH, /**< the directory has no such node */
    SPHINX_ERR_NOT_SERVER = -ECONNREFUSED,  /**< the destination takes no messages */
    SPHINX_ERR_TOO_LONG = -EMSGSIZE,        /**< more data than a message can hold */
    SPHINX_ERR_IN_FLIGHT = -ENOBUFS,        /**< try again after the next tick, or a result */
    SPHINX_ERR_NO_REQUEST = -ETIMEDOUT,     /**< that message has been acknowledged already */
    SPHINX_ERR_SUITE = -EPROTONOSUPPORT,    /**< the P-256 suite is not compiled in */
    SPHINX_ERR_STORAGE = -EROFS,            /**< the stored key cannot be read, written or erased */
    SPHINX_ERR_HAS_KEY = -EEXIST,           /**< the node has a key that exists nowhere else */
    SPHINX_ERR_NO_STORAGE = -ENODEV,        /**< the build cannot store a key */
    SPHINX_ERR_MEMORY = -ENOMEM,            /**< the host has no room for the node's tables */
    SPHINX_ERR_TABLES = -ENOSPC,    /**< a table is too small for the clients of the cascade */
    SPHINX_ERR_NOT_MEMBER = -ENXIO, /**< the node's gateway or clock does not know it */
    SPHINX_ERR_EXPIRED = -ESTALE,   /**< the directory has run out */
    SPHINX_ERR_TIME_BEHIND =
        -EDOM, /**< the gateway's time is before the routes of the last ticket */
    SPHINX_ERR_STARTING = -EINPROGRESS, /**< the sender's group has yet to get through */
} sphinx_error_t;

/** @brief  Names the cause of a ::sphinx_error_t, and the remedy if there is one */
const char *sphinx_strerror(int error);

#ifdef __cplusplus
}
#endif

/** @} */
