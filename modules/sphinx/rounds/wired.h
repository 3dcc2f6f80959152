/* SPDX-License-Identifier: LGPL-2.1-only */

#pragma once

/* The wired side of a gateway, mix or server in a network of rounds.
 *
 * Once a round each of them but the server sends one request, a batch, to its successor, and gets
 * one response, with the replies and the tickets. The engine decides all: who may send what and
 * when, and what goes out in the place of something that is missing. The host moves whole messages
 * between nodes whose identity it has checked, and lends threads. Batches are on the heap; no board
 * links this.
 *
 * After each step, and each call of this file, the host syncs the node's history to its disk, and
 * only then calls sphinx_wired_output() until that returns false. */

#include "node/node.h"
#include "rounds/limits.h"

/* What the engine asks of the host. The first two are also the kinds of a message. */
typedef enum {
    /* Send `data` to `peer`, and pass its response to sphinx_wired_input(). If there is none by
     * `deadline`, or the connection breaks, call that function with a length of 0. */
    SPHINX_WIRED_REQUEST = 1,
    /* Answer the request that came from `peer` with `data`, or hang up if `length` is 0. */
    SPHINX_WIRED_RESPONSE = 2,
    /* Open `batch`: call sphinx_batch_set_key(), sphinx_batch_open() for all `length` packets or
     * until `deadline`, and in every case sphinx_wired_commit(). The node's clock and its
     * predecessor agree that `period` has begun, so the keys of earlier periods can be erased after
     * the round. */
    SPHINX_WIRED_OPEN = 3,
} sphinx_wired_kind_t;

/* How a round has ended. These numbers are on the wire. Only "taken" and "wrong sum" have an effect
 * on the protocol; the others differ for the operators' sake. */
typedef enum {
    SPHINX_OUTCOME_TAKEN,        /* the server has the whole batch. In a request: it is not void */
    SPHINX_OUTCOME_REFUSED,      /* the server cannot take it now */
    SPHINX_OUTCOME_WRONG_SUM,    /* a member, or a mix before this one, has cheated */
    SPHINX_OUTCOME_OTHER_SERIAL, /* the mix has another directory than the one before it */
    SPHINX_OUTCOME_TOO_SMALL,    /* the whole groups have fewer than min_batch members */
    SPHINX_OUTCOME_WRONG_COUNT,  /* the packets are not as many as the admitted members */
    SPHINX_OUTCOME_NO_KEY,       /* the node lacks the packet key, or memory */
    SPHINX_OUTCOME_TOO_LATE,     /* the batch came, or was opened, after the node's deadline */
    SPHINX_OUTCOME_NO_RESPONSE,  /* the node did not respond, or not in time, or wrongly */
    /* a node only reports these of itself */
    SPHINX_OUTCOME_NO_REQUEST, /* nothing came from its predecessor */
    SPHINX_OUTCOME_TOO_EARLY,  /* by its clock, the batch came before the round's end */
    SPHINX_OUTCOME_EXPIRED,    /* its routes have run out, or are not those of the round */
    SPHINX_OUTCOME_COUNT,
} sphinx_outcome_t;

typedef struct {
    uint8_t outcome; /* a sphinx_outcome_t */
    uint8_t place;   /* of the mix or server where that came about, as far as this node is told */
} sphinx_fate_t;

/* A round that has ended at this node */
typedef struct {
    uint32_t round;
    sphinx_fate_t fate;
    uint8_t load; /* of a round that is taken: per cent of the server's time that it has needed */
    uint32_t packets_in;
    uint32_t packets_out; /* that it passed on, or served */
    uint32_t groups;      /* at a mix */
    uint32_t admitted;    /* of those */
} sphinx_report_t;

/* Why the first mix has left a group out of its last round */
typedef enum {
    SPHINX_GROUP_ADMITTED, /* it has not */
    SPHINX_GROUP_INCOMPLETE,
    SPHINX_GROUP_WAITING,   /* it was whole, but the round was void */
    SPHINX_GROUP_SUSPECTED, /* of a wrong sum; it is admitted to every second round, on average */
    SPHINX_GROUP_SHUT_OUT,  /* it is the one that has spoilt a sum */
    SPHINX_GROUP_SHED,      /* it was whole, but the cascade had no time for it */
} sphinx_standing_t;

/* What a gateway or the first mix knows of a member */
typedef struct {
    uint16_t id;
    uint16_t gateway; /* first mix: the last that has heard it, or 0 */
    uint32_t heard;   /* the last round in which it joined or uploaded; 0 if none since the start */
    uint32_t present; /* the last in which its packet came */
    bool battery_low; /* as it said then */
    uint8_t standing; /* first mix: its group's sphinx_standing_t */
} sphinx_presence_t;

extern const sphinx_engine_t sphinx_hop_engine; /* of a mix or a server */

