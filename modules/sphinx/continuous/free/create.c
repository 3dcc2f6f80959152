/* SPDX-License-Identifier: LGPL-2.1-only */

/* When a client with free routes transmits, and when it gives a message up. */

#include "internal.h"

static bool _has_tries(const sphinx_continuous_t *engine, const sphinx_message_t *message)
{
    return message->tries < engine->core->directory->params.tries + message->free.spare;
}

/* A message without tries still waits for the reply to its last one. */
static void _set_expiry(const sphinx_continuous_t *engine, sphinx_message_t *message)
{
    message->expires = _has_tries(engine, message) ? SPHINX_NEVER : message->free.due;
}

int sphinx_create_accept(sphinx_continuous_t *engine, uint64_t now, const sphinx_request_t *request,
                         sphinx_id_t *id)
{
    sphinx_message_t *message = sphinx_client_room(engine);
    size_t waiting = 0;

    for (size_t i = 0; i < engine->core->options.messages; i++) {
        waiting += engine->messages[i].recipient && engine->messages[i].tries == 0;
    }
    /* no long queue forms behind the channel, so it is as quick as ever once the rush is over */
    if (!message || (waiting >= SPHINX_WAITING_MAX && engine->free.share.free_at > now)) {
        sphinx_share_refuse(engine, now);
        return SPHINX_ERR_IN_FLIGHT;
    }
    message->free.due = now;
    return sphinx_client_accept(engine, message, request, id);
}

void sphinx_create_follow(sphinx_continuous_t *engine, uint64_t now, bool rerouted)
{
    const pki_params_t *params = &engine->core->directory->params;

    if (rerouted) {
        engine->free.unsettled_until = now + 1000 * (uint64_t)params->skew_s;
    }
    /* Gaps are uniform from 0.5 to 1.5 times the mean, so drawing again would show the reload on
     * the air. The next slot stays where it is, unless the new mean allows no gap that long. */
    if (engine->free.cover_due > now + 3 * (uint64_t)params->cover_ms / 2) {
        engine->free.cover_due = 0;
    }
    for (size_t i = 0; i < engine->core->options.messages; i++) {
        sphinx_message_t *message = &engine->messages[i];
        if (!message->recipient) {
            continue;
        }
        if (!sphinx_client_can_carry(engine, message)) {
            message->tries = UINT8_MAX;
        }
        else if (rerouted && message->tries > 0 && message->free.spare == 0) {
            message->free.spare = 1;
        }
        _set_expiry(engine, message);
    }
}

/* the message that is next in line for a transmission, or NULL */
static sphinx_message_t *_next_message(const sphinx_continuous_t *engine)
{
    sphinx_message_t *next = NULL;

    for (size_t i = 0; i < engine->core->options.messages; i++) {
        sphinx_message_t *message = &engine->messages[i];
        if (message->recipient && _has_tries(engine, message) &&
            (!next || message->free.due < next->free.due)) {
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

static int _begin(sphinx_continuous_t *engine, sphinx_message_t *message)
{
    uint8_t random[PKI_PATH_RANDOM_SIZE];
    const pki_directory_t *dir = engine->core->directory;
    /* drawn for a message too, which thus takes as long as a decoy */
    const pki_node_t *decoys = dir->params.cover_ms ? sphinx_decoy_draw(engine) : NULL;
    const pki_node_t *recipient = message ? pki_by_id(dir, message->recipient) : decoys;

    engine->carrying = message;
    if (!recipient || sphinx_random(random, sizeof(random))) {
        return SPHINX_ERR_CRYPTO;
    }
    sphinx_decoy_count(engine, recipient->id);
    pki_draw_path(dir, engine->core->self->id, recipient->id, random, &engine->builder->path);
    sphinx_wipe(random, sizeof(random));
    return sphinx_build_begin(engine);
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

static int _seal(sphinx_continuous_t *engine, uint64_t now)
{
    const pki_params_t *params = &engine->core->directory->params;
    const uint64_t time = sphinx_time(engine->core, now) - 1000 * (uint64_t)params->skew_s;
    sphinx_reply_keys_entry_t *entry = sphinx_reply_keys_take(engine);

    /* when the last mix has stopped accepting the packet, with time for it to hold the packet */
    entry->expires = now + 3000 * (uint64_t)params->epoch_s;
    return sphinx_build_seal(engine, now, sphinx_epoch_of(engine->core, time), entry);
}

/* Whether a packet that leaves now may pass nodes on both sides of a change-over */
static bool _meets_change(const sphinx_continuous_t *engine, uint64_t now)
{
    const sphinx_core_t *core = engine->core;
    const pki_params_t *params = &core->directory->params;
    uint64_t reach = sphinx_time(core, now) + params->timeout_ms + 1000 * (uint64_t)params->skew_s;

    return now < engine->free.unsettled_until || (core->update.start && reach > core->update.start);
}

/* Ends a transmission. One that could not be built uses up a try as well, so every message ends. */
static void _end(sphinx_continuous_t *engine, uint64_t now, bool built, sphinx_output_t *out)
{
    sphinx_message_t *message = engine->carrying;
    /* drawn for a decoy too, which thus takes as long as a message */
    uint64_t wait =
        _reply_wait(&engine->core->directory->params, message ? message->tries + 1U : 1);

    if (message) {
        message->tries++;
        if (_meets_change(engine, now) && message->free.spare < SPHINX_SPARE_MAX) {
            message->free.spare++;
        }
        message->free.due = now + wait;
        _set_expiry(engine, message);
    }
    if (built) {
        sphinx_build_hold(engine, now, out);
        sphinx_share_spend(engine, now);
    }
    else {
        sphinx_build_abort(engine);
        sphinx_drop(engine->core, SPHINX_DROP_crypto, out);
    }
}

/* Slots follow each other whatever they carry, and whatever comes back. Their gaps are more even
 * than Poisson's, whose bursts would make some senders far likelier than others at any moment. */
static void _draw_slot(sphinx_continuous_t *engine, uint64_t now)
{
    uint32_t mean = engine->core->directory->params.cover_ms;
    uint32_t gap = mean / 2 + sphinx_draw_jitter(mean);

    /* a node that has been held up does not catch up in a burst */
    bool on_time = engine->free.cover_due != 0 && now - engine->free.cover_due < mean;
    engine->free.cover_due = (on_time ? engine->free.cover_due : now) + gap + 1;
}

void sphinx_create_step(sphinx_continuous_t *engine, uint64_t now, sphinx_output_t *out)
{
    const pki_node_t *hop;
    int res;

    if (sphinx_create_deadline(engine) > now) {
        return;
    }
    if (!engine->building) {
        sphinx_message_t *message = _next_message(engine);
        if (engine->core->directory->params.cover_ms) {
            bool first = engine->free.cover_due == 0;
            _draw_slot(engine, now);
            if (first) {
                if (sphinx_decoy_start(engine)) {
                    sphinx_drop(engine->core, SPHINX_DROP_crypto, out);
                }
                return;
            }
        }
        res = _begin(engine, message && message->free.due <= now ? message : NULL);
    }
    else if ((hop = sphinx_build_next_hop(engine))) {
        res = sphinx_builder_add_hop(engine->builder, &engine->format, hop->public_key,
                                     _table_place(engine->core->directory, hop));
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
        return engine->free.cover_due;
    }
    const sphinx_message_t *message = _next_message(engine);
    if (!message || sphinx_relay_is_backed_up(engine)) {
        return SPHINX_NEVER;
    }
    return message->free.due > engine->free.share.free_at ? message->free.due
                                                          : engine->free.share.free_at;
}
