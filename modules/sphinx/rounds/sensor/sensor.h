/* SPDX-License-Identifier: LGPL-2.1-only */

#pragma once

/* The state of a sensor in a network of rounds. Its size does not depend on the number of sensors.
 * "Host's time" is the node's clock that never falls, and rounds are named by their Unix seconds.
 */

#include "core/engine.h"
#include "ring.h"
#include "rounds/format/datagram.h"

#define SPHINX_ROOT_MARK_SIZE 8 /* bytes of a root that tell key sets apart */
#define SPHINX_TERMS_SIZE     8 /* bytes of a hash that tell parameters and notices apart */

/* Bytes that routes take in the history; see history.c */
#define SPHINX_STORED_ROUTES_MAX (154 + (CONFIG_SPHINX_CASCADE_MAX - 1) * PKI_KEY_SIZE)

#define SPHINX_SENSOR_BUFFER                                              \
    (SPHINX_EXCHANGE_MAX > SPHINX_STORED_ROUTES_MAX ? SPHINX_EXCHANGE_MAX \
                                                    : SPHINX_STORED_ROUTES_MAX)

/* What a sensor needs of one version of the routes. Most fields are as in the directory. */
typedef struct {
    uint32_t serial;
    uint32_t start;
    uint32_t expires;
    uint32_t round_s; /* 0 if the entry is free */
    uint32_t key_period_s;
    uint32_t first_period;
    uint32_t notice; /* its serial; not in the history */
    uint16_t periods;
    uint16_t message_size;
    uint8_t mixes;
    uint8_t data_size;
    bool has_groups;
    uint8_t terms[SPHINX_TERMS_SIZE]; /* stands for the parameters and the notice */
    uint8_t hash[PKI_HASH_SIZE];
    uint8_t root[PKI_HASH_SIZE];
    uint8_t identities[CONFIG_SPHINX_CASCADE_MAX][PKI_KEY_SIZE]; /* of the mixes, by place */
} sphinx_sensor_routes_t;

/* The public packet keys of one period */
typedef struct {
    uint32_t period;
    bool checked;                        /* else the entry is free, or being fetched */
    uint8_t root[SPHINX_ROOT_MARK_SIZE]; /* the start of the root that vouches for them */
    uint8_t keys[(CONFIG_SPHINX_CASCADE_MAX + 1) * PKI_KEY_SIZE]; /* by place */
} sphinx_key_set_t;

/* The even rounds, or the odd ones */
typedef struct {
    sphinx_mark_t mark; /* the last that it has followed */
    uint32_t built;     /* the round in which it did */
    uint8_t mixes;      /* of that round's packet; 0 if no reply can come */
    uint8_t data_size;
    bool collected; /* `reply` is as it came */
    bool spoilt;    /* it was noise */
    uint8_t answer_length;
    sphinx_hop_keys_t keys;
    uint8_t reply[SPHINX_ROUND_REPLY_MAX];
} sphinx_lane_t;

/* The application's clock. Only valid tickets and the crystal move it. */
typedef struct {
    uint64_t at;        /* host's time of the last tick */
    uint64_t origin_at; /* host's time of `origin` */
    uint32_t origin;    /* the round of the ticket from which it counts */
    uint32_t count;     /* the round of the last tick; 0 before the first valid ticket */
    uint32_t target;    /* ticks are due up to this round */
    uint32_t since;     /* the earliest fresh mark that it follows */
    uint32_t round_s;   /* as the last start found it */
    uint32_t passed; /* the last round in which its group got through; 0 if none since the start */
    uint8_t terms[SPHINX_TERMS_SIZE];
    uint8_t idle; /* ticks since the last packet */
    uint8_t busy; /* a bit for each of the latest ticks that stamped something */
    bool open;    /* the application has had the tick, and its messages await their stamp */
    bool flowing; /* the application has last heard that the group gets through */
} sphinx_ticks_t;

/* A gateway, as far as an offer shows it */
typedef struct {
    pki_endpoint_t endpoint; /* its port is 0 if there is none */
    uint8_t public_key[PKI_KEY_SIZE];
} sphinx_contact_t;

/* A wait after a fetch that brought nothing good */
typedef struct {
    uint8_t rounds;   /* that have yet to begin before the next try */
    uint8_t failures; /* in a row */
} sphinx_pause_t;

