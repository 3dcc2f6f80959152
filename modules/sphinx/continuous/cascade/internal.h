/* SPDX-License-Identifier: LGPL-2.1-only */

#pragma once

/* A cascade: in each period, every client sends one packet through the same n mixes and back.
 *
 *   phase   0         1 .. n-1   n         (answer_ms)   n+1       n+2 .. 2n   2n+1
 *   from    clients   mixes      last mix                servers   mixes       first mix
 *   to      first mix            servers                 last mix              clients
 *
 * What a node takes in during one phase stays PROCESSED until the next begins. Then it decides on
 * all of those packets together. The timers are the start of each phase, in routing.c, and the
 * wait for a receipt, in outlet.c. */

#include "continuous/internal.h"

static inline const pki_params_t *sphinx_params(const sphinx_continuous_t *engine)
{
    return &engine->core->directory->params;
}

/* timetable.c: what follows from the directory alone */

#define SPHINX_NO_PLACE UINT8_MAX /* of a node that is not one of the cascade's mixes */

static inline unsigned sphinx_last_phase(const pki_params_t *params)
{
    return 2 * params->max_mixes + 1;
}
/* Unix milliseconds. The phase after the last is the next period's first. */
uint64_t sphinx_phase_start(const pki_params_t *params, uint32_t period, unsigned phase);
/* the phase at a time in Unix milliseconds; that of `answer_ms` is n */
unsigned sphinx_phase_of(const pki_params_t *params, uint64_t time);
/* The time in Unix milliseconds. Unlike sphinx_time(), it follows a small step back at once. */
static inline uint64_t sphinx_lockstep_time(const sphinx_continuous_t *engine, uint64_t now)
{
    return now + engine->core->time_offset;
}
/* when a phase of the current period starts, on the host's clock */
uint64_t sphinx_phase_due(const sphinx_continuous_t *engine, unsigned phase);
/* when a client or a server begins with its `packets` in the current phase, at least `lead_ms` in
 */
uint64_t sphinx_phase_offset(const sphinx_continuous_t *engine, unsigned role, uint32_t lead_ms,
                             size_t packets);
/* the mix at a place below n */
const pki_node_t *sphinx_mix_at(const pki_directory_t *dir, unsigned place);
/* the node's own place, from 0, or SPHINX_NO_PLACE */
unsigned sphinx_own_place(const sphinx_continuous_t *engine);
/* whether a node sends in a phase. Those that send in the next one are those that receive. */
bool sphinx_sends_in(const pki_directory_t *dir, const pki_node_t *node, unsigned phase);

/* mark.c */

/* the mark of a client that has had the reply, or the note, for that period */
uint64_t sphinx_period_mark_done(const pki_params_t *params, uint32_t period);
/* the mark of a client that has no message from before that Unix millisecond */
uint64_t sphinx_period_mark_fresh(uint64_t time);
/* the Unix millisecond of either kind */
uint64_t sphinx_period_mark_time(uint64_t mark);
/* Behind its packet, a kept cell has the mark that it gives its client. */
uint64_t sphinx_period_mark_read(const sphinx_continuous_t *engine, const uint8_t *packet);
void sphinx_period_mark_write(const sphinx_continuous_t *engine, uint8_t *packet, uint64_t mark);
/* An upload has its sender's there, bound to the routes. */
uint64_t sphinx_upload_mark_read(const sphinx_continuous_t *engine, const uint8_t *upload);
void sphinx_upload_mark_write(const sphinx_continuous_t *engine, uint8_t *upload, uint64_t mark);

/* note.c */

#define SPHINX_NOTE_SIZE SPHINX_RECEIPT_SIZE

typedef enum {
    SPHINX_NOTE_COUNT = 1, /* to the next mix: how many packets it gets */
    SPHINX_NOTE_PAUSE,     /* back to the clients: a server that owes replies */
    SPHINX_NOTE_FRESH,     /* to a client: the mark that its group starts from */
} sphinx_note_kind_t;

typedef struct {
    uint8_t kind;
    uint16_t to;
    uint32_t period;
    uint64_t value;
} sphinx_note_t;

