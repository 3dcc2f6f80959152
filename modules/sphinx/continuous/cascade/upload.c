/* SPDX-License-Identifier: LGPL-2.1-only */

/* A client's one packet of a period: its oldest unanswered message, or else a decoy.
 *
 * upload  | packet | mark (5) | */

#include <limits.h>

#include "internal.h"

static bool _is_paused(const sphinx_continuous_t *engine, unsigned server)
{
    return sphinx_is_paused(&engine->cascade.sender.pauses, engine->cascade.period, server);
}

static sphinx_message_t *_oldest_message(const sphinx_continuous_t *engine)
{
    sphinx_message_t *oldest = NULL;

    for (size_t i = 0; i < engine->core->options.messages; i++) {
        sphinx_message_t *message = &engine->messages[i];
        if (message->recipient && !_is_paused(engine, message->recipient) &&
            sphinx_client_can_carry(engine, message) &&
            (!oldest || (int32_t)(message->cascade.serial - oldest->cascade.serial) < 0)) {
            oldest = message;
        }
    }
    return oldest;
}

/* Uniform among the servers that are not paused, or among all if none is left. 0 on a failure. */
static unsigned _draw_server(const sphinx_continuous_t *engine)
{
    const pki_directory_t *dir = engine->core->directory;
    uint8_t random[PKI_DRAW_SIZE];
    uint16_t open = 0;
    unsigned server = 0;

    if (sphinx_random(random, sizeof(random))) {
        return 0;
    }
    for (const pki_node_t *node = dir->nodes; node < dir->nodes + dir->count; node++) {
        open += (node->roles & PKI_ROLE_SERVER) && !_is_paused(engine, node->id);
    }
    /* the whole list is read, so that the time taken does not tell the choice */
    unsigned rank = pki_uniform(random, open ? open : (uint16_t)pki_count(dir, PKI_ROLE_SERVER));
    for (const pki_node_t *node = dir->nodes; node < dir->nodes + dir->count; node++) {
        if ((node->roles & PKI_ROLE_SERVER) && !(open && _is_paused(engine, node->id))) {
            server |= node->id & (0U - (rank-- == 0));
        }
    }
    sphinx_wipe(random, sizeof(random));
    return server;
}

static void _set_path(const sphinx_continuous_t *engine, unsigned server, pki_path_t *path)
{
    const pki_directory_t *dir = engine->core->directory;
    const unsigned mixes = dir->params.max_mixes;

    path->recipient = (uint8_t)mixes;
    path->hops = (uint8_t)(2 * mixes + 1);
    path->ids[mixes] = (uint16_t)server;
    path->ids[path->hops] = engine->core->self->id;
    for (unsigned place = 0; place < mixes; place++) {
        path->ids[place] = path->ids[2 * mixes - place] = sphinx_mix_at(dir, place)->id;
    }
}

static void _fail(sphinx_continuous_t *engine, int error, sphinx_output_t *out)
{
    sphinx_build_abort(engine);
    sphinx_drop(engine->core,
                error == SPHINX_ERR_MEMORY ? SPHINX_DROP_pool_full : SPHINX_DROP_crypto, out);
}

void sphinx_upload_begin(sphinx_continuous_t *engine, sphinx_output_t *out)
{
    sphinx_message_t *message = _oldest_message(engine);
    /* drawn for a message too, which thus takes as long as a decoy */
    const unsigned decoys = _draw_server(engine);

    /* A copy, as newer messages may push this one out meanwhile. Else what the packet carries
     * would depend on how fast this client builds. */
    if (message) {
        engine->cascade.sender.carried = *message;
        engine->carrying = &engine->cascade.sender.carried;
    }
    _set_path(engine, message ? message->recipient : decoys, &engine->builder->path);
    int res = decoys ? sphinx_build_begin(engine) : SPHINX_ERR_CRYPTO;
    if (res) {
        _fail(engine, res, out);
        return;
    }
    sphinx_upload_mark_write(engine, engine->building->packet, engine->cascade.sender.mark);
}

/* Each mix has a table for its key. A server has one only if it is the only one, so the time that a
 * packet takes does not show where it goes. */
static unsigned _table_place(const sphinx_continuous_t *engine)
{
    const pki_directory_t *dir = engine->core->directory;
    const unsigned mixes = dir->params.max_mixes;
    const unsigned hop = engine->builder->done;

    if (hop == mixes && pki_count(dir, PKI_ROLE_SERVER) > 1) {
        return UINT_MAX;
    }
    return hop <= mixes ? hop : 2 * mixes - hop;
}

/* The first mix may keep a reply to the upload that it has taken last, which is the oldest here. So
 * in a long absence, the keys of the later ones give way. */
static sphinx_reply_keys_entry_t *_room_for_keys(sphinx_continuous_t *engine)
{
    sphinx_reply_keys_entry_t *newest = engine->reply_keys;

    for (size_t i = 0; i < engine->core->options.reply_keys; i++) {
        sphinx_reply_keys_entry_t *entry = &engine->reply_keys[i];
        if (!entry->kind) {
            return entry;
        }
        newest = entry->epoch > newest->epoch ? entry : newest;
    }
    sphinx_wipe(newest, sizeof(*newest));
    return newest;
}

static int _seal(sphinx_continuous_t *engine, uint64_t now)
{
    const pki_params_t *params = sphinx_params(engine);
    sphinx_reply_keys_entry_t *entry = _room_for_keys(engine);

    entry->expires = now + 1000 * (uint64_t)params->epoch_s * (params->tries + 1);
    return sphinx_build_seal(engine, now, engine->cascade.period, entry);
}

static void _hold(sphinx_continuous_t *engine, sphinx_output_t *out)
{
    const uint32_t lead_ms =
        (uint32_t)sphinx_earlier(SPHINX_BUILD_MS, sphinx_params(engine)->phase_ms / 4);

    /* a message that has had its result gets no further event */
    engine->carrying = engine->carrying ? sphinx_message_find(engine, &engine->carrying->id) : NULL;
    if (engine->carrying) {
        engine->carrying->tries++;
    }
    sphinx_wipe(&engine->cascade.sender.carried, sizeof(engine->cascade.sender.carried));
    sphinx_build_hold(engine, sphinx_phase_offset(engine, PKI_ROLE_CLIENT, lead_ms, 0), out);
}

bool sphinx_upload_step(sphinx_continuous_t *engine, uint64_t now, sphinx_output_t *out)
{
    if (!engine->building) {
        return false;
    }
    const pki_node_t *hop = sphinx_build_next_hop(engine);
    int res = hop ? sphinx_builder_add_hop(engine->builder, &engine->format, hop->public_key,
                                           _table_place(engine))
                  : _seal(engine, now);
    if (res) {
        _fail(engine, res, out);
    }
    else if (!hop) {
        _hold(engine, out);
    }
    return true;
}

/* It takes an upload only if it keeps nothing for the client, so no earlier reply can come. */
void sphinx_upload_taken(sphinx_continuous_t *engine)
{
    for (size_t i = 0; i < engine->core->options.reply_keys; i++) {
        if (engine->reply_keys[i].epoch != engine->cascade.period) {
            sphinx_wipe(&engine->reply_keys[i], sizeof(engine->reply_keys[i]));
        }
    }
}