/* A batch while the host opens it. It shares no memory with its node. */
typedef struct sphinx_batch sphinx_batch_t;

/* One thing for the host to do */
typedef struct {
    sphinx_wired_kind_t kind; /* decides which fields count */
    uint16_t peer;            /* a node's id */
    const uint8_t *data;      /* valid until the node is called again */
    size_t length;            /* bytes of `data`, or packets in `batch` */
    uint64_t deadline;        /* on the host's clock; later work is in vain */
    sphinx_batch_t *batch;    /* the host's, until it commits */
    uint32_t period;          /* whose packet key opens `batch` */
} sphinx_wired_output_t;

/* What a mix or a server counts besides sphinx_stats_t. docs/reference/shell.md explains each. */
typedef struct {
    uint32_t rounds_too_small; /* first mix: below min_batch */
    uint32_t wrong_sums;       /* rounds that were void for that, here or at another mix */
    uint32_t gateways_late;    /* first mix: left out of a round that others came to */
    uint32_t drop_batch;       /* requests and responses that it refused */
    uint32_t drop_member_mac;  /* first mix: packets that no member vouched for */
    uint32_t drop_withheld;    /* packets that a mix held back, for their group or with the batch */
    uint32_t drop_unopened;    /* packets for which the time or the key was lacking */
    uint32_t last_round;       /* the start of the last round that it opened; 0 if none */
    uint32_t batch_in;         /* packets that came in that round */
    uint32_t batch_out;        /* of which it passed on, or served, this many */
    uint32_t groups_held;      /* first mix: groups that were incomplete in that round */
    uint32_t groups_shut_out;  /* first mix: groups that are left out for spoiling a sum */
    uint32_t groups_shed; /* first mix: groups that had to wait in that round, for lack of time */
} sphinx_wired_stats_t;

/* The longest request that `peer` may send, to be asked before one is read. 0 if it is not a
 * predecessor of this node, or the node is stopped. */
size_t sphinx_wired_request_max(const sphinx_node_t *node, unsigned peer);

/* The longest response that the node's last request can get */
size_t sphinx_wired_response_max(const sphinx_node_t *node);

/* Takes a copy of a request or a response, of any length and content. `kind` is which of the two
 * the transport saw. Returns NULL, or why it is refused, in words for the peer's operator.
 *
 * Each request that is taken gets exactly one SPHINX_WIRED_RESPONSE, unless the node stops. A
 * response that is wrong in any way counts as one that was missed, and uses the round up. */
const char *sphinx_wired_input(sphinx_node_t *node, sphinx_wired_kind_t kind, unsigned peer,
                               const uint8_t *data, size_t length);

/* Fills `out` with the next thing to do; false if there is none */
bool sphinx_wired_output(sphinx_node_t *node, sphinx_wired_output_t *out);

/* Gives a batch its period's private packet key, which the caller wipes. Returns 0 or
 * SPHINX_ERR_CRYPTO. Without a key, the round is void. */
int sphinx_batch_set_key(sphinx_batch_t *batch, const uint8_t key[PKI_KEY_SIZE]);

/* Opens `count` packets from `first` on. Threads may do so for ranges that are apart. */
void sphinx_batch_open(sphinx_batch_t *batch, size_t first, size_t count);

/* At the server, before the commit: nothing of the batch is delivered, and its senders repeat it.
 */
void sphinx_batch_refuse(sphinx_batch_t *batch);

/* Gives a batch back, also to a node that has stopped since. No thread may still use it. */
void sphinx_wired_commit(sphinx_node_t *node, sphinx_batch_t *batch);

/* NULL unless the node has run as a mix or a server */
const sphinx_wired_stats_t *sphinx_wired_stats(const sphinx_node_t *node);

/* Gives each round that has ended once, the oldest first, as long as the host keeps up to within
 * SPHINX_REPORTS_MAX. False if there is no further one. */
bool sphinx_wired_report(sphinx_node_t *node, sphinx_report_t *report);

/* At a gateway or the first mix: the member at `index`, by rising id. False past the last. */
bool sphinx_wired_presence(const sphinx_node_t *node, size_t index, sphinx_presence_t *presence);

/* Only with `trace`: where the packet at `index` of a mix's open request came from. That is a
 * member's id at the first mix, and else an index into the predecessor's request; or -1. */
int32_t sphinx_wired_origin(const sphinx_node_t *node, size_t index);

/* The index of a message's packet in the batch that a server has in hand, or -1 */
int32_t sphinx_wired_position(const sphinx_node_t *node, const sphinx_id_t *id);

/* How long after their start a mix or server takes up new routes, for the last round's sake */
static inline uint32_t sphinx_wired_change_ms(uint32_t old_round_s, uint32_t new_round_s)
{
    return (old_round_s < new_round_s ? old_round_s : new_round_s) * AT_MIXED;
}
