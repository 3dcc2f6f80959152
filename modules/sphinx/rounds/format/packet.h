/* SPDX-License-Identifier: LGPL-2.1-only */

#pragma once

/* The packet and the reply of docs/specs/rounds.md.
 *
 * packet   | alpha (32) | the server's gamma (16) | records (11 + data_size) |
 * reply    | tag (16) | status (1) | length (1) | data, padded |
 *
 * A hop's *place* counts from 0, the first mix, to `mixes`, the server. No function here has state
 * of its own, so threads may run them at once on different packets. One that returns an int returns
 * 0, or an error of packet/crypto.h. */

#include "packet/packet.h"
#include "rounds/format/record.h"
#include "rounds/limits.h"

#define SPHINX_ROUND_TAG_SIZE    16 /* bytes in a reply's tag */
#define SPHINX_ROUND_REPLY_EXTRA 18 /* bytes of a reply that are not data */
#define SPHINX_SUM_SIZE          8  /* bytes in a sum, and in each of its terms */
#define SPHINX_SUMS_MAX          (CONFIG_SPHINX_CASCADE_MAX - 1) /* each mix but the first has one */

/* Where the records are in a packet */
#define SPHINX_ROUND_RECORDS (SPHINX_KEY_SIZE + SPHINX_MAC_SIZE)

#define SPHINX_ROUND_PACKET_SIZE(data_size) (SPHINX_ROUND_RECORDS + SPHINX_RECORD_SIZE(data_size))
#define SPHINX_ROUND_PACKET_MAX             SPHINX_ROUND_PACKET_SIZE(CONFIG_SPHINX_DATA_MAX)
#define SPHINX_ROUND_REPLY_MAX              (SPHINX_ROUND_REPLY_EXTRA + CONFIG_SPHINX_DATA_MAX)

/* What a reply says of its packet's first record, besides that the packet has arrived */
typedef enum {
    SPHINX_REPLY_NONE,     /* the application has no answer, or there was no record */
    SPHINX_REPLY_ANSWERED, /* the data is its answer */
    SPHINX_REPLY_FAILED,   /* the application failed */
    SPHINX_REPLY_LATE,     /* it did not answer in time */
    SPHINX_REPLY_LOST,     /* the message was a copy, and its answer is not kept */
    /* added to one of those: a further record had an answer, or a status other than "none" */
    SPHINX_REPLY_UNTOLD = 0x80,
} sphinx_reply_status_t;

/* What all packets of one round have in common. Nothing in it is secret. */
typedef struct {
    uint32_t start;                /* in Unix seconds */
    uint8_t suite;                 /* PKI_SUITE_* */
    uint8_t mixes;                 /* in the cascade */
    uint8_t data_size;             /* most bytes in a message or an answer */
    uint8_t salt[SPHINX_KEY_SIZE]; /* binds each key to the round and its routes */
} sphinx_round_t;

/* What a hop learns from a packet. All of it is secret: one term of a sum would show a packet's
 * origin to the other mixes. */
typedef struct {
    uint8_t key[SPHINX_KEY_SIZE];    /* the hop key, which makes the reply's layer */
    uint64_t digest;                 /* at a later mix: the packet's term in this mix's sum */
    uint64_t masks[SPHINX_SUMS_MAX]; /* at a mix: what hid it in the sum of place i, at i - 1 */
} sphinx_opened_t;

/* The hop keys of one packet, by place: what its sender needs to read the reply */
typedef struct {
    uint8_t of[CONFIG_SPHINX_CASCADE_MAX + 1][SPHINX_KEY_SIZE];
} sphinx_hop_keys_t;

/* A reply in the clear */
typedef struct {
    uint8_t status;      /* a sphinx_reply_status_t, or a status that is not known here */
    uint8_t length;      /* bytes of `data` */
    const uint8_t *data; /* may be NULL if `length` is 0 */
} sphinx_reply_t;

/* Whether the packets of a network of rounds fit the compile-time buffers */
static inline bool sphinx_round_fits(const pki_params_t *params)
{
    return params->max_mixes <= CONFIG_SPHINX_CASCADE_MAX &&
           params->data_size <= CONFIG_SPHINX_DATA_MAX;
}

