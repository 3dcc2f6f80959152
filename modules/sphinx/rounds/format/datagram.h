/* SPDX-License-Identifier: LGPL-2.1-only */

#pragma once

/* What a sensor and its gateway say to each other, and when. docs/rounds.md has the reasons.
 *
 * join      | 0x10 | id (2) | public key (32) | nonce (16) | MAC (8) |
 * upload    | 0x11 | id (2) | round (4) | attempt (1) | mix's MAC (8) | packet | MAC (8) |
 * fetch     | 0x12 | id (2) | what (1) | serial (4) | period (4) | offset (2) | nonce (8) |
 *           | zeros | MAC (8) |
 * response  | 0x18 | verdict (1) | time (6) | turn (2) | pace (1) | serial (4) | reply | MAC (8) |
 * block     | 0x19 | serial (4) | size (2) | data | MAC (8) |
 */

#include "rounds/format/packet.h"

#define SPHINX_ANSWER_KEY_SIZE 24  /* bytes in the key of the answer to one request */
#define SPHINX_JOIN_SIZE       59  /* bytes in a join */
#define SPHINX_UPLOAD_EXTRA    24  /* bytes of an upload that are not its packet */
#define SPHINX_RESPONSE_EXTRA  23  /* bytes of a response that are not its reply */
#define SPHINX_BLOCK_EXTRA     15  /* bytes of a block that are not its data */
#define SPHINX_BLOCK_MAX       168 /* most data in a block, which then fills two frames */

/* Bytes in a fetch, and so most bytes in its answer */
#define SPHINX_FETCH_SIZE (SPHINX_BLOCK_EXTRA + SPHINX_BLOCK_MAX)

/* Most bytes in any request or answer */
#define SPHINX_EXCHANGE_MAX                                            \
    (SPHINX_UPLOAD_EXTRA + SPHINX_ROUND_PACKET_MAX > SPHINX_FETCH_SIZE \
         ? SPHINX_UPLOAD_EXTRA + SPHINX_ROUND_PACKET_MAX               \
         : SPHINX_FETCH_SIZE)

/* The timetable, in thousandths of a round */
#define AT_QUIET   100 /* a sensor has done what depends on its messages and replies */
#define AT_MIXED   200 /* the replies of the round before are final */
#define AT_UPLOADS 210 /* the first offset */
#define AT_CHANCES 600 /* past the last offset */
#define AT_LAST    980 /* no exchange starts later */
#define AT_END     1000

#define TURNS       65536U /* offsets to choose from */
#define PACE_MAX    16
#define EXCHANGE_MS 25 /* air time that the pace allows for one exchange */

#define UPLOAD_MIX_MAC 8 /* where it is in an upload */
#define UPLOAD_PACKET  (UPLOAD_MIX_MAC + SPHINX_MEMBER_MAC_SIZE)

typedef enum {
    TYPE_JOIN = 0x10,
    TYPE_UPLOAD,
    TYPE_FETCH,
    TYPE_RESPONSE = 0x18,
    TYPE_BLOCK,
} datagram_type_t;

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

typedef struct {
    uint8_t type;
    uint16_t id;
    const uint8_t *public_key; /* of a join */
    uint32_t round;            /* of an upload, as are the next two */
    uint8_t attempt;
    size_t packet_size;
    uint8_t what; /* of a fetch, as is the rest */
    uint32_t serial;
    uint32_t period;
    uint16_t offset;
} sphinx_query_t;

typedef struct {
    uint8_t type;
    uint8_t verdict; /* of a response, as are the next three */
    uint64_t time;
    uint16_t turn;
    uint8_t pace;
    uint32_t serial;
    uint16_t size;       /* of a block's whole object */
    const uint8_t *data; /* the reply, or a block's data */
    size_t length;
} sphinx_gateway_answer_t;

/* Draws any nonce, and writes and signs a request. An upload's packet and the mix's MAC are in
 * `out` already. Returns the length, or 0 if PSA fails. */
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

/* The Unix millisecond that lies `thousandths` into a round */
static inline uint64_t sphinx_round_at(uint32_t start, uint32_t round_s, unsigned thousandths)
{
    return (uint64_t)start * 1000 + (uint64_t)round_s * thousandths;
}
