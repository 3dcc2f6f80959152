/* SPDX-License-Identifier: LGPL-2.1-only */

/* Whose requests a hop takes, and when. */

#include <stdlib.h>

#include "internal.h"
#include "pki/periods.h"

#define NO_MEMORY "it is out of memory"

/* The sizes in a request to the hop at some place */
typedef struct {
    size_t row;
    size_t sums;
    size_t entry;
} layout_t;

unsigned sphinx_hop_place(const sphinx_core_t *core)
{
    const pki_directory_t *dir = core->directory;
    unsigned place = 0;

    while (place < dir->params.max_mixes && dir->routes.cascade[place] != core->self->id) {
        place++;
    }
    return place;
}

static layout_t _layout(const pki_params_t *params, unsigned place)
{
    if (place == 0) {
        size_t submission = SPHINX_SUBMISSION_SIZE((size_t)params->max_mixes, params->data_size);
        return (layout_t){ SPHINX_HAIL_SIZE, 0, SPHINX_HAIL_SIZE + submission };
    }
    return (layout_t){
        .row = place < params->max_mixes ? SPHINX_GROUP_ROW_SIZE : 0,
        .sums = (params->max_mixes - place) * SPHINX_SUM_SIZE,
        .entry = SPHINX_ROUND_PACKET_SIZE((size_t)params->data_size),
    };
}

static size_t _size(layout_t layout, size_t rows, size_t count)
{
    return SPHINX_WIRED_HEADER_SIZE + rows * layout.row + layout.sums + count * layout.entry;
}

/* A predecessor with a later directory may have more members, and is to be told "other serial". */
size_t sphinx_hop_request_max(const sphinx_hop_t *hop, unsigned peer)
{
    const pki_directory_t *dir = hop->core->directory;
    const pki_node_t *node = pki_by_id(dir, peer);
    unsigned place = sphinx_hop_place(hop->core);
    size_t most = place ? PKI_ID_MAX : hop->room;

    if (!node ||
        (place ? peer != dir->routes.cascade[place - 1] : !(node->roles & PKI_ROLE_GATEWAY))) {
        return 0;
    }
    return _size(_layout(&dir->params, place), most, most);
}

static const char *_refuse(sphinx_hop_t *hop, sphinx_outcome_t outcome, const char *why)
{
    hop->refusal = (uint8_t)outcome;
    return why;
}

static const char *_check_round(sphinx_hop_t *hop, uint64_t now, uint32_t start)
{
    const pki_directory_t *dir = hop->core->directory;
    uint32_t round_s = dir->params.round_s;
    uint64_t time = sphinx_time(hop->core, now);
    uint64_t end = 1000 * ((uint64_t)start + round_s);

    if (start < dir->routes.start || start % round_s) {
        return _refuse(hop, SPHINX_OUTCOME_EXPIRED, "its routes are not those of that round");
    }
    if (pki_is_expired(dir, start) || !pki_has_period(dir, start / dir->params.key_period_s)) {
        return _refuse(hop, SPHINX_OUTCOME_EXPIRED, "its directory has expired");
    }
    if (time + (uint64_t)round_s * SPHINX_SKEW < end) {
        return _refuse(hop, SPHINX_OUTCOME_TOO_EARLY, "by its clock, the batch is too early");
    }
    if (time >= end + sphinx_hop_deadline_ms(&dir->params, sphinx_hop_place(hop->core))) {
        return _refuse(hop, SPHINX_OUTCOME_TOO_LATE, "by its clock, the batch is too late");
    }
    /* With this, a node that has lost its history still takes no round twice. */
    if (time >= end + (now - hop->started)) {
        return _refuse(hop, SPHINX_OUTCOME_TOO_LATE, "the batch was due before it started");
    }
    if (sphinx_used_has(&hop->used, (sphinx_span_t){ start, start + round_s })) {
        return _refuse(hop, SPHINX_OUTCOME_TOO_LATE, "it has closed that round");
    }
    return NULL;
}

/* The routes that will be in force at a Unix second, as far as the node knows */
static const pki_directory_t *_routes_at(const sphinx_core_t *core, uint32_t second)
{
    return core->next && core->next->routes.start <= second ? core->next : core->directory;
}

static uint32_t _round_after(const sphinx_core_t *core, uint32_t start)
{
    return sphinx_round_after(start, _routes_at(core, start)->params.round_s,
                              core->next ? core->next->routes.start : 0);
}