/* The start of the round in which the Unix millisecond `time` lies */
static inline uint32_t sphinx_round_of(uint64_t time, uint32_t round_s)
{
    return (uint32_t)(time / 1000) / round_s * round_s;
}

/* The start of the round after the one in which `second` lies. `change` is the start of later
 * routes, or 0. */
static inline uint32_t sphinx_round_after(uint32_t second, uint32_t round_s, uint32_t change)
{
    uint32_t end = second - second % round_s + round_s;

    return second < change && change < end ? change : end;
}

/* The Unix millisecond that lies `thousandths` into a round */
static inline uint64_t sphinx_round_at(uint32_t start, uint32_t round_s, unsigned thousandths)
{
    return (uint64_t)start * 1000 + (uint64_t)round_s * thousandths;
}

/* A round's result takes two rounds, so even and odd ones are two lanes that never meet. */
static inline unsigned sphinx_lane_of(uint32_t start, uint32_t round_s)
{
    return start / round_s % 2;
}

static inline size_t sphinx_round_packet_size(const sphinx_round_t *round)
{
    return SPHINX_ROUND_PACKET_SIZE((size_t)round->data_size);
}

static inline size_t sphinx_round_reply_size(const sphinx_round_t *round)
{
    return SPHINX_ROUND_REPLY_EXTRA + (size_t)round->data_size;
}

/* Sets up the round that begins at `start`, under routes that sphinx_round_fits() */
SPHINX_MUST_CHECK int sphinx_round_init(sphinx_round_t *round, const pki_directory_t *dir,
                                        uint32_t start);

/* Makes the salt of a round whose other fields are set, from the hash of its routes */
SPHINX_MUST_CHECK int sphinx_round_bind(sphinx_round_t *round, const uint8_t hash[PKI_HASH_SIZE]);

/* Makes a packet around the records that are in their place in it, with `mixes` + 2 scalar
 * multiplications. `key_set` has the period's public keys, by place. `terms[i - 1]` becomes what
 * the packet adds to the sum of the mix at place i: its digest there, and the masks of the mixes
 * before. The caller wipes `keys` and `terms`, also after an error. */
SPHINX_MUST_CHECK int sphinx_round_create(const sphinx_round_t *round, unsigned sender,
                                          const uint8_t *key_set, uint8_t *packet,
                                          sphinx_hop_keys_t *keys, uint64_t terms[SPHINX_SUMS_MAX]);

/* Takes one layer off a packet, in place. The scalar multiplications are left to the caller, who
 * makes many at once: `opened` comes zeroed but for its `key`, which is alpha times the hop's
 * private packet key, and a mix then multiplies alpha by `blinding`. `sender` is the member at
 * place 0, and else 0. The caller wipes `opened` and `blinding`, also after an error:
 *
 * -EINVAL      alpha is not in its one allowed form
 * -EBADMSG     at the server: gamma is wrong. A mix can only check a whole batch, by its sum */
SPHINX_MUST_CHECK int sphinx_round_peel(const sphinx_round_t *round, unsigned place,
                                        unsigned sender, uint8_t *packet, sphinx_opened_t *opened,
                                        uint8_t blinding[SPHINX_KEY_SIZE]);

/* Makes the server's reply. The content's data fits, and is outside `reply` or already in its place
 * there. Never call it twice with one hop key. */
SPHINX_MUST_CHECK int sphinx_round_reply_seal(const sphinx_round_t *round,
                                              const uint8_t key[SPHINX_KEY_SIZE],
                                              const sphinx_reply_t *content, uint8_t *reply);

/* Puts a mix's layer on a reply, in place. Never call it twice with one hop key. */
SPHINX_MUST_CHECK int sphinx_round_reply_layer(const sphinx_round_t *round,
                                               const uint8_t key[SPHINX_KEY_SIZE], uint8_t *reply);

/* Takes all layers off a reply, in place; its data stays in `reply`. -EBADMSG if it is noise. */
SPHINX_MUST_CHECK int sphinx_round_reply_open(const sphinx_round_t *round,
                                              const sphinx_hop_keys_t *keys, uint8_t *reply,
                                              sphinx_reply_t *content);
