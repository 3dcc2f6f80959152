/* SPDX-License-Identifier: LGPL-2.1-only */

/* When a client transmits, and how it builds a packet one hop a step. */

#include "internal.h"

#define SPARE_MAX 32 /* transmissions of a message that do not count as tries */

/* the message that is next in line for a transmission, or NULL */
static sphinx_message_t *_next_message(const sphinx_continuous_t *engine)
{
    sphinx_message_t *next = NULL;

    for (size_t i = 0; i < engine->core->options.messages; i++) {
        sphinx_message_t *message = &engine->messages[i];
        if (message->recipient && sphinx_message_has_tries(engine, message) &&
            (!next || message->due < next->due)) {
            next = message;
        }
    }
    return next;
}

/* From the directory alone: a timeout that adapts would tell senders apart. */
static uint64_t _reply_wait(const pki_params_t *params, unsigned tries)
{
    unsigned halves = tries < 5 ? tries + 1 : 6;

    return params->timeout_ms * halves / 2 + sphinx_draw_jitter(params->timeout_ms / 2 + 1);
}

void sphinx_create_abort(sphinx_continuous_t *engine)
{
    if (engine->building) {
        sphinx_pool_release(engine, engine->building);
    }
    sphinx_wipe(engine->builder, sizeof(sphinx_builder_t));
    engine->building = NULL;
    engine->carrying = NULL;
}

static int _begin(sphinx_continuous_t *engine, sphinx_message_t *message)
{
    sphinx_builder_t *builder = engine->builder;
    uint8_t random[PKI_PATH_RANDOM_SIZE];
    const pki_directory_t *dir = engine->core->directory;
    /* drawn for a message too, which thus takes as long as a decoy */
    const pki_node_t *decoys = dir->params.cover_ms ? sphinx_decoy_draw(engine) : NULL;
    const pki_node_t *recipient = message ? pki_by_id(dir, message->recipient) : decoys;

    engine->building = sphinx_pool_take(engine, SPHINX_CELL_BUILDING);
    engine->carrying = message;
    if (!recipient || sphinx_random(random, sizeof(random))) {
        return SPHINX_ERR_CRYPTO;
    }
    sphinx_decoy_count(engine, recipient->id);
    pki_draw_path(dir, engine->core->self->id, recipient->id, random, &builder->path);
    sphinx_wipe(random, sizeof(random));
    return sphinx_builder_begin(builder, &engine->format, engine->building->packet);
}

/* The tables go to the first mixes and servers of the directory. Those are the same for all
 * packets, so the time that a packet takes says nothing about the ones before it. */
static unsigned _table_place(const pki_directory_t *dir, const pki_node_t *hop)
{
    unsigned place = 0;

    for (const pki_node_t *node = dir->nodes; node != hop; node++) {
        place += (node->roles & (PKI_ROLE_MIX | PKI_ROLE_SERVER)) != 0;
    }
    return place;
}

static int _add_hop(sphinx_continuous_t *engine)
{
    sphinx_builder_t *builder = engine->builder;
    const pki_node_t *hop = pki_by_id(engine->core->directory, builder->path.ids[builder->done]);

    return sphinx_builder_add_hop(builder, &engine->format, hop->public_key,
                                  _table_place(engine->core->directory, hop));
}

static int _seal(sphinx_continuous_t *engine, uint64_t now)
{
    const sphinx_message_t *message = engine->carrying;
    sphinx_payload_t payload = { .kind = SPHINX_KIND_DECOY };
    uint64_t skew_ms = 1000 * (uint64_t)engine->core->directory->params.skew_s;
    uint32_t epoch = sphinx_epoch_of(engine->core, sphinx_time(engine->core, now) - skew_ms);

    /* drawn for a message too, which thus takes as long as a decoy */
    if (sphinx_random(&payload.id, sizeof(payload.id))) {
        return SPHINX_ERR_CRYPTO;
    }
    if (message) {
        payload =
            (sphinx_payload_t){ message->id, SPHINX_KIND_MESSAGE, message->length, message->data };
    }
    sphinx_ticket_t *ticket = sphinx_ticket_take(engine);
    if (sphinx_builder_finish(engine->builder, &engine->format, epoch, &payload,
                              engine->building->packet, &ticket->keys)) {
        sphinx_wipe(ticket, sizeof(*ticket));
        return SPHINX_ERR_CRYPTO;
    }
    ticket->sent = now;
    ticket->id = payload.id;
    ticket->kind = payload.kind;
    return 0;
}

