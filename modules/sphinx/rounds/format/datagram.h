/* SPDX-License-Identifier: LGPL-2.1-only */

#pragma once

/* What a sensor and a gateway say to each other. docs/specs/rounds.md has the reasons.
 *
 * seek      | 0x20 | start of the network's id (8) | nonce (8) | zeros (24) |
 * offer     | 0x28 | nonce (8) | the gateway's public key (32) |
 *
 * join      | 0x21 | id (2) | round (4) | flags (1) | public key (32) | nonce (16) | MAC (8) |
 * upload    | 0x22 | id (2) | round (4) | flags and attempt (1) | submission | MAC (8) |
 * fetch     | 0x23 | id (2) | what (1) | serial (4) | period (4) | offset (2) | nonce (8) |
 *           | zeros | MAC (8) |
 * response  | 0x29 | verdict and the mark's kind (1) | time (6) | turn (2) | pace (1) |
 *           | serial (4) | the mark's round (4) | ticket (8) | reply, or nothing | MAC (8) |
 * block     | 0x2a | serial (4) | size (2) | data | MAC (8) |
 */

#include "rounds/format/member.h"

#define SPHINX_SEEK_SIZE       41  /* bytes in a seek, and in an offer */
#define SPHINX_SEEK_NONCE_SIZE 8   /* bytes that tie an offer to a seek */
#define SPHINX_ANSWER_KEY_SIZE 24  /* bytes in the key of the answer to one request */
#define SPHINX_JOIN_SIZE       64  /* bytes in a join */
#define SPHINX_UPLOAD_HEAD     8   /* bytes of an upload before its submission */
#define SPHINX_UPLOAD_EXTRA    16  /* bytes of an upload that are not its submission */
#define SPHINX_RESPONSE_EXTRA  35  /* bytes of a response that are not its reply */
#define SPHINX_BLOCK_EXTRA     15  /* bytes of a block that are not its data */
#define SPHINX_BLOCK_MAX       168 /* most data in a block, which then fills two frames */

/* Bytes in a fetch, and so most bytes in its answer */
#define SPHINX_FETCH_SIZE (SPHINX_BLOCK_EXTRA + SPHINX_BLOCK_MAX)

/* Bytes in an upload and its response together */
#define SPHINX_UPLOAD_BYTES(mixes, data_size)                                                 \
    (SPHINX_UPLOAD_EXTRA + SPHINX_SUBMISSION_SIZE(mixes, data_size) + SPHINX_RESPONSE_EXTRA + \
     SPHINX_ROUND_REPLY_EXTRA + (data_size))

/* Most bytes in any request or answer */
#define SPHINX_EXCHANGE_MAX                                          \
    (SPHINX_UPLOAD_EXTRA + SPHINX_SUBMISSION_MAX > SPHINX_FETCH_SIZE \
         ? SPHINX_UPLOAD_EXTRA + SPHINX_SUBMISSION_MAX               \
         : SPHINX_FETCH_SIZE)

typedef enum {
    TYPE_SEEK = 0x20,
    TYPE_JOIN,
    TYPE_UPLOAD,
    TYPE_FETCH,
    TYPE_OFFER = 0x28,
    TYPE_RESPONSE,
    TYPE_BLOCK,
} datagram_type_t;

/* What a sensor says of itself. The gateway passes it on to the first mix. */
enum {
    SPHINX_FLAG_FRESH = 0x40,   /* in a join: it cannot follow its group's mark in this lane */
    SPHINX_FLAG_BATTERY = 0x80, /* its battery is low */
    SPHINX_FLAGS = 0xf0,        /* an upload has its attempt in the other bits */
};

typedef enum {
    VERDICT_TAKEN,
    VERDICT_CLOSED,
    VERDICT_REFUSED,
    VERDICT_STRANGER,
} verdict_t;

typedef enum {
    FETCH_ROUTES = 1,
    FETCH_PROOF,
} fetch_t;

/* A join, an upload or a fetch */
typedef struct {
    uint8_t type;
    uint16_t id;
    uint32_t round;            /* of a join or an upload; 0 if the sensor lacks the time */
    uint8_t flags;             /* likewise */
    const uint8_t *public_key; /* of a join */
    uint8_t attempt;           /* of an upload, as is the next */
    size_t submission_size;
    uint8_t what; /* of a fetch, as is the rest */
    uint32_t serial;
    uint32_t period;
    uint16_t offset;
} sphinx_query_t;

/* A response or a block */
typedef struct {
    uint8_t type;
    uint8_t verdict; /* of a response, as are the next four */
    uint64_t time;
    uint16_t turn;
    uint8_t pace;
    sphinx_ticket_t ticket;
    uint32_t serial;
    uint16_t size;       /* of a block's whole object */
    const uint8_t *data; /* the reply, or a block's data */
    size_t length;
} sphinx_gateway_answer_t;

void sphinx_seek_write(const uint8_t network_id[PKI_NETWORK_ID_SIZE],
                       const uint8_t nonce[SPHINX_SEEK_NONCE_SIZE], uint8_t out[SPHINX_SEEK_SIZE]);

/* The nonce of a seek for this network, or NULL if it is none */
const uint8_t *sphinx_seek_read(const uint8_t *data, size_t length,
                                const uint8_t network_id[PKI_NETWORK_ID_SIZE]);

void sphinx_offer_write(const uint8_t nonce[SPHINX_SEEK_NONCE_SIZE],
                        const uint8_t public_key[PKI_KEY_SIZE], uint8_t out[SPHINX_SEEK_SIZE]);

/* The public key in an offer with this nonce, or NULL if it is none. Anyone may have sent it. */
const uint8_t *sphinx_offer_read(const uint8_t *data, size_t length,
                                 const uint8_t nonce[SPHINX_SEEK_NONCE_SIZE]);

/* Draws any nonce, and writes and signs a request. An upload's submission is in `out` already.
 * Returns the length, or 0 if PSA fails. */
size_t sphinx_query_write(const sphinx_query_t *request, const uint8_t key[SPHINX_KEY_SIZE],
                          uint8_t *out, uint8_t answer_key[SPHINX_ANSWER_KEY_SIZE]);

/* Reads a request without checking its MAC; false if it is malformed */
SPHINX_MUST_CHECK bool sphinx_query_read(const uint8_t *data, size_t length,
                                         sphinx_query_t *request);

/* Checks the MAC of a request that is well-formed */
SPHINX_MUST_CHECK bool sphinx_query_check(const uint8_t *data, size_t length,
                                          const uint8_t key[SPHINX_KEY_SIZE],
                                          uint8_t answer_key[SPHINX_ANSWER_KEY_SIZE]);

/* Writes and signs an answer. Returns the length, or 0 if PSA fails. */
size_t sphinx_answer_write(const sphinx_gateway_answer_t *answer,
                           const uint8_t answer_key[SPHINX_ANSWER_KEY_SIZE], uint8_t *out);

/* Reads an answer without checking its MAC; false if it is malformed */
SPHINX_MUST_CHECK bool sphinx_answer_read(const uint8_t *data, size_t length,
                                          sphinx_gateway_answer_t *answer);

/* Checks the MAC of an answer that is well-formed */
SPHINX_MUST_CHECK bool sphinx_answer_check(const uint8_t *data, size_t length,
                                           const uint8_t answer_key[SPHINX_ANSWER_KEY_SIZE]);
