/* SPDX-License-Identifier: LGPL-2.1-only */

/* A server puts messages together and hands out long answers. The engine delivers each part once,
 * so a message completes at most once. Its answer goes with the part that completed it. */

#include <string.h>

#include "internal.h"

#define QUEUED_MAX 256 /* messages and answers that a Linux client can have before a fetch */

static sphinx_assembly_t *_find(const sphinx_node_t *node, sphinx_whole_state_t state,
                                const sphinx_id_t *id)
{
    sphinx_whole_t *whole = node->parts.assemblies;

    while (whole && !(whole->state == state && sphinx_equal(&whole->id, id, sizeof(*id)))) {
        whole = whole->next;
    }
    return (sphinx_assembly_t *)(void *)whole;
}

/* In a continuous network, a part is due after as long as an honest sender can take for it. Fetches
 * may also wait behind all else that their sender has queued, so an answer stays longer while
 * nobody needs its place. In rounds, an outage can hold a part up for any time, so all stays that
 * long. */
static void _renew(sphinx_node_t *node, sphinx_assembly_t *assembly)
{
    const pki_params_t *params = &node->core.directory->params;
    const bool is_answer = assembly->whole.state == SPHINX_WHOLE_ANSWERING;
    uint64_t idle_ms = 4ULL * params->tries * params->timeout_ms;

    if (params->round_s) {
        assembly->due = sphinx_parts_now(node);
        assembly->until = SPHINX_NEVER;
        return;
    }
    assembly->due = sphinx_parts_now(node) + idle_ms;
    assembly->until = assembly->due + (is_answer ? (QUEUED_MAX - 1) * idle_ms : 0);
    if (!node->parts.sweep_at || assembly->until < node->parts.sweep_at) {
        node->parts.sweep_at = assembly->until;
    }
}

/* A stop drops nothing from the host's store, as the next start takes it back. */
static void _tell_host(const sphinx_node_t *node, const sphinx_id_t *message, const uint8_t *part,
                       size_t length)
{
    if (node->core.self && node->core.host->keep_part) {
        node->core.host->keep_part(node->core.arg, message, part, length);
    }
}

static void _expire(sphinx_node_t *node, sphinx_whole_t *whole)
{
    if (whole->state == SPHINX_WHOLE_RECEIVING) {
        _tell_host(node, &whole->id, NULL, 0);
    }
    node->core.stats.parts_expired++;
    sphinx_whole_free(whole, sizeof(sphinx_assembly_t));
}

/* Frees the entry that has been due for longest; NULL if none is due. */
static sphinx_whole_t *_displace(sphinx_node_t *node)
{
    sphinx_whole_t *oldest = NULL;
    uint64_t since = sphinx_parts_now(node);

    for (sphinx_whole_t *whole = node->parts.assemblies; whole; whole = whole->next) {
        uint64_t due = ((sphinx_assembly_t *)(void *)whole)->due;
        if (whole->state != SPHINX_WHOLE_LENT && due <= since) {
            oldest = whole;
            since = due;
        }
    }
    if (oldest) {
        _expire(node, oldest);
    }
    return oldest;
}

/* A full table refuses the newcomer, unless it has an entry whose next part is due. */
static sphinx_assembly_t *_begin(sphinx_node_t *node, sphinx_whole_state_t state,
                                 const sphinx_id_t *id, size_t size)
{
    sphinx_whole_t *whole = sphinx_whole_find_free(
        node, &node->parts.assemblies, sizeof(sphinx_assembly_t), node->core.options.assemblies);

    whole = whole ? whole : _displace(node);
    if (whole) {
        sphinx_whole_begin(node, whole, state, id, size);
    }
    return (sphinx_assembly_t *)(void *)whole;
}

static bool _is_done(const sphinx_assembly_t *assembly, unsigned index)
{
    return index < SPHINX_PARTS_MAX && (assembly->done[index / 8] >> index % 8 & 1);
}

/* Only a new part buys time. */
static void _mark_done(sphinx_node_t *node, sphinx_assembly_t *assembly, unsigned index)
{
    if (!_is_done(assembly, index)) {
        assembly->done[index / 8] |= 1 << index % 8;
        assembly->whole.missing--;
        _renew(node, assembly);
    }
}

static int _say(sphinx_node_t *node, const sphinx_id_t *id, const sphinx_part_t *part)
{
    uint8_t reply[CONFIG_SPHINX_DATA_MAX];
    size_t length = sphinx_part_write(part, reply);
    int res = node->engine->reply(node->state, id, SPHINX_ANSWER_COMPLETE, reply, length);

    sphinx_wipe(reply, length);
    return res;
}

void sphinx_recipient_refuse(sphinx_node_t *node, const sphinx_id_t *id)
{
    node->core.stats.parts_refused++;
    _say(node, id, &(sphinx_part_t){ .type = SPHINX_PART_REFUSED });
}

