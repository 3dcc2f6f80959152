/* SPDX-License-Identifier: LGPL-2.1-only */

/* A gateway's answers to seeks, joins, uploads and fetches. A request that is replayed gets the
 * same answer again and changes nothing, so the gateway keeps no counters. */

#include <string.h>

#include "gateway.h"
#include "pki/serve.h"

static const pki_directory_t *_newest(const sphinx_core_t *core)
{
    return core->next ? core->next : core->directory;
}

static sphinx_gateway_answer_t _response(const sphinx_gateway_t *gateway, uint64_t now,
                                         const sphinx_guest_t *member)
{
    return (sphinx_gateway_answer_t){
        .type = TYPE_RESPONSE,
        .verdict = VERDICT_TAKEN,
        .time = sphinx_time(gateway->core, now),
        .turn = member->turn,
        .pace = member->pace,
        .serial = _newest(gateway->core)->routes.serial,
    };
}

/* Flags count only in the round that the request names. Else a stranger could replay a join that
 * asks for a fresh mark, and so make a group drop its backlog. */
static void _note(const sphinx_gateway_t *gateway, sphinx_guest_t *member,
                  const pki_endpoint_t *from, const sphinx_query_t *query)
{
    if (query->round != gateway->round.start) {
        return;
    }
    sphinx_gateway_place(member, from);
    gateway->core->stats.rests += member->rested > 0;
    member->hailed = true;
    member->presence.heard = query->round;
    member->presence.battery_low = query->flags & SPHINX_FLAG_BATTERY;
    if (query->type == TYPE_JOIN && (query->flags & SPHINX_FLAG_FRESH)) {
        member->wants_fresh = true;
    }
}

static verdict_t _take(sphinx_gateway_t *gateway, sphinx_guest_t *member,
                       const sphinx_query_t *query, const uint8_t *submission)
{
    if (query->round != gateway->round.start || gateway->batch.awaited) {
        sphinx_drop(gateway->core, SPHINX_DROP_wrong_round, NULL);
        return VERDICT_CLOSED;
    }
    if (query->submission_size != gateway->round.submission_size) {
        sphinx_drop(gateway->core, SPHINX_DROP_malformed, NULL);
        return VERDICT_REFUSED;
    }
    if (!member->uploaded) {
        member->uploaded = true;
        member->presence.present = query->round;
        memcpy(member->submission, submission, query->submission_size);
        gateway->core->stats.taken++;
    }
    else if (memcmp(member->submission, submission, query->submission_size) == 0) {
        gateway->core->stats.repeats++;
    }
    else {
        sphinx_drop(gateway->core, SPHINX_DROP_replay, NULL);
        return VERDICT_REFUSED;
    }
    return VERDICT_TAKEN;
}

static void _add_reply(const sphinx_gateway_t *gateway, sphinx_guest_t *member,
                       sphinx_gateway_answer_t *response)
{
    const sphinx_gateway_round_t *before = &gateway->batch.round;
    size_t size = before->round_s ? before->reply_size : gateway->round.reply_size;

    member->has_reply = member->has_reply || sphinx_random(member->reply, size) == 0;
    response->data = member->reply;
    response->length = member->has_reply ? size : 0;
}

static pki_bytes_t _proof(sphinx_gateway_t *gateway, uint32_t serial, uint32_t period)
{
    const pki_directory_t *dir = _newest(gateway->core);
    unsigned i = 0;

    dir = dir->routes.serial == serial ? dir : gateway->core->directory;
    if (dir->routes.serial != serial || !pki_key_set(dir, period)) {
        return (pki_bytes_t){ 0 };
    }
    while (i < PROOFS_KEPT &&
           (gateway->proofs[i].serial != serial || gateway->proofs[i].period != period)) {
        i++;
    }
    if (i == PROOFS_KEPT) {
        i = gateway->proof_next++ % PROOFS_KEPT;
        gateway->proofs[i].period = period;
        gateway->proofs[i].serial =
            pki_make_proof(dir, period, gateway->proofs[i].bytes) ? serial : 0;
    }
    size_t size = gateway->proofs[i].serial ? PKI_PROOF_SIZE(dir->params.max_mixes) : 0;
    return (pki_bytes_t){ gateway->proofs[i].bytes, size };
}