/* Whether a packet that leaves now may pass nodes on both sides of a change-over */
static bool _meets_change(const sphinx_continuous_t *engine, uint64_t now)
{
    const sphinx_core_t *core = engine->core;
    const pki_params_t *params = &core->directory->params;
    uint64_t reach = sphinx_time(core, now) + params->timeout_ms + 1000 * (uint64_t)params->skew_s;

    return now < engine->unsettled_until || (core->update.start && reach > core->update.start);
}

/* Ends a transmission. One that could not be built uses up a try as well, so every message ends. */
static void _end(sphinx_continuous_t *engine, uint64_t now, bool built, sphinx_output_t *out)
{
    const pki_params_t *params = &engine->core->directory->params;
    sphinx_message_t *message = engine->carrying;
    sphinx_cell_t *cell = engine->building;
    uint64_t wait = _reply_wait(params, message ? message->tries + 1U : 1);

    if (built) {
        cell->next = engine->builder->path.ids[0];
        sphinx_pool_move(engine, cell, SPHINX_CELL_HELD, now);
        sphinx_trace(engine, cell, out);
        engine->building = NULL;
        sphinx_share_spend(engine, now);
    }
    sphinx_create_abort(engine);

    if (message) {
        message->tries++;
        message->spare += _meets_change(engine, now) && message->spare < SPARE_MAX;
        message->due = now + wait;
        out->event.id = message->id;
    }
    if (!built) {
        sphinx_drop(engine->core, SPHINX_DROP_crypto, out);
    }
    else if (!message) {
        engine->core->stats.decoys_sent++;
    }
    else if (message->tries == 1) {
        engine->core->stats.sent++;
        out->event.kind = SPHINX_EVENT_SENT;
    }
    else {
        engine->core->stats.retransmitted++;
        out->event.kind = SPHINX_EVENT_RETRANSMITTED;
    }
}

/* Slots follow each other whatever they carry, and whatever comes back. Their gaps are more even
 * than Poisson's, whose bursts would make some senders far likelier than others at any moment. */
static void _draw_slot(sphinx_continuous_t *engine, uint64_t now)
{
    uint32_t mean = engine->core->directory->params.cover_ms;
    uint32_t gap = mean / 2 + sphinx_draw_jitter(mean);

    /* a node that has been held up does not catch up in a burst */
    bool on_time = engine->cover_due != 0 && now - engine->cover_due < mean;
    engine->cover_due = (on_time ? engine->cover_due : now) + gap + 1;
}

void sphinx_create_step(sphinx_continuous_t *engine, uint64_t now, sphinx_output_t *out)
{
    const sphinx_builder_t *builder = engine->builder;
    int res;

    if (sphinx_create_deadline(engine) > now) {
        return;
    }
    if (!engine->building) {
        sphinx_message_t *message = _next_message(engine);
        if (engine->core->directory->params.cover_ms) {
            bool first = engine->cover_due == 0;
            _draw_slot(engine, now);
            if (first) {
                if (sphinx_decoy_start(engine)) {
                    sphinx_drop(engine->core, SPHINX_DROP_crypto, out);
                }
                return;
            }
        }
        res = _begin(engine, message && message->due <= now ? message : NULL);
    }
    else if (builder->done < builder->path.hops) {
        res = _add_hop(engine);
    }
    else {
        _end(engine, now, _seal(engine, now) == 0, out);
        return;
    }
    if (res) {
        _end(engine, now, false, out);
    }
}

uint64_t sphinx_create_deadline(const sphinx_continuous_t *engine)
{
    if (engine->building) {
        return 0;
    }
    if (!engine->core->has_time || !sphinx_pool_first(engine, SPHINX_CELL_FREE)) {
        return SPHINX_NEVER;
    }
    if (engine->core->directory->params.cover_ms) {
        return engine->cover_due;
    }
    const sphinx_message_t *message = _next_message(engine);
    if (!message || sphinx_link_is_backed_up(engine)) {
        return SPHINX_NEVER;
    }
    return message->due > engine->share.free_at ? message->due : engine->share.free_at;
}