/* NULL if the part is refused */
static sphinx_assembly_t *_store(sphinx_node_t *node, const sphinx_part_t *part, bool *is_new)
{
    sphinx_assembly_t *known = _find(node, SPHINX_WHOLE_RECEIVING, &part->id);
    sphinx_assembly_t *assembly = known;

    if (!known && part->size <= sphinx_parts_most(node)) {
        assembly = _begin(node, SPHINX_WHOLE_RECEIVING, &part->id, part->size);
    }
    if (!assembly || _is_done(assembly, part->index)) {
        return assembly;
    }
    if (!sphinx_part_put(&assembly->whole, part, part->index)) {
        if (!known) {
            sphinx_whole_free(&assembly->whole, sizeof(*assembly));
        }
        return NULL;
    }
    _mark_done(node, assembly, part->index);
    *is_new = true;
    return assembly;
}

static bool _hand_out(sphinx_node_t *node, const sphinx_id_t *id, const sphinx_part_t *fetch)
{
    sphinx_assembly_t *assembly = _find(node, SPHINX_WHOLE_ANSWERING, &fetch->id);

    if (!assembly || fetch->index >= sphinx_part_count(&assembly->whole) ||
        !sphinx_whole_fits(node, &assembly->whole)) {
        return false;
    }
    const sphinx_part_t piece = sphinx_part_of(&assembly->whole, SPHINX_PART_PIECE, fetch->index);
    _say(node, id, &piece);
    _mark_done(node, assembly, fetch->index);
    if (assembly->whole.missing == 0) {
        sphinx_whole_free(&assembly->whole, sizeof(*assembly));
    }
    return true;
}

sphinx_whole_t *sphinx_recipient_take(sphinx_node_t *node, const sphinx_event_t *event)
{
    const sphinx_part_t part = sphinx_part_read(event->data, event->length);
    bool is_new = false;
    sphinx_assembly_t *assembly =
        part.type == SPHINX_PART_DATA ? _store(node, &part, &is_new) : NULL;

    if (assembly && assembly->whole.missing == 0) {
        _tell_host(node, &part.id, NULL, 0);
        return &assembly->whole;
    }
    if (is_new) {
        _tell_host(node, &part.id, event->data, event->length);
    }
    if (assembly) {
        _say(node, &event->id, &(sphinx_part_t){ .type = SPHINX_PART_STORED });
    }
    else if (part.type != SPHINX_PART_FETCH || !_hand_out(node, &event->id, &part)) {
        sphinx_recipient_refuse(node, &event->id);
    }
    return NULL;
}

/* The part that completes a message is never stored, so the store is damaged if one does. */
bool sphinx_recipient_restore(sphinx_node_t *node, const uint8_t *data, size_t length)
{
    const sphinx_part_t part = sphinx_part_read(data, length);
    bool is_new = false;
    sphinx_assembly_t *assembly =
        part.type == SPHINX_PART_DATA ? _store(node, &part, &is_new) : NULL;

    if (assembly && assembly->whole.missing == 0) {
        sphinx_whole_free(&assembly->whole, sizeof(*assembly));
        return false;
    }
    return assembly != NULL;
}

int sphinx_recipient_answer(sphinx_node_t *node, const sphinx_id_t *id, const uint8_t *data,
                            size_t length)
{
    sphinx_id_t name;
    sphinx_assembly_t *assembly = sphinx_random(&name, sizeof(name))
                                      ? NULL
                                      : _begin(node, SPHINX_WHOLE_ANSWERING, &name, length);

    if (!assembly) {
        node->core.stats.parts_refused++;
        return node->engine->reply(node->state, id, SPHINX_ANSWER_LOST, NULL, 0);
    }
    memcpy(assembly->whole.bytes, data, length);
    _mark_done(node, assembly, 0);

    sphinx_part_t head = sphinx_part_of(&assembly->whole, SPHINX_PART_HEAD, 0);
    head.index = node->core.self->id;
    int res = _say(node, id, &head);
    if (res || assembly->whole.missing == 0) {
        sphinx_whole_free(&assembly->whole, sizeof(*assembly));
    }
    return res;
}

void sphinx_recipient_sweep(sphinx_node_t *node, uint64_t now)
{
    uint64_t next = SPHINX_NEVER;

    for (sphinx_whole_t *whole = node->parts.assemblies; whole; whole = whole->next) {
        uint64_t until = ((sphinx_assembly_t *)(void *)whole)->until;
        if (whole->state != SPHINX_WHOLE_RECEIVING && whole->state != SPHINX_WHOLE_ANSWERING) {
            continue;
        }
        if (until <= now) {
            _expire(node, whole);
        }
        else {
            next = sphinx_earlier(next, until);
        }
    }
    node->parts.sweep_at = next == SPHINX_NEVER ? 0 : next;
}