static sphinx_gateway_answer_t _block(sphinx_gateway_t *gateway, const sphinx_query_t *query)
{
    const pki_directory_t *newest = _newest(gateway->core);
    sphinx_gateway_answer_t block = { .type = TYPE_BLOCK, .serial = query->serial };
    pki_bytes_t object = { 0 };

    if (query->what == FETCH_ROUTES) {
        block.serial = newest->routes.serial;
        object = pki_serve(newest, query->serial);
    }
    else if (query->what == FETCH_PROOF) {
        object = _proof(gateway, query->serial, query->period);
    }
    block.size = (uint16_t)object.length;
    if (query->offset < object.length) {
        block.data = object.data + query->offset;
        block.length = (size_t)sphinx_earlier(object.length - query->offset, SPHINX_BLOCK_MAX);
    }
    return block;
}

/* The member that a request claims to be from */
static sphinx_guest_t *_claimed(const sphinx_gateway_t *gateway, const sphinx_query_t *query)
{
    sphinx_guest_t *member = sphinx_gateway_member(gateway, query->id);

    return member && (query->type != TYPE_JOIN ||
                      memcmp(query->public_key, member->public_key, PKI_KEY_SIZE) == 0)
               ? member
               : NULL;
}

static bool _derive(const sphinx_core_t *core, const uint8_t public_key[PKI_KEY_SIZE],
                    uint8_t key[SPHINX_KEY_SIZE])
{
    return !sphinx_member_key(core->directory, SPHINX_MEMBER_GATEWAY, core->key, public_key, key);
}

static void _serve_member(sphinx_gateway_t *gateway, uint64_t now, sphinx_guest_t *member,
                          const pki_endpoint_t *from, const sphinx_query_t *query,
                          const uint8_t *datagram, sphinx_gateway_answer_t *answer)
{
    sphinx_stats_t *stats = &gateway->core->stats;

    *answer = query->type == TYPE_FETCH ? _block(gateway, query) : _response(gateway, now, member);
    if (query->type == TYPE_FETCH) {
        stats->fetches++;
        return;
    }
    _note(gateway, member, from, query);
    if (query->type == TYPE_JOIN) {
        stats->joins++;
        answer->ticket = member->ticket;
        return;
    }
    answer->verdict = (uint8_t)_take(gateway, member, query, datagram + SPHINX_UPLOAD_HEAD);
    /* a reply would make the answer to a short upload longer than that */
    if (answer->verdict != VERDICT_CLOSED &&
        query->submission_size == gateway->round.submission_size) {
        answer->ticket = member->next_ticket;
        _add_reply(gateway, member, answer);
    }
}

void sphinx_gateway_serve(sphinx_gateway_t *gateway, uint64_t now, const pki_endpoint_t *from,
                          const uint8_t *datagram, size_t length, sphinx_output_t *out)
{
    sphinx_core_t *core = gateway->core;
    sphinx_gateway_answer_t answer = { 0 };
    sphinx_query_t query;
    struct {
        uint8_t stranger[SPHINX_KEY_SIZE];
        uint8_t answer[SPHINX_ANSWER_KEY_SIZE];
    } keys;

    const uint8_t *nonce = sphinx_seek_read(datagram, length, core->directory->network_id);
    if (nonce) {
        core->stats.seeks++;
        sphinx_offer_write(nonce, core->self->public_key, gateway->answer);
        out->datagram = gateway->answer;
        out->length = SPHINX_SEEK_SIZE;
        out->to = *from;
        return;
    }
    if (!sphinx_query_read(datagram, length, &query)) {
        sphinx_drop(core, SPHINX_DROP_malformed, out);
        return;
    }
    sphinx_guest_t *member = _claimed(gateway, &query);
    if (member) {
        member->has_key = member->has_key || _derive(core, member->public_key, member->key);
        if (member->has_key && sphinx_query_check(datagram, length, member->key, keys.answer)) {
            _serve_member(gateway, now, member, from, &query, datagram, &answer);
        }
        else {
            sphinx_drop(core, SPHINX_DROP_bad_mac, out);
        }
    }
    else {
        sphinx_drop(core, SPHINX_DROP_not_member, out);
        if (query.type == TYPE_JOIN && now >= gateway->stranger_at) {
            gateway->stranger_at = now + SPHINX_STRANGER_GAP_MS;
            if (_derive(core, query.public_key, keys.stranger) &&
                sphinx_query_check(datagram, length, keys.stranger, keys.answer)) {
                answer.type = TYPE_RESPONSE;
                answer.verdict = VERDICT_STRANGER;
            }
        }
    }
    if (answer.type && (out->length = sphinx_answer_write(&answer, keys.answer, gateway->answer))) {
        out->datagram = gateway->answer;
        out->to = *from;
    }
    sphinx_wipe(&keys, sizeof(keys));
}