static bool _begin(sphinx_hop_t *hop, uint64_t now, const sphinx_header_t *header)
{
    const sphinx_core_t *core = hop->core;
    const pki_directory_t *dir = core->directory;
    const pki_params_t *params = &dir->params;
    const uint32_t start = header->round;
    const uint32_t second_after = _round_after(core, _round_after(core, start));
    unsigned place = sphinx_hop_place(core);
    bool is_server = place == params->max_mixes;
    uint64_t end = now + 1000 * ((uint64_t)start + params->round_s) - sphinx_time(core, now);
    sphinx_job_t *job = &hop->job;

    *job = (sphinx_job_t){
        .phase = SPHINX_JOB_COLLECTING,
        .params = *params,
        .min_batch = pki_min_batch(dir),
        .place = place,
        .successor = is_server ? 0 : dir->routes.cascade[place + 1],
        .end = end,
        .close_at = end + (uint64_t)params->round_s * SPHINX_CLOSE_AT,
        .deadline = end + sphinx_hop_deadline_ms(params, place),
        .report.round = start,
    };
    if ((!is_server && !sphinx_roster_update(&hop->roster, core)) ||
        sphinx_round_init(&job->round, dir, start) ||
        sphinx_round_init(&job->tickets_for, _routes_at(core, second_after), second_after) ||
        !(job->batch =
              sphinx_batch_create(&job->round, place, place ? header->count : hop->roster.count))) {
        sphinx_job_clear(job);
        return false;
    }
    if (place == 0) {
        sphinx_admission_begin(hop);
    }
    return true;
}

static const char *_add_caller(sphinx_job_t *job, unsigned peer, size_t count)
{
    for (size_t i = 0; i < job->caller_count; i++) {
        if (job->callers[i].id == peer) {
            return "it has a batch of that round from this node";
        }
    }
    sphinx_caller_t *callers = realloc(job->callers, (job->caller_count + 1) * sizeof(*callers));
    if (!callers) {
        return NO_MEMORY;
    }
    callers[job->caller_count++] = (sphinx_caller_t){ (uint16_t)peer, (uint32_t)count };
    job->callers = callers;
    return NULL;
}

/* A request without rows comes from a mix that had other members, and cannot lead to tickets. */
static void _take_groups(sphinx_hop_t *hop, const sphinx_header_t *header, const uint8_t *row)
{
    sphinx_job_t *job = &hop->job;

    if (header->serial != hop->roster.serial || header->rows != hop->roster.group_count) {
        sphinx_job_void(job, SPHINX_OUTCOME_OTHER_SERIAL, job->place);
        return;
    }
    job->has_marks = true;
    SPHINX_EACH_GROUP (group, &hop->roster) {
        group->admitted = row[0] != 0;
        group->mark = sphinx_mark_read(row + 1);
        row += SPHINX_GROUP_ROW_SIZE;
    }
    for (unsigned place = job->place; place < job->round.mixes; place++, row += SPHINX_SUM_SIZE) {
        job->sums[place - 1] = sphinx_get(row, SPHINX_SUM_SIZE);
    }
}

static void _take_from_mix(sphinx_hop_t *hop, const sphinx_header_t *header, const uint8_t *body,
                           layout_t layout)
{
    sphinx_job_t *job = &hop->job;
    const uint8_t *packet = body + header->rows * layout.row + layout.sums;

    sphinx_job_void(job, header->fate.outcome, header->fate.place);
    if (job->successor) {
        _take_groups(hop, header, body);
    }
    for (size_t i = 0; i < header->count && !sphinx_job_is_void(job); i++, packet += layout.entry) {
        sphinx_batch_add(job->batch, packet, i, 0);
    }
}

const char *sphinx_hop_request(sphinx_hop_t *hop, uint64_t now, unsigned peer, const uint8_t *data,
                               size_t length)
{
    const pki_directory_t *dir = hop->core->directory;
    const size_t limit = sphinx_hop_request_max(hop, peer);
    const unsigned place = sphinx_hop_place(hop->core);
    const layout_t layout = _layout(&dir->params, place);
    sphinx_job_t *job = &hop->job;
    sphinx_header_t header;
    const char *fault;

    if (limit == 0) {
        return "its directory has another predecessor";
    }
    if (length > limit) {
        return "the batch is too large";
    }
    if ((fault = sphinx_header_read(SPHINX_WIRED_REQUEST, data, length, &header)) ||
        (fault = _check_round(hop, now, header.round))) {
        return fault;
    }
    if (length != _size(layout, header.rows, header.count)) {
        return "the batch's length does not fit its count";
    }
    if (job->phase == SPHINX_JOB_IDLE) {
        if (!_begin(hop, now, &header)) {
            return _refuse(hop, SPHINX_OUTCOME_NO_KEY, NO_MEMORY);
        }
    }
    else if (job->phase != SPHINX_JOB_COLLECTING || job->round.start != header.round || place ||
             job->place || layout.entry != _layout(&job->params, 0).entry) {
        return "it has a batch in hand";
    }
    if ((fault = _add_caller(job, peer, header.count))) {
        return fault;
    }
    if (place) {
        _take_from_mix(hop, &header, data + SPHINX_WIRED_HEADER_SIZE, layout);
    }
    else {
        sphinx_admission_take(hop, peer, &header, data + SPHINX_WIRED_HEADER_SIZE);
    }
    job->count += header.count;
    hop->core->stats.taken += (uint32_t)header.count;
    if (place || job->caller_count >= pki_count(dir, PKI_ROLE_GATEWAY)) {
        job->close_at = job->end;
    }
    return NULL;
}
