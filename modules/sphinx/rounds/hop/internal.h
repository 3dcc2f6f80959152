/* SPDX-License-Identifier: LGPL-2.1-only */

/* The engine of a mix or a server in a network of rounds. docs/cascade.md gives its rules. */

#pragma once

#include "batch.h"
#include "core/deliveries.h"

#define SPHINX_SPANS_MAX 64

/* Unix seconds, without `until` */
typedef struct {
    uint32_t from;
    uint32_t until;
} sphinx_span_t;

typedef struct {
    sphinx_span_t spans[SPHINX_SPANS_MAX]; /* rising, and apart */
    size_t count;
} sphinx_used_t;

/* What the first mix keeps of a member */
typedef struct {
    uint8_t public_key[PKI_KEY_SIZE]; /* that `key` was made from; zeros if it has not been */
    uint8_t key[SPHINX_KEY_SIZE];
    uint32_t taken_in;  /* the serial of the last batch that took its packet */
    uint32_t opened_in; /* and of the last in which that opened */
    uint32_t seen;      /* the round of that one */
} sphinx_member_t;

/* A predecessor whose request has been taken */
typedef struct {
    uint16_t id;
    uint32_t count;
} sphinx_caller_t;

/* A round goes through these in order. At its deadline it skips to the last. */
typedef enum {
    SPHINX_PHASE_IDLE,
    SPHINX_PHASE_COLLECTING, /* for the round's end, and for further gateways */
    SPHINX_PHASE_CLOSED,     /* the round is used; the host has yet to fetch the batch */
    SPHINX_PHASE_OPENING,    /* the host has it */
    SPHINX_PHASE_SHUFFLED,   /* mix: the host has yet to fetch the request */
    SPHINX_PHASE_AWAITING,   /* mix: for the response */
    SPHINX_PHASE_SERVING,    /* server: delivers the messages, and waits for their answers */
    SPHINX_PHASE_RESPONDING, /* the host has yet to fetch a response */
} sphinx_phase_t;

/* The round in hand. It keeps what it needs of the routes. Times are on the host's clock. */
typedef struct {
    sphinx_phase_t phase;
    sphinx_round_t round;
    pki_params_t params;
    unsigned place;
    uint16_t successor;
    uint64_t end;
    uint64_t close_at;
    uint64_t deadline;
    sphinx_caller_t *callers;
    size_t caller_count;
    size_t count; /* entries of all requests together */
    sphinx_batch_t *batch;
    uint8_t *request;
    uint8_t *replies; /* room for a header, then `count` replies, which begin as noise */
    size_t responded; /* callers */
    size_t returned;  /* their replies */
    size_t served;    /* server: entries that it has looked at */
    size_t waiting;   /* server: messages without an answer */
    uint64_t answers_due;
} sphinx_turn_t;

typedef struct {
    sphinx_core_t *core;
    sphinx_wired_stats_t stats;
    sphinx_used_t used;
    sphinx_deliveries_t deliveries; /* server */
    sphinx_member_t *members;       /* first mix: by id */
    size_t room;                    /* most entries that a directory has had since the start */
    uint32_t serial;                /* counts batches */
    uint64_t started;
    sphinx_span_t noted; /* the last round that went into the history */
    uint64_t note_at;
    uint64_t audit_at; /* when the next round has to be done */
    bool round_done;   /* since the last audit */
    sphinx_turn_t turn;
} sphinx_cascade_t;

/* used.c */
bool sphinx_used_has(const sphinx_used_t *used, sphinx_span_t round);
void sphinx_used_add(sphinx_used_t *used, sphinx_span_t span);
void sphinx_used_remember(const sphinx_core_t *core, sphinx_span_t span);
void sphinx_used_import(sphinx_used_t *used, const sphinx_fact_t *fact);

/* intake.c */
unsigned sphinx_cascade_place(const sphinx_core_t *core);
size_t sphinx_cascade_request_max(const sphinx_cascade_t *hop, unsigned peer);
const char *sphinx_cascade_request(sphinx_cascade_t *hop, uint64_t now, unsigned peer,
                                   const uint8_t *data, size_t length);

/* members.c */
void sphinx_members_take(sphinx_cascade_t *hop, unsigned gateway, const uint8_t *entry,
                         size_t position);
void sphinx_members_admit(sphinx_cascade_t *hop);
void sphinx_members_forget(sphinx_cascade_t *hop);

/* turn.c */
/* NULL, or what is wrong with a message's header. Gives the round and the count */
const char *sphinx_turn_read_header(sphinx_wired_kind_t kind, const uint8_t *data, size_t length,
                                    uint32_t *round, size_t *count);
void sphinx_turn_note(sphinx_cascade_t *hop, sphinx_span_t round);
void sphinx_turn_close(sphinx_cascade_t *hop);
void sphinx_turn_commit(sphinx_cascade_t *hop, uint64_t now);
size_t sphinx_turn_response_max(const sphinx_turn_t *turn);
const char *sphinx_turn_response(sphinx_cascade_t *hop, uint64_t now, unsigned peer,
                                 const uint8_t *data, size_t length);
/* Erases the keys and the permutation, and lets the responses go. What is missing stays noise */
void sphinx_turn_finish(sphinx_cascade_t *hop);
bool sphinx_turn_output(sphinx_cascade_t *hop, sphinx_wired_output_t *out);
void sphinx_turn_clear(sphinx_turn_t *turn);

/* serve.c */
void sphinx_serve_step(sphinx_cascade_t *hop, uint64_t now, sphinx_output_t *out);
uint64_t sphinx_serve_deadline(const sphinx_turn_t *turn);
const sphinx_entry_t *sphinx_serve_find(const sphinx_turn_t *turn, const sphinx_id_t *id);
int sphinx_serve_reply(sphinx_cascade_t *hop, const sphinx_id_t *id, sphinx_answer_status_t status,
                       const uint8_t *data, size_t length);
