/* SPDX-License-Identifier: LGPL-2.1-only */

/* A client's own packet, which it builds one hop a step. The routing has chosen the path. */

#include "internal.h"

int sphinx_build_begin(sphinx_continuous_t *engine)
{
    engine->building = sphinx_pool_take(engine, SPHINX_CELL_BUILDING);
    if (!engine->building) {
        return SPHINX_ERR_MEMORY;
    }
    return sphinx_builder_begin(engine->builder, &engine->format, engine->building->packet);
}

const pki_node_t *sphinx_build_next_hop(const sphinx_continuous_t *engine)
{
    const sphinx_builder_t *builder = engine->builder;

    if (builder->done == builder->path.hops) {
        return NULL;
    }
    return pki_by_id(engine->core->directory, builder->path.ids[builder->done]);
}

int sphinx_build_seal(sphinx_continuous_t *engine, uint64_t now, uint32_t epoch,
                      sphinx_reply_keys_entry_t *entry)
{
    const sphinx_message_t *message = engine->carrying;
    sphinx_payload_t payload = { .kind = SPHINX_KIND_DECOY };

    /* drawn for a message too, which thus takes as long as a decoy */
    if (sphinx_random(&payload.id, sizeof(payload.id))) {
        return SPHINX_ERR_CRYPTO;
    }
    if (message) {
        payload =
            (sphinx_payload_t){ message->id, SPHINX_KIND_MESSAGE, message->length, message->data };
    }
    if (sphinx_builder_finish(engine->builder, &engine->format, epoch, &payload,
                              engine->building->packet, &entry->keys)) {
        sphinx_wipe(entry, sizeof(*entry));
        return SPHINX_ERR_CRYPTO;
    }
    entry->sent = now;
    entry->epoch = epoch;
    entry->id = payload.id;
    entry->kind = payload.kind;
    return 0;
}

void sphinx_build_hold(sphinx_continuous_t *engine, uint64_t due, sphinx_output_t *out)
{
    const sphinx_message_t *message = engine->carrying;
    sphinx_cell_t *cell = engine->building;

    cell->next = engine->builder->path.ids[0];
    sphinx_pool_move(engine, cell, SPHINX_CELL_HELD, due);
    sphinx_trace(engine, cell, out);
    engine->building = NULL;
    sphinx_build_abort(engine);

    if (!message) {
        engine->core->stats.decoys_sent++;
        return;
    }
    out->event.id = message->id;
    if (message->tries == 1) {
        engine->core->stats.sent++;
        out->event.kind = SPHINX_EVENT_SENT;
    }
    else {
        engine->core->stats.retransmitted++;
        out->event.kind = SPHINX_EVENT_RETRANSMITTED;
    }
}

void sphinx_build_abort(sphinx_continuous_t *engine)
{
    if (engine->building) {
        sphinx_pool_release(engine, engine->building);
    }
    if (engine->builder) {
        sphinx_wipe(engine->builder, sizeof(*engine->builder));
    }
    if (engine->carrying == &engine->cascade.sender.carried) {
        sphinx_wipe(engine->carrying, sizeof(*engine->carrying));
    }
    engine->building = NULL;
    engine->carrying = NULL;
}