typedef struct {
    sphinx_core_t *core;
    sphinx_ring_t ring;
    bool has_news; /* the ring may hold something that the application has yet to hear */
    sphinx_lane_t lanes[2];

    sphinx_sensor_routes_t older, newer;
    sphinx_key_set_t key_sets[2]; /* for now, and for the next change */
    uint32_t floor;               /* serial of the routes of the last valid ticket */
    uint32_t notice;              /* serial of the last notice that the application has heard */
    uint32_t saved;               /* serial of the routes in the history */
    uint8_t pieces;               /* of the routes, while the history is imported */

    /* A stop wipes all from here on. */
    sphinx_ticks_t ticks;

    struct {
        uint64_t offset; /* Unix milliseconds minus the host's, modulo 2^64 */
        bool known;
    } clock; /* the gateway's time, which only schedules the radio */

    struct {
        uint64_t quiet; /* host's time before which nothing is sent */
        uint32_t start;
        uint32_t end; /* the next one's start; 0 before the first */
        uint32_t round_s;
        uint8_t phase;
        bool left;     /* the time has stepped back out of it */
        bool joined;   /* it has asked for its ticket as often as it will */
        bool uploaded; /* the gateway has its packet */
    } round;           /* the current one by that time */

    struct {
        uint32_t round; /* 0 if there is none */
        bool refused;   /* it is not valid under the routes that the sensor has */
        sphinx_ticket_t as_given;
        sphinx_round_t packets; /* its round, once it is found valid */
    } ticket;

    struct {
        uint32_t serial; /* of the routes that they are for; 0 is none */
        sphinx_mix_keys_t keys;
    } mixes; /* kept, as each takes a scalar multiplication */

    struct {
        uint64_t heard;   /* host's time of the last answer */
        uint64_t sent;    /* host's time of the last request */
        uint64_t due;     /* host's time of this round's next join or upload */
        uint64_t until;   /* and the end of its turn */
        uint64_t rest;    /* host's time before which the gateway has no turn for it */
        uint64_t join_at; /* host's time before which a sensor without contact is silent */
        uint16_t turn;
        uint8_t pace;
        uint8_t awaiting; /* type of the open request, or 0 */
        uint8_t attempts; /* at this join or upload */
        uint8_t failures; /* joins and seeks in a row, while it lacks the time */
        uint8_t silent;   /* rounds begun since the last answer */
        bool stranger;    /* the gateway does not know this sensor */
        uint8_t key[SPHINX_KEY_SIZE];
        uint8_t answer_key[SPHINX_ANSWER_KEY_SIZE];
    } link; /* to the current gateway */

    struct {
        uint64_t since; /* host's time of the last valid ticket */
        uint64_t due;   /* host's time from which it looks for another gateway */
        sphinx_contact_t current;
        sphinx_contact_t good;    /* gave it that ticket */
        sphinx_contact_t offered; /* is to become the current one */
        uint8_t nonce[SPHINX_SEEK_NONCE_SIZE];
        uint8_t offers; /* to the open seek */
        uint8_t count;  /* searches since that ticket */
        uint8_t seeks;  /* picks the next of the directory's gateways */
        bool untried;   /* it has not joined since the last search, which may have taken its turn */
    } search;

    struct {
        uint64_t due; /* host's time before which there is no exchange */
        struct {
            uint32_t serial;
            uint16_t size;  /* of its whole object */
            uint8_t length; /* of its data, which is in `buffer` */
            bool waits;     /* else there is no block */
        } block;            /* the last answer */
        uint32_t offered;   /* serial of the gateway's newest routes */
        uint32_t serial;    /* of the proof's routes */
        uint32_t period;    /* of the proof */
        uint16_t offset;    /* bytes of the proof so far */
        bool eager;         /* fetching goes before the packet */
        uint8_t what;       /* was asked for last */
        uint8_t slot;       /* which key set the proof fills */
        uint8_t count;      /* exchanges in this round */
        uint8_t rounds;     /* begun since the last response to a join or an upload */
        uint8_t misses;     /* exchanges in a row that failed */
        sphinx_pause_t routes;
        sphinx_pause_t proofs;
        uint8_t hash[PKI_HASH_SIZE];       /* on the way from the leaf to the root */
        uint8_t buffer[SPHINX_FETCH_SIZE]; /* of its own, as an upload may wait in the other */
    } fetch;

    uint8_t buffer[SPHINX_SENSOR_BUFFER]; /* any other request */
} sphinx_sensor_t;

/* What the engine allocates, if its longest message in parts has `message_max` bytes */
#define SPHINX_SENSOR_ROOM(message_max) \
    (SPHINX_ROOM(1, sphinx_sensor_t) + SPHINX_ROOM(SPHINX_RING_MEMORY(message_max), uint8_t))
