/* SPDX-License-Identifier: LGPL-2.1-only */

/* The server's batch: each message is delivered once, and each packet gets one reply.
 *
 * The batch is taken or refused as a whole. If anything about one message could make its sender
 * repeat it, the server could find that sender by the repeat. A reply's content waits in the clear
 * in its place among the replies, until all are sealed. */

#include <stdlib.h>
#include <string.h>

#include "internal.h"

#define RECORDS_A_STEP 256

enum {
    STATUS = SPHINX_ROUND_TAG_SIZE,
    LENGTH,
    DATA,
};

static int _read(const sphinx_job_t *job, size_t entry, size_t offset, sphinx_record_t *record)
{
    const uint8_t *records = sphinx_row(job->batch->rows, entry)->bytes + SPHINX_ROUND_RECORDS;

    return sphinx_record_read(records + offset, SPHINX_RECORD_SIZE(job->round.data_size) - offset,
                              record);
}

static uint8_t *_reply_of(const sphinx_job_t *job, size_t entry)
{
    return job->replies +
           job->batch->entries[entry].position * sphinx_round_reply_size(&job->round);
}

/* The number of a packet's records, or a negative one if they are malformed */
static int _count_records(const sphinx_job_t *job, size_t entry)
{
    sphinx_record_t record;
    int count = 0;
    int size;

    for (size_t offset = 0; (size = _read(job, entry, offset, &record)) > 0;
         offset += (size_t)size) {
        count++;
    }
    return size < 0 ? size : count;
}

/* If nothing opens, the server has other routes than the mixes, and must not lose the batch. */
void sphinx_serve_begin(sphinx_hop_t *hop)
{
    sphinx_job_t *job = &hop->job;
    sphinx_batch_t *batch = job->batch;
    size_t opened = 0;
    size_t records = 0;

    if (batch->refused || batch->count > hop->room) {
        sphinx_job_void(job, batch->refused ? SPHINX_OUTCOME_REFUSED : SPHINX_OUTCOME_OTHER_SERIAL,
                        job->place);
    }
    if (!sphinx_job_is_void(job) && (!sphinx_batch_sift(batch) || !sphinx_job_make_noise(job))) {
        sphinx_job_void(job, SPHINX_OUTCOME_NO_KEY, job->place);
    }
    for (size_t i = 0; !sphinx_job_is_void(job) && i < batch->count; i++) {
        if (batch->entries[i].state != SPHINX_PACKET_GOOD) {
            continue;
        }
        int count = _count_records(job, i);
        opened++;
        if (count < 0) {
            batch->entries[i].state = SPHINX_PACKET_WITHHELD;
            sphinx_drop(hop->core, SPHINX_DROP_bad_payload, NULL);
            continue;
        }
        memset(_reply_of(job, i), 0, sphinx_round_reply_size(&job->round));
        hop->core->stats.decoys_received += count == 0;
        records += (size_t)count;
    }
    if (batch->count > 0 && opened == 0) {
        sphinx_job_void(job, SPHINX_OUTCOME_OTHER_SERIAL, job->place);
    }
    if (!(job->serving.awaited = calloc(records + 1, sizeof(*job->serving.awaited)))) {
        sphinx_job_void(job, SPHINX_OUTCOME_NO_KEY, job->place);
    }
}

/* Only a packet's first record has room for an answer. Of the others, the reply says whether the
 * sender is missing anything. */
