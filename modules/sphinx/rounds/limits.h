/* SPDX-License-Identifier: LGPL-2.1-only */

#pragma once

/* Every limit and every deadline of the protocol of rounds. docs/specs/rounds.md and
 * docs/specs/cascade.md give the reasons. Sizes that follow from a layout stand beside that layout,
 * in format/. */

#include "pki.h"

/* Most mixes that a cascade may have. A board saves RAM with fewer. */
#ifndef CONFIG_SPHINX_CASCADE_MAX
#  define CONFIG_SPHINX_CASCADE_MAX PKI_CASCADE_MAX
#endif

/* How long a sensor listens for its gateway's answer */
#ifndef CONFIG_SPHINX_LISTEN_MS
#  define CONFIG_SPHINX_LISTEN_MS 200
#endif

#define SPHINX_DAY_S       86400
#define SPHINX_ROUND_S_MAX SPHINX_DAY_S /* longest round that a directory allows */
#define SPHINX_DATA_MIN    39           /* smallest data_size that it allows */

/* The timetable on the air, in thousandths of a round */
#define AT_QUIET   100 /* a sensor has done what depends on its messages and replies */
#define AT_EARLY   105 /* the first early turn, for joins and fetches */
#define AT_MIXED   200 /* the replies of the round before, and the tickets of the next, are final */
#define AT_UPLOADS 210 /* the first turn */
#define AT_CHANCES 780 /* past the last turn: spare turns, and repeats at random */
#define AT_SPARED  970 /* past the last spare turn */
#define AT_LAST    980 /* no exchange starts later */
#define AT_END     1000

/* The deadlines of the cascade, in thousandths after a round's end, each on the node's own clock */
#define SPHINX_SKEW      20 /* the Linux clocks differ by at most this. A batch may be this early */
#define SPHINX_CLOSE_AT  40 /* the first mix goes on without the gateways that are late */
#define SPHINX_HOP_TIME  5  /* each node gives up this much sooner than the one before it */
#define SPHINX_SIGN_TIME 10 /* and the last mix sooner still, as its tickets must get back */

/* Turns. tools/model/capacity.py has the same estimates. */
#define SPHINX_TURNS        65536U /* offsets to choose from */
#define SPHINX_TURNS_STEP   40503U /* over the golden ratio: successive multiples lie well apart */
#define SPHINX_PACE_MS      8      /* the lower bits of a pace give a turn's length in this unit */
#define SPHINX_PACE_MAX     0x3f   /* the channel is nearly empty */
#define SPHINX_PACE_CALM    0x40   /* few sensors lack a ticket */
#define SPHINX_PACE_REST    0x80   /* the lower bits count rounds without a turn instead */
#define SPHINX_CALM_SHARE   8  /* few is one for this many of the turns that a channel can have */
#define SPHINX_HEARD_ROUNDS 32 /* a gateway keeps a turn for a member that is silent this long */
#define SPHINX_SHIFT_ROUNDS 16 /* for which the same groups have a channel that is too full */
#define SPHINX_REST_MAX     (3 * SPHINX_SHIFT_ROUNDS)

/* The time to allow for a request and its answer of so many bytes, if a tenth of the frames of an
 * 802.15.4 channel are lost. Nine in ten such exchanges then succeed in turns of that length. */
#define SPHINX_EXCHANGE_MS(bytes) (8 + (bytes) / 9)

/* A sensor's exchanges */
#define SPHINX_UPLOADS_MAX       12     /* attempts in a round */
#define SPHINX_JOINS_MAX         6      /* attempts in a round, for its ticket and again to ask */
#define SPHINX_FETCHES_MAX       32     /* exchanges in a round */
#define SPHINX_SILENT_ROUNDS     2      /* without an answer, before it makes one attempt a round */
#define SPHINX_DRY_ROUNDS        3      /* without a valid ticket, before it looks for a gateway */
#define SPHINX_PAUSE_MAX_MS      300000 /* longest pause between joins, and between searches */
#define SPHINX_FIRST_SEEK_MAX_MS 2000   /* longest wait before its first request */
#define SPHINX_STRANGER_GAP_MS   100    /* between a gateway's answers to keys that it lacks */

/* A sensor's ticks */
#define SPHINX_DRIFT_SHARE  1000 /* a crystal is off by less than one part in this many */
#define SPHINX_AHEAD_ROUNDS 2    /* ticks that a ticket may put ahead of the crystal */
#define SPHINX_IDLE_TICKS   8    /* without a packet, before an earlier ticket is a start */
#define SPHINX_WAIT_ROUNDS  5    /* from a start that tickets have caused to the first fresh mark */

/* A sensor's messages */
#define SPHINX_RING_BYTES     2048         /* of records, besides the room for one long message */
#define SPHINX_RESULT_S       SPHINX_DAY_S /* from a message's stamp to its result, at the latest */
#define SPHINX_OVERDUE_ROUNDS 8 /* that a record waits behind a stream, before it goes first */
#define SPHINX_HELD_ROUNDS    4 /* without its group getting through, before a sensor says so */

/* The size of a batch. tools/model/capacity.py has the same estimate. */
#define SPHINX_HOP_US \
    40 /* that a packet is taken to cost each hop, until the server has reported */
#define SPHINX_LOAD_AIM  80  /* per cent of the time until the server's deadline */
#define SPHINX_SHED_FROM 256 /* packets; a smaller batch is never late for its size */

/* The mixes and the server */
#define SPHINX_SUSPICION_ROUNDS 8   /* without a wrong sum, before the suspects are cleared */
#define SPHINX_CLOSED_SPANS_MAX 64  /* spans of closed rounds that a hop keeps apart */
#define SPHINX_IDS_A_MEMBER     256 /* ids that the server remembers: more than a ring holds */
#define SPHINX_REPORTS_MAX      16  /* ended rounds that wait for the host to read them */