/* puts a note of the current period into a new cell in this state; NULL if the pool is full */
sphinx_cell_t *sphinx_note_write(sphinx_continuous_t *engine, sphinx_note_kind_t kind, unsigned to,
                                 uint64_t value, sphinx_cell_state_t state, uint64_t at);
sphinx_note_t sphinx_note_read(const uint8_t datagram[SPHINX_NOTE_SIZE]);
/* the datagram of a cell that has a note; it ends where a packet's gamma does */
static inline const uint8_t *sphinx_note_of(const sphinx_cell_t *cell)
{
    return cell->packet + SPHINX_GAMMA - 1;
}

/* pause.c */

/* the server has owed replies in that period */
void sphinx_pause_add(sphinx_pauses_t *pauses, uint32_t period, unsigned server);
bool sphinx_is_paused(const sphinx_pauses_t *pauses, uint32_t period, unsigned server);

/* groups.c: the first mix and its clients */

/* gives each client of the directory a seat */
void sphinx_groups_seat(sphinx_continuous_t *engine);
/* the verdict on an upload with this mark */
sphinx_drop_t sphinx_groups_judge_upload(sphinx_continuous_t *engine, unsigned client,
                                         uint64_t mark);
/* as phase 1 begins: leaves only the packets of the groups that may pass */
void sphinx_groups_admit(sphinx_continuous_t *engine);
/* as the last phase begins: names a silent server to the clients that were admitted */
void sphinx_groups_pause(sphinx_continuous_t *engine, unsigned server);
/* then lets all that it has for clients leave at `due` */
void sphinx_groups_offer(sphinx_continuous_t *engine, uint64_t due);
/* as the last phase ends: whether the cell waits for the next one */
bool sphinx_groups_keep(sphinx_continuous_t *engine, sphinx_cell_t *cell);

/* gate.c */

/* a phase has begun: passes on what came in during the one before, or none of it */
void sphinx_gate_open(sphinx_continuous_t *engine);

/* sender.c */

/* forgets all messages and marks the moment, in Unix milliseconds */
void sphinx_sender_start(sphinx_continuous_t *engine, uint64_t time);
int sphinx_sender_take_message(sphinx_continuous_t *engine, uint64_t now,
                               const sphinx_request_t *request, sphinx_id_t *id);
/* handles a packet of the last phase */
void sphinx_sender_take_reply(sphinx_continuous_t *engine, uint64_t now, sphinx_cell_t *cell,
                              sphinx_output_t *out);
void sphinx_sender_take_note(sphinx_continuous_t *engine, const sphinx_note_t *note);
/* a period has begun */
void sphinx_sender_open_period(sphinx_continuous_t *engine);
/* does the next of the duties that follow from that */
bool sphinx_sender_duty_step(sphinx_continuous_t *engine, sphinx_output_t *out);

/* upload.c */

/* chooses what this period's packet carries, and begins it */
void sphinx_upload_begin(sphinx_continuous_t *engine, sphinx_output_t *out);
bool sphinx_upload_step(sphinx_continuous_t *engine, uint64_t now, sphinx_output_t *out);
/* the first mix has taken it */
void sphinx_upload_taken(sphinx_continuous_t *engine);

/* intake.c */

bool sphinx_intake_input(sphinx_continuous_t *engine, uint64_t now, const pki_endpoint_t *from,
                         const uint8_t *datagram, size_t length, sphinx_output_t *out);
/* takes what the node has sent to itself, which no link carries */
void sphinx_intake_own(sphinx_continuous_t *engine, sphinx_cell_t *cell);
bool sphinx_intake_step(sphinx_continuous_t *engine, uint64_t now, sphinx_output_t *out);

/* outlet.c */

bool sphinx_outlet_step(sphinx_continuous_t *engine, uint64_t now, sphinx_output_t *out);
void sphinx_outlet_receipted(sphinx_continuous_t *engine, const sphinx_cell_t *cell);
/* the phase is over, and with it the chance of all that has no receipt */
void sphinx_outlet_close(sphinx_continuous_t *engine);
