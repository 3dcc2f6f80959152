/* SPDX-License-Identifier: LGPL-2.1-only */

/* The engine of a mix or a server in a network of rounds. docs/specs/cascade.md gives its rules. */

#pragma once

#include "batch.h"
#include "ids.h"
#include "roster.h"
#include "rounds/message.h"

/* Unix seconds, without `until` */
typedef struct {
    uint32_t from;
    uint32_t until;
} sphinx_span_t;

typedef struct {
    sphinx_span_t spans[SPHINX_CLOSED_SPANS_MAX]; /* rising, and apart */
    size_t count;
} sphinx_used_t;

/* A predecessor whose request has been taken */
typedef struct {
    uint16_t id;
    uint32_t count;
} sphinx_caller_t;

/* A message that the server's application has yet to answer */
typedef struct {
    uint32_t entry;  /* of its packet */
    uint16_t offset; /* among that packet's records */
} sphinx_awaited_t;

/* A round goes through these in order. At its deadline it skips to the last. */
typedef enum {
    SPHINX_JOB_IDLE,
    SPHINX_JOB_COLLECTING, /* for the round's end, and for further gateways */
    SPHINX_JOB_CLOSED,     /* the round is used; the host has yet to fetch the batch */
    SPHINX_JOB_OPENING,    /* the host has it */
    SPHINX_JOB_SHUFFLED,   /* mix: the host has yet to fetch the request */
    SPHINX_JOB_AWAITING,   /* mix: for the response */
    SPHINX_JOB_SERVING,    /* server: delivers the messages, and waits for their answers */
    SPHINX_JOB_RESPONDING, /* the host has yet to fetch a response */
} sphinx_job_phase_t;

/* The round in hand. It keeps what it needs of the routes. Times are on the host's clock. */
typedef struct {
    sphinx_job_phase_t phase;
    sphinx_round_t round;
    sphinx_round_t tickets_for; /* the second round after it; only its start and salt count */
    pki_params_t params;
    uint32_t min_batch;
    unsigned place;
    uint16_t successor; /* 0 at the server */
    uint64_t end;
    uint64_t close_at;
    uint64_t deadline;

    sphinx_caller_t *callers;
    size_t caller_count;
    size_t count; /* packets of all requests together */
    sphinx_batch_t *batch;
    sphinx_report_t report; /* its outcome is "taken" until something voids the round */

    bool has_marks;                 /* mix: each group's `mark` and `admitted` are this round's */
    uint64_t sums[SPHINX_SUMS_MAX]; /* mix: that of place i, at i - 1 */
    uint8_t *message;               /* the request or the response that the host is to fetch */
    size_t message_length;
    uint8_t *tickets; /* mix: one for each member, or NULL */
    uint8_t *replies; /* `count` of them, which begin as noise; or NULL */
    size_t responded; /* callers */
    size_t returned;  /* their replies */

    struct {
        size_t entry; /* the next record that it has to look at is in this packet */
        size_t offset;
        sphinx_awaited_t *awaited; /* all that it has delivered */
        size_t delivered;
        size_t waiting; /* of those, without an answer */
        uint64_t answers_due;
    } serving;
} sphinx_job_t;

/* The first mix's search for a group that spoils sums */
typedef struct {
    uint32_t left;     /* rounds until the suspects are cleared; 0 if there are none */
    uint32_t patience; /* what `left` is after a wrong sum */
    uint32_t calm;     /* rounds since the last wrong sum */
    bool was_wrong;    /* the sum of the last batch that had packets */
} sphinx_suspicion_t;

/* The first mix's limit on a batch */
typedef struct {
    size_t limit;     /* packets */
    uint32_t round_s; /* for which that holds */
    size_t next[2];   /* by lane: the first group that had to wait */
} sphinx_load_t;

typedef struct {
    sphinx_core_t *core;
    sphinx_wired_stats_t stats;
    sphinx_reports_t reports;
    sphinx_used_t used;
    sphinx_roster_t roster; /* mix */
    sphinx_suspicion_t suspicion;
    sphinx_load_t load;
    sphinx_ids_t ids; /* server */
    bool has_roster;  /* it has tried to bring that up to its directory */
    size_t room;      /* most members that a directory has had since the start */
    uint64_t started;
    sphinx_span_t noted; /* the last round that went into the history */
    uint64_t note_at;
    uint64_t audit_at; /* when the next round has to be over */
    uint32_t audited;  /* the start of that round */
    bool reported;     /* some round has ended since the last audit */
    uint8_t refusal;   /* else why not: a sphinx_outcome_t */
    sphinx_job_t job;
} sphinx_hop_t;

static inline bool sphinx_job_is_void(const sphinx_job_t *job)
{
    return job->report.fate.outcome != SPHINX_OUTCOME_TAKEN;
}

