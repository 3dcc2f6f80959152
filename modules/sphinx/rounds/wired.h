/* SPDX-License-Identifier: LGPL-2.1-only */

#pragma once

/**
 * @ingroup     sphinx
 * @{
 * @file
 * @brief       The wired side of a gateway, mix or server in a network of rounds (internal)
 *
 * Once a round each of them but the server sends one request, a batch, to its successor, and gets
 * one response, the replies. The engine decides all: who may send what and when, and what goes out
 * in the place of something that is missing. The host moves whole messages between nodes whose
 * identity it has checked, and lends threads. Batches are on the heap; no board links this.
 *
 * After each step, and each call of this file, the host syncs the node's history to its disk, and
 * only then calls sphinx_wired_output() until that returns false.
 */

#include "node/node.h"

#ifdef __cplusplus
extern "C" {
#endif

/**
 * @name    A request or a response
 *
 *     version (1) | kind (1) | the round's start in Unix seconds (4) | count (4) | count entries
 *
 * An entry of a gateway's request is `member's id (2) | MAC for the first mix (8) | packet`, of
 * another request a packet, and of a response a reply. Numbers are big-endian.
 * @{
 */
#define SPHINX_WIRED_VERSION     1         /**< of this layout */
#define SPHINX_WIRED_HEADER_SIZE 10        /**< bytes before the entries */
#define SPHINX_BATCH_MAX         (1 << 20) /**< most packets that a mix may pass on */
/** @} */

/** @brief  What the engine asks of the host; the first two are also the kinds of a message */
typedef enum {
    /** Send `data` to `peer`, and pass its response to sphinx_wired_input(). If there is none by
     *  `deadline`, or the connection breaks, call that function with a length of 0 */
    SPHINX_WIRED_REQUEST = 1,
    /** Answer the request that came from `peer` with `data`, or hang up if `length` is 0 */
    SPHINX_WIRED_RESPONSE = 2,
    /** Open `batch`. The node's clock and its predecessor agree that `period` has begun, so the
     *  host first erases the keys of all earlier periods. It then calls sphinx_batch_set_key(),
     *  sphinx_batch_open() for all `length` packets or until `deadline`, and in every case
     *  sphinx_wired_commit() */
    SPHINX_WIRED_OPEN = 3,
} sphinx_wired_kind_t;

/** @brief  The engine of a mix or a server */
extern const sphinx_engine_t sphinx_cascade_engine;

/** @brief  A batch while the host opens it. It shares no memory with its node */
typedef struct sphinx_batch sphinx_batch_t;

/** @brief  One thing for the host to do */
typedef struct {
    sphinx_wired_kind_t kind; /**< decides which fields count */
    uint16_t peer;            /**< a node's id */
    const uint8_t *data;      /**< valid until the node is called again */
    size_t length;            /**< bytes of @p data, or packets in @p batch */
    uint64_t deadline;        /**< on the host's clock; later work is in vain */
    sphinx_batch_t *batch;    /**< the host's, until it commits */
    uint32_t period;          /**< whose packet key opens @p batch */
} sphinx_wired_output_t;

/** @brief  What a mix or a server counts besides ::sphinx_stats_t. docs/cascade.md explains each */
typedef struct {
    uint32_t rounds_too_small; /**< first mix: below `min_batch` */
    uint32_t gateways_late;    /**< first mix: left out of a round that others came to */
    uint32_t drop_batch;       /**< requests and responses that it refused */
    uint32_t drop_member_mac;  /**< first mix: packets that no member of that gateway vouched for */
    uint32_t drop_withheld;    /**< first mix: packets held back for a group or `min_batch` */
    uint32_t drop_unopened;    /**< packets for which the time or the key was lacking */
    uint32_t last_round;       /**< the start of the last round that it opened; 0 if none */
    uint32_t batch_in;         /**< packets that came in that round */
    uint32_t batch_out;        /**< of which it passed on, or served, this many */
    uint32_t groups_held;      /**< first mix: groups that were incomplete in that round */
} sphinx_wired_stats_t;

/**
 * @brief   The longest request that @p peer may send, to be asked before one is read
 * @return  0 if it is not a predecessor of this node, or the node is stopped
 */
size_t sphinx_wired_request_max(const sphinx_node_t *node, unsigned peer);

/** @brief  The longest response that the node's last request can get */
size_t sphinx_wired_response_max(const sphinx_node_t *node);

/**
 * @brief   Takes a copy of a request or a response, of any length and content
 *
 * Each request that is taken gets exactly one ::SPHINX_WIRED_RESPONSE, unless the node stops.
 * A response that is wrong in any way counts as one that was missed, and uses the round up.
 *
 * @param   kind    ::SPHINX_WIRED_REQUEST or ::SPHINX_WIRED_RESPONSE, as the transport saw it
 *
 * @return  NULL if it is taken, or why it is refused, in words for the peer's operator
 */
const char *sphinx_wired_input(sphinx_node_t *node, sphinx_wired_kind_t kind, unsigned peer,
                               const uint8_t *data, size_t length);

/** @brief  Fills @p out with the next thing to do; false if there is none */
bool sphinx_wired_output(sphinx_node_t *node, sphinx_wired_output_t *out);

/**
 * @brief   Gives a batch its period's private packet key, which the caller wipes
 * @return  0 or SPHINX_ERR_CRYPTO. Without a key, nothing opens
 */
int sphinx_batch_set_key(sphinx_batch_t *batch, const uint8_t key[PKI_KEY_SIZE]);

/** @brief  Opens @p count packets from @p first on. Threads may do so for ranges that are apart */
void sphinx_batch_open(sphinx_batch_t *batch, size_t first, size_t count);

/** @brief  Gives a batch back, also to a node that has stopped since. No thread may still use it */
void sphinx_wired_commit(sphinx_node_t *node, sphinx_batch_t *batch);

/** @brief  NULL unless the node has run as a mix or a server */
const sphinx_wired_stats_t *sphinx_wired_stats(const sphinx_node_t *node);

/**
 * @brief   Whether @p member held its group back in the first mix's `last_round`
 * @param[out]  seen    the last round in which its packet opened; 0 if none since the start
 */
bool sphinx_wired_holds_back(const sphinx_node_t *node, const pki_node_t *member, uint32_t *seen);

/**
 * @brief   Where the packet at @p index of a mix's open request came from; only with `trace`
 * @return  a member's id at the first mix, and else an index into the predecessor's request; or -1
 */
int32_t sphinx_wired_origin(const sphinx_node_t *node, size_t index);

/** @brief  The index of a message in the batch that a server has in hand, or -1 */
int32_t sphinx_wired_position(const sphinx_node_t *node, const sphinx_id_t *id);

/**
 * @name    The deadlines of a round, in milliseconds after its end, each on the node's own clock
 *
 * A gateway sends its batch at 0. All deadlines end within the first fifth of the next round.
 * @{
 */

/** @brief  How far the Linux clocks may differ. A batch may come this early, and then waits */
static inline uint32_t sphinx_wired_skew_ms(uint32_t round_s)
{
    return round_s * 20;
}

/** @brief  When the first mix goes on without the gateways that are late */
static inline uint32_t sphinx_wired_close_ms(uint32_t round_s)
{
    return 2 * sphinx_wired_skew_ms(round_s);
}

/**
 * @brief   When a node puts noise in the place of the replies that it lacks
 * @param   depth   0 for a gateway, 1 for the first mix, and so on
 */
static inline uint32_t sphinx_wired_reply_ms(uint32_t round_s, unsigned depth)
{
    return round_s * (200 - 5 * depth);
}

/** @brief  When the server answers at the latest: early enough for mixes whose clocks are ahead */
static inline uint32_t sphinx_wired_answer_ms(uint32_t round_s, unsigned mixes)
{
    return sphinx_wired_reply_ms(round_s, mixes + 1) - sphinx_wired_skew_ms(round_s);
}

/** @brief  How long after their start a mix or server takes up new routes, for the last round's
 * sake */
static inline uint32_t sphinx_wired_change_ms(uint32_t old_round_s, uint32_t new_round_s)
{
    return sphinx_wired_reply_ms(old_round_s < new_round_s ? old_round_s : new_round_s, 0);
}
/** @} */

#ifdef __cplusplus
}
#endif

/** @} */
