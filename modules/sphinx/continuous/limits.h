/* SPDX-License-Identifier: LGPL-2.1-only */

#pragma once

/* Every fixed number of the continuous protocol. docs/specs/protocol.md gives the reasons. The
 * directory has what a network chooses, and sphinx/config.h what a build does. */

/* The time */
#define SPHINX_NONCE_SIZE        16   /* bytes in the nonce of a time request */
#define SPHINX_TIME_FIRST_MS     1000 /* spreads the first requests after a power cut */
#define SPHINX_TIME_RETRY_MS     4000 /* jitter on top of the longest wait for an answer */
#define SPHINX_TIME_GAP_MS       200  /* shortest time between two answers of a clock */
#define SPHINX_TIME_PROBE_AFTER  2    /* unanswered requests before a node asks if it is known */
#define SPHINX_TIME_RESUME_AFTER 8    /* the same, before a clock goes on from its stored time */
#define SPHINX_TIME_STORED_S     1200 /* how far ahead that is; it is renewed halfway */
#define SPHINX_TIME_RESYNC_SKEWS 200  /* at 500 ppm, a tenth of the skew is lost in this many */

/* Directories over the air */
#define SPHINX_REFRESH_NONCE_SIZE 8     /* bytes in the nonce of a block request */
#define SPHINX_BLOCK_DATAGRAM_MAX 184   /* two frames */
#define SPHINX_REFRESH_FIRST_MS   10000 /* spreads the first requests after a power cut */
#define SPHINX_REFRESH_PAUSE_MS   60000 /* most time before another clock is tried */
#define SPHINX_REFRESH_TRIES      5     /* transmissions of one request */

/* Replays */
#define SPHINX_SPANS_MAX 6 /* runs of epochs in which a node remembers that it had packets */

/* A cascade */
#define SPHINX_BACKLOG            8 /* a client keeps only this many of its latest messages */
#define SPHINX_CASCADE_REPLY_KEYS 4 /* those of a client on a board; a long fade needs two */
#define SPHINX_TAGS_A_CLIENT      3 /* in a period: two at a mix, and one at a server */
#define SPHINX_IDS_A_CLIENT       8 /* at a server on a board: the most `tries` that it has room for */
#define SPHINX_PERIOD_MARK_SIZE   5   /* bytes of a mark */
#define SPHINX_PERIOD_MARK_MS     10  /* the precision of its time */
#define SPHINX_BUILD_MS           500 /* most time that phase 0 leaves for building a packet */
#define SPHINX_SPREAD_PERCENT     70  /* of a phase, over which several senders begin in order */
#define SPHINX_TRIES_A_PACKET     3  /* transmissions of each packet that a phase leaves time for */
#define SPHINX_PATIENT_TRIES      12 /* the wait for a receipt doubles after every so many, */
#define SPHINX_DOUBLINGS_MAX      3  /* up to this often */

/* Free routes */
#define SPHINX_SPARE_MAX       32 /* transmissions of a message that do not count as tries */
#define SPHINX_WAITING_MAX     2  /* new messages that wait for a crowded channel */
#define SPHINX_UNRECEIPTED_MAX 32 /* packets without a receipt, at which a client makes no more */
#define SPHINX_LEVELS          32 /* servers that a client's decoys tell apart */
#define SPHINX_LEVEL_SLACK     4  /* up to this far behind, the draw of a server stays uniform */
#define SPHINX_BEHIND_MAX      32 /* more is forgiven */
#define SPHINX_SHARE_BURST     12 /* packets: chance alone seldom takes a client that far */
#define SPHINX_CROWDED         16 /* the crowding at which a client keeps to its share */
#define SPHINX_CROWDING_MAX    24 /* the most that it counts */
#define SPHINX_CROWDING_MISS   8  /* what a missing receipt adds; a prompt one takes 1 off */
