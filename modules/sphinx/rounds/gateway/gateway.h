/* SPDX-License-Identifier: LGPL-2.1-only */

#pragma once

/* The state of a gateway, and what its files call of each other. No board links it. */

#include "pki/periods.h"
#include "rounds/format/datagram.h"
#include "rounds/wired.h"

#define PROOFS_KEPT 4 /* now and next, under the routes in force and those to come */
#define NO_POSITION UINT32_MAX

typedef struct {
    uint16_t id;
    uint8_t public_key[PKI_KEY_SIZE];
    bool has_key; /* it is derived when the member first asks */
    uint8_t key[SPHINX_KEY_SIZE];
    bool present; /* `upload` is of this round */
    uint8_t upload[SPHINX_MEMBER_MAC_SIZE + SPHINX_ROUND_PACKET_MAX];
    uint32_t position; /* in the last batch */
    bool has_reply;    /* else noise is drawn when it asks */
    uint8_t reply[SPHINX_ROUND_REPLY_MAX];
} sphinx_seat_t;

/* A round, with what it keeps of the routes of its start */
typedef struct {
    uint32_t start;
    uint32_t round_s; /* 0 is no round */
    uint16_t first_mix;
    uint16_t packet_size;
    uint16_t reply_size;
} sphinx_gateway_round_t;

typedef struct {
    sphinx_core_t *core;
    sphinx_seat_t *members; /* by rising id */
    sphinx_seat_t *spare;   /* as large, for the next change of members */
    size_t count;
    size_t capacity;
    uint8_t *room; /* for a batch of `capacity` uploads */

    sphinx_gateway_round_t round;
    struct {
        sphinx_gateway_round_t round;
        const uint8_t *data;
        size_t length;
        uint32_t count;
        bool unsent;  /* the host has yet to take it */
        bool awaited; /* its replies may still come */
    } batch;          /* of the round before */

    struct {
        uint32_t serial; /* 0 if the entry is free */
        uint32_t period;
        uint8_t bytes[PKI_PROOF_SIZE(PKI_CASCADE_MAX)];
    } proofs[PROOFS_KEPT];
    unsigned proof_next;

    uint64_t stranger_at; /* host's time before which no stranger gets an answer */
    uint8_t answer[SPHINX_EXCHANGE_MAX];
} sphinx_gateway_t;

/* gateway.c */

/* For the wired side: see rounds/wired.h. `state` is that of sphinx_gateway_engine. */
bool sphinx_gateway_request(void *state, uint64_t now, sphinx_wired_output_t *out);
size_t sphinx_gateway_response_max(const void *state);
const char *sphinx_gateway_response(void *state, uint64_t now, unsigned peer, const uint8_t *data,
                                    size_t length);

/* gateway_members.c */

/* Takes the members from the directory; those who stay keep their packets and replies */
void sphinx_gateway_enrol(sphinx_gateway_t *gateway);
sphinx_seat_t *sphinx_gateway_member(const sphinx_gateway_t *gateway, unsigned id);

/* gateway_serve.c */

void sphinx_gateway_serve(sphinx_gateway_t *gateway, uint64_t now, const pki_endpoint_t *from,
                          const uint8_t *datagram, size_t length, sphinx_output_t *out);