static void _put_answer(sphinx_job_t *job, sphinx_awaited_t where, sphinx_answer_status_t status,
                        pki_bytes_t answer)
{
    static const uint8_t on_wire[] = {
        [SPHINX_ANSWER_COMPLETE] = SPHINX_REPLY_NONE,
        [SPHINX_ANSWER_LOST] = SPHINX_REPLY_LOST,
        [SPHINX_ANSWER_FAILED] = SPHINX_REPLY_FAILED,
        [SPHINX_ANSWER_LATE] = SPHINX_REPLY_LATE,
    };
    uint8_t *reply = _reply_of(job, where.entry);

    if (answer.length > job->round.data_size) {
        status = SPHINX_ANSWER_LOST; /* it was given under routes with larger packets */
        answer.length = 0;
    }
    if (where.offset > 0) {
        reply[STATUS] |=
            answer.length || status != SPHINX_ANSWER_COMPLETE ? SPHINX_REPLY_UNTOLD : 0;
    }
    else if (answer.length) {
        reply[STATUS] |= SPHINX_REPLY_ANSWERED;
        reply[LENGTH] = (uint8_t)answer.length;
        memcpy(reply + DATA, answer.data, answer.length);
    }
    else {
        reply[STATUS] |= on_wire[status];
    }
}

static void _answer_copy(sphinx_hop_t *hop, sphinx_awaited_t where, const sphinx_known_t *known,
                         const sphinx_record_t *record)
{
    const sphinx_answer_t *kept =
        sphinx_ids_answer(&hop->ids, known, (pki_bytes_t){ record->data, record->length });

    hop->core->stats.copies++;
    if (kept) {
        _put_answer(&hop->job, where, SPHINX_ANSWER_COMPLETE,
                    (pki_bytes_t){ kept->data, kept->length });
    }
    else {
        _put_answer(&hop->job, where,
                    known->status == SPHINX_ID_AWAITED ? SPHINX_ANSWER_LOST : known->status,
                    (pki_bytes_t){ 0 });
    }
}

/* The round whose tick stamped a record; 0 if that is not known */
static uint32_t _stamp_of(const sphinx_job_t *job, const sphinx_record_t *record)
{
    uint64_t age_s = (uint64_t)record->age * job->params.round_s;

    return record->age < SPHINX_AGE_MAX && age_s < job->round.start
               ? job->round.start - (uint32_t)age_s
               : 0;
}

static void _serve(sphinx_hop_t *hop, uint64_t now, sphinx_awaited_t where,
                   const sphinx_record_t *record, sphinx_output_t *out)
{
    sphinx_job_t *job = &hop->job;
    sphinx_known_t *known = sphinx_ids_find(&hop->ids, &record->id);

    if (record->kind != SPHINX_RECORD_MESSAGE) {
        sphinx_drop(hop->core, SPHINX_DROP_unknown_kind, NULL);
    }
    else if (known) {
        _answer_copy(hop, where, known, record);
    }
    else if (!(known = sphinx_ids_add(&hop->ids, &record->id))) {
        sphinx_job_void(job, SPHINX_OUTCOME_NO_KEY, job->place);
    }
    else {
        sphinx_ids_remember(&hop->ids, &record->id);
        known->status = SPHINX_ID_AWAITED;
        known->slot = (uint32_t)job->serving.delivered;
        job->serving.awaited[job->serving.delivered++] = where;
        job->serving.waiting++;
        job->serving.answers_due = now + job->params.answer_ms;
        hop->core->stats.delivered++;
        out->event.kind = SPHINX_EVENT_RECEIVED;
        out->event.id = record->id;
        out->event.round = _stamp_of(job, record);
        out->event.length = record->length;
        memcpy(out->event.data, record->data, record->length);
    }
}

static sphinx_known_t *_awaited(const sphinx_hop_t *hop, const sphinx_id_t *id)
{
    sphinx_known_t *known = sphinx_ids_find(&hop->ids, id);

    return known && known->status == SPHINX_ID_AWAITED ? known : NULL;
}

static void _answer(sphinx_hop_t *hop, sphinx_known_t *known, sphinx_answer_status_t status,
                    pki_bytes_t answer)
{
    sphinx_job_t *job = &hop->job;
    const sphinx_awaited_t where = job->serving.awaited[known->slot];
    sphinx_record_t record;

    known->status = answer.length ? SPHINX_ANSWER_LOST : (uint8_t)status;
    known->slot = 0;
    if (answer.length && _read(job, where.entry, where.offset, &record) > 0) {
        sphinx_ids_keep_answer(&hop->ids, known, (pki_bytes_t){ record.data, record.length },
                               answer);
    }
    _put_answer(job, where, status, answer);
    job->serving.waiting--;
}

