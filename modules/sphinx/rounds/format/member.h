/* SPDX-License-Identifier: LGPL-2.1-only */

#pragma once

/* What a member and the mixes prove to each other, under the keys that they share.
 *
 * submission  | the first mix's MAC (8) | a check value for each later mix (8) | packet |
 * mark        | kind (1) | round (4) |
 *
 * A function that returns an int returns 0, or an error of packet/crypto.h. */

#include "rounds/format/packet.h"

#define SPHINX_MEMBER_MAC_SIZE 8 /* bytes in a MAC under a member's key */
#define SPHINX_TICKET_SIZE     8
#define SPHINX_MARK_SIZE       5

/* Where the packet is in a submission */
#define SPHINX_SUBMISSION_PACKET(mixes) (SPHINX_MEMBER_MAC_SIZE + ((mixes) - 1) * SPHINX_SUM_SIZE)
#define SPHINX_SUBMISSION_SIZE(mixes, data_size) \
    (SPHINX_SUBMISSION_PACKET(mixes) + SPHINX_ROUND_PACKET_SIZE(data_size))
#define SPHINX_SUBMISSION_MAX \
    SPHINX_SUBMISSION_SIZE(CONFIG_SPHINX_CASCADE_MAX, CONFIG_SPHINX_DATA_MAX)

/* Whom a member shares a key with. Anyone can offer a sensor a gateway's public key, so a key for a
 * gateway must never be of use as one for a mix. */
typedef enum {
    SPHINX_MEMBER_GATEWAY = 1,
    SPHINX_MEMBER_MIX,
} sphinx_member_peer_t;

typedef enum {
    SPHINX_MARK_NONE,
    SPHINX_MARK_FRESH, /* drop what was stamped before `round` */
    SPHINX_MARK_DONE,  /* the server has taken the group's packets of `round` */
} sphinx_mark_kind_t;

/* What a whole group has to do with its messages, in one lane */
typedef struct {
    uint32_t round;
    uint8_t kind;
} sphinx_mark_t;

/* The mixes' permit for one member to make a packet in one round */
typedef struct {
    sphinx_mark_t mark; /* of the kind "none" if there is no ticket */
    uint8_t value[SPHINX_TICKET_SIZE];
} sphinx_ticket_t;

/* A member's keys for the mixes, by place */
typedef struct {
    uint8_t of[CONFIG_SPHINX_CASCADE_MAX][SPHINX_KEY_SIZE];
} sphinx_mix_keys_t;

static inline bool sphinx_mark_equal(sphinx_mark_t a, sphinx_mark_t b)
{
    return a.kind == b.kind && a.round == b.round;
}

void sphinx_mark_write(sphinx_mark_t mark, uint8_t out[SPHINX_MARK_SIZE]);

/* A mark of an unknown kind is read as none */
sphinx_mark_t sphinx_mark_read(const uint8_t in[SPHINX_MARK_SIZE]);

static inline size_t sphinx_submission_size(const sphinx_round_t *round)
{
    return SPHINX_SUBMISSION_SIZE((size_t)round->mixes, round->data_size);
}

/* Where a sender writes its records, before sphinx_submission_seal() */
static inline uint8_t *sphinx_submission_records(const sphinx_round_t *round, uint8_t *submission)
{
    return submission + SPHINX_SUBMISSION_PACKET((size_t)round->mixes) + SPHINX_ROUND_RECORDS;
}

/* Makes the key that a member shares with `peer`, from one end's identity key and the other's
 * public one. It takes a scalar multiplication. `dir` gives the suite and the network's id. */
SPHINX_MUST_CHECK int sphinx_member_key(const pki_directory_t *dir, sphinx_member_peer_t peer,
                                        psa_key_id_t own, const uint8_t other[PKI_KEY_SIZE],
                                        uint8_t key[SPHINX_KEY_SIZE]);

/* Makes the whole submission around its records, as sphinx_round_create() does a packet */
SPHINX_MUST_CHECK int sphinx_submission_seal(const sphinx_round_t *round, unsigned sender,
                                             const uint8_t *key_set,
                                             const sphinx_mix_keys_t *mix_keys, uint8_t *submission,
                                             sphinx_hop_keys_t *keys);

/* At the first mix: whether the member with this key has made the submission for this round */
SPHINX_MUST_CHECK bool sphinx_submission_check(const sphinx_round_t *round,
                                               const uint8_t key[SPHINX_KEY_SIZE],
                                               const uint8_t *submission);

/* The term by which a member shows in a later mix's sum that it has taken part */
SPHINX_MUST_CHECK int sphinx_member_term(const sphinx_round_t *round,
                                         const uint8_t key[SPHINX_KEY_SIZE], uint64_t *term);

/* XORs one mix's share of a member's ticket for `round` into `value`. A ticket has the shares of
 * all mixes, so whoever knows the member's keys checks one by taking them out again. */
SPHINX_MUST_CHECK int sphinx_ticket_sign(const sphinx_round_t *round,
                                         const uint8_t key[SPHINX_KEY_SIZE], sphinx_mark_t mark,
                                         uint8_t value[SPHINX_TICKET_SIZE]);

SPHINX_MUST_CHECK bool sphinx_ticket_check(const sphinx_round_t *round,
                                           const sphinx_mix_keys_t *mix_keys,
                                           const sphinx_ticket_t *ticket);
