/* SPDX-License-Identifier: LGPL-2.1-only */

#pragma once

/* The state of a gateway, and what its files call of each other. No board links it.
 *
 * A gateway serves any member that asks it. So it keeps an entry for each, and gets all tickets. */

#include "pki/periods.h"
#include "rounds/format/datagram.h"
#include "rounds/message.h"

#define PROOFS_KEPT 4 /* now and next, under the routes in force and those to come */
#define NO_POSITION UINT32_MAX

typedef struct {
    sphinx_presence_t presence;
    uint8_t public_key[PKI_KEY_SIZE];
    bool has_key; /* it is derived when the member first asks */
    uint8_t key[SPHINX_KEY_SIZE];
    uint16_t group;
    uint64_t radio; /* tells its router from others; 0 if it is not on a radio */
    uint16_t turn;  /* as a response has them, for the next round */
    uint8_t pace;
    uint8_t rested;              /* rounds that its last response has told it to */
    sphinx_ticket_t ticket;      /* for this round */
    sphinx_ticket_t next_ticket; /* for the next, which comes with the last round's replies */
    bool hailed;                 /* it has joined or uploaded in this round */
    bool wants_fresh;            /* and asked for a fresh mark */
    bool uploaded;               /* `submission` is of this round */
    uint8_t submission[SPHINX_SUBMISSION_MAX];
    uint32_t position; /* in the last batch */
    bool has_reply;    /* else noise is drawn when it asks */
    uint8_t reply[SPHINX_ROUND_REPLY_MAX];
} sphinx_guest_t;

/* A round, with what it keeps of the routes of its start */
typedef struct {
    uint32_t start;
    uint32_t round_s; /* 0 is no round */
    uint16_t first_mix;
    uint16_t submission_size;
    uint16_t reply_size;
} sphinx_gateway_round_t;

typedef struct {
    sphinx_core_t *core;
    sphinx_guest_t *members; /* by rising id */
    size_t count;
    size_t regulars; /* members that share this round's turns */
    sphinx_reports_t reports;

    uint64_t looked; /* host's time at which it last read the clock */
    sphinx_gateway_round_t round;
    struct {
        sphinx_gateway_round_t round;
        uint8_t *request;
        size_t length;
        uint32_t count;
        bool unsent;  /* the host has yet to take it */
        bool awaited; /* its response may still come */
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

/* Brings the rounds up to the clock */
void sphinx_gateway_advance(sphinx_gateway_t *gateway, uint64_t now);
/* The host's time at a point of the current round; 0 if that was before its clock began */
uint64_t sphinx_gateway_when(const sphinx_gateway_t *gateway, unsigned thousandths);

/* batch.c */

/* Makes the round's uploads the batch, or drops them if they are not `in_time`. */
void sphinx_gateway_close(sphinx_gateway_t *gateway, bool in_time);
/* Reports the batch's round, and waits no longer for its response. */
void sphinx_gateway_conclude(sphinx_gateway_t *gateway, sphinx_fate_t fate);

/* uplink.c: the functions of rounds/wired.h */

bool sphinx_gateway_request(sphinx_gateway_t *gateway, uint64_t now, sphinx_wired_output_t *out);
size_t sphinx_gateway_response_max(const sphinx_gateway_t *gateway);
const char *sphinx_gateway_response(sphinx_gateway_t *gateway, uint64_t now, unsigned peer,
                                    const uint8_t *data, size_t length);

/* members.c */

/* Takes the members from the directory; those who stay keep all that they have */
void sphinx_gateway_enrol(sphinx_gateway_t *gateway);
void sphinx_gateway_dismiss(sphinx_gateway_t *gateway);
sphinx_guest_t *sphinx_gateway_member(const sphinx_gateway_t *gateway, unsigned id);

/* turns.c */

void sphinx_gateway_deal_turns(sphinx_gateway_t *gateway);
/* The member has been heard from there, and is about to be told its turn. */
void sphinx_gateway_place(sphinx_guest_t *member, const pki_endpoint_t *from);

/* serve.c */

void sphinx_gateway_serve(sphinx_gateway_t *gateway, uint64_t now, const pki_endpoint_t *from,
                          const uint8_t *datagram, size_t length, sphinx_output_t *out);