/* The first cause stays. */
static inline void sphinx_job_void(sphinx_job_t *job, sphinx_outcome_t outcome, unsigned place)
{
    if (!sphinx_job_is_void(job)) {
        job->report.fate = (sphinx_fate_t){ (uint8_t)outcome, (uint8_t)place };
    }
}

/* used.c: the rounds that it has closed */
bool sphinx_used_has(const sphinx_used_t *used, sphinx_span_t round);
void sphinx_used_add(sphinx_used_t *used, sphinx_span_t span);
void sphinx_used_remember(const sphinx_core_t *core, sphinx_span_t span);
void sphinx_used_import(sphinx_used_t *used, const sphinx_fact_t *fact);

/* intake.c: whose requests it takes, and when */
unsigned sphinx_hop_place(const sphinx_core_t *core);
size_t sphinx_hop_request_max(const sphinx_hop_t *hop, unsigned peer);
const char *sphinx_hop_request(sphinx_hop_t *hop, uint64_t now, unsigned peer, const uint8_t *data,
                               size_t length);

/* job.c: a round from its close to the request for the successor */
void sphinx_hop_note(sphinx_hop_t *hop, sphinx_span_t round);
void sphinx_hop_close(sphinx_hop_t *hop);
void sphinx_hop_commit(sphinx_hop_t *hop, uint64_t now);
bool sphinx_hop_output(sphinx_hop_t *hop, sphinx_wired_output_t *out);
void sphinx_job_clear(sphinx_job_t *job);

/* response.c: the way back */
/* Erases the keys and the permutation */
void sphinx_job_drop_batch(sphinx_job_t *job);
size_t sphinx_hop_response_max(const sphinx_hop_t *hop);
const char *sphinx_hop_response(sphinx_hop_t *hop, uint64_t now, unsigned peer, const uint8_t *data,
                                size_t length);
/* Ends a round whose deadline has come */
void sphinx_hop_give_up(sphinx_hop_t *hop);
/* Lets the responses go. Replies that are missing are noise. */
void sphinx_hop_finish(sphinx_hop_t *hop);
bool sphinx_job_make_noise(sphinx_job_t *job);
/* Makes the response for the next caller */
void sphinx_hop_respond(sphinx_hop_t *hop, sphinx_wired_output_t *out);

/* admission.c: which packets the first mix passes on */
void sphinx_admission_begin(sphinx_hop_t *hop);
/* Takes the rows and entries of a gateway's request */
void sphinx_admission_take(sphinx_hop_t *hop, unsigned gateway, const sphinx_header_t *header,
                           const uint8_t *body);
/* After the opening: sets the groups' `admitted`, and the sums of their check values */
void sphinx_admission_decide(sphinx_hop_t *hop);

/* load.c: the first mix's answer to more packets than the cascade has time for */
/* When the hop at `place` gives a round up, in milliseconds after its end */
uint64_t sphinx_hop_deadline_ms(const pki_params_t *params, unsigned place);
/* Before the opening: takes the packets of some whole groups out of the batch */
void sphinx_load_shed(sphinx_hop_t *hop);
void sphinx_load_learn(sphinx_hop_t *hop);
/* At the server */
uint8_t sphinx_load_now(const sphinx_job_t *job, uint64_t now);

/* suspicion.c: the first mix's answer to wrong sums */
/* Takes `admitted` from some of the whole groups, and returns the members of the others */
size_t sphinx_suspicion_apply(sphinx_hop_t *hop);
void sphinx_suspicion_learn(sphinx_hop_t *hop);

/* count.c: what every mix does to count the members */
/* At a later mix: voids the round unless its packets are exactly those of the admitted members */
void sphinx_count_check(sphinx_hop_t *hop);
/* Takes the good packets' masks off the later mixes' sums */
void sphinx_count_unmask(sphinx_job_t *job);

/* marks.c: the groups' marks, and the tickets that carry them */
/* At the first mix: sets each group's mark for the request */
void sphinx_marks_choose(sphinx_hop_t *hop);
/* Once the outcome is known: moves the marks on, and adds this mix's shares to the job's tickets */
void sphinx_marks_sign(sphinx_hop_t *hop);
void sphinx_marks_import(sphinx_hop_t *hop, const sphinx_fact_t *fact);
void sphinx_marks_export(const sphinx_hop_t *hop);

/* serve.c: the server's batch */
void sphinx_serve_begin(sphinx_hop_t *hop);
void sphinx_serve_step(sphinx_hop_t *hop, uint64_t now, sphinx_output_t *out);
uint64_t sphinx_serve_deadline(const sphinx_job_t *job);
/* Stops waiting for the answers that are missing */
void sphinx_serve_abandon(sphinx_hop_t *hop);
int32_t sphinx_serve_position(const sphinx_hop_t *hop, const sphinx_id_t *id);
int sphinx_serve_reply(void *state, const sphinx_id_t *id, sphinx_answer_status_t status,
                       const uint8_t *data, size_t length);