int sphinx_serve_reply(void *state, const sphinx_id_t *id, sphinx_answer_status_t status,
                       const uint8_t *data, size_t length)
{
    sphinx_hop_t *hop = state;
    sphinx_known_t *known = _awaited(hop, id);

    if (!known) {
        return SPHINX_ERR_NO_REQUEST;
    }
    if (length > hop->job.round.data_size) {
        return SPHINX_ERR_TOO_LONG;
    }
    _answer(hop, known, status, (pki_bytes_t){ data, length });
    return 0;
}

int32_t sphinx_serve_position(const sphinx_hop_t *hop, const sphinx_id_t *id)
{
    const sphinx_known_t *known = _awaited(hop, id);

    return known ? (int32_t)hop->job.serving.awaited[known->slot].entry : -1;
}

void sphinx_serve_abandon(sphinx_hop_t *hop)
{
    sphinx_job_t *job = &hop->job;

    for (size_t i = 0; job->serving.waiting > 0 && i < job->serving.delivered; i++) {
        const sphinx_awaited_t where = job->serving.awaited[i];
        sphinx_record_t record;
        sphinx_known_t *known =
            _read(job, where.entry, where.offset, &record) > 0 ? _awaited(hop, &record.id) : NULL;

        if (known) {
            hop->core->stats.answers_missed++;
            _answer(hop, known, SPHINX_ANSWER_LATE, (pki_bytes_t){ 0 });
        }
    }
}

static void _seal(sphinx_job_t *job)
{
    for (size_t i = 0; i < job->batch->count && !sphinx_job_is_void(job); i++) {
        uint8_t *reply = _reply_of(job, i);
        const sphinx_reply_t content = { reply[STATUS], reply[LENGTH], reply + DATA };

        if (job->batch->entries[i].state == SPHINX_PACKET_GOOD &&
            sphinx_round_reply_seal(&job->round, job->batch->entries[i].opened.key, &content,
                                    reply)) {
            sphinx_job_void(job, SPHINX_OUTCOME_NO_KEY, job->place);
        }
    }
}

static bool _has_more(const sphinx_job_t *job)
{
    return job->serving.entry < job->batch->count && !sphinx_job_is_void(job);
}

uint64_t sphinx_serve_deadline(const sphinx_job_t *job)
{
    return _has_more(job) || job->serving.waiting == 0
               ? 0
               : sphinx_earlier(job->serving.answers_due, job->deadline);
}

void sphinx_serve_step(sphinx_hop_t *hop, uint64_t now, sphinx_output_t *out)
{
    sphinx_job_t *job = &hop->job;

    if (!_has_more(job) || now >= job->deadline) {
        /* What it has delivered of a batch that it then refuses comes again, as copies. */
        if (_has_more(job)) {
            sphinx_job_void(job, SPHINX_OUTCOME_TOO_LATE, job->place);
        }
        sphinx_serve_abandon(hop);
        _seal(job);
        sphinx_hop_finish(hop);
        return;
    }
    job->report.load = sphinx_load_now(job, now);
    for (unsigned n = 0; n < RECORDS_A_STEP && _has_more(job) && !out->event.kind; n++) {
        const sphinx_awaited_t where = { (uint32_t)job->serving.entry,
                                         (uint16_t)job->serving.offset };
        sphinx_record_t record;
        int size = job->batch->entries[where.entry].state == SPHINX_PACKET_GOOD
                       ? _read(job, where.entry, where.offset, &record)
                       : 0;

        if (size > 0) {
            job->serving.offset += (size_t)size;
            _serve(hop, now, where, &record, out);
        }
        else {
            job->serving.entry++;
            job->serving.offset = 0;
        }
    }
}
