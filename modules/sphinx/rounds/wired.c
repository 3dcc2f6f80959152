/* SPDX-License-Identifier: LGPL-2.1-only */

/* From rounds/wired.h to the engine that runs. */

#include "rounds/gateway/gateway.h"
#include "rounds/hop/internal.h"

static sphinx_cascade_t *_hop(const sphinx_node_t *node)
{
    return node->core.self && node->engine == &sphinx_cascade_engine ? node->state : NULL;
}

static void *_gateway(const sphinx_node_t *node)
{
    return node->core.self && node->engine == &sphinx_gateway_engine ? node->state : NULL;
}

size_t sphinx_wired_request_max(const sphinx_node_t *node, unsigned peer)
{
    return _hop(node) ? sphinx_cascade_request_max(_hop(node), peer) : 0;
}

size_t sphinx_wired_response_max(const sphinx_node_t *node)
{
    if (_gateway(node)) {
        return sphinx_gateway_response_max(_gateway(node));
    }
    return _hop(node) ? sphinx_turn_response_max(&_hop(node)->turn) : 0;
}

const char *sphinx_wired_input(sphinx_node_t *node, sphinx_wired_kind_t kind, unsigned peer,
                               const uint8_t *data, size_t length)
{
    sphinx_cascade_t *hop = _hop(node);
    uint64_t now = sphinx_node_now(node);

    if (_gateway(node)) {
        return kind == SPHINX_WIRED_RESPONSE
                   ? sphinx_gateway_response(_gateway(node), now, peer, data, length)
                   : "a gateway takes no batches";
    }
    if (!hop) {
        return "it is not running";
    }
    const char *fault = kind == SPHINX_WIRED_REQUEST
                            ? sphinx_cascade_request(hop, now, peer, data, length)
                            : sphinx_turn_response(hop, now, peer, data, length);
    hop->stats.drop_batch += fault != NULL;
    return fault;
}

bool sphinx_wired_output(sphinx_node_t *node, sphinx_wired_output_t *out)
{
    if (_gateway(node)) {
        return sphinx_gateway_request(_gateway(node), sphinx_node_now(node), out);
    }
    return _hop(node) && sphinx_turn_output(_hop(node), out);
}

void sphinx_wired_commit(sphinx_node_t *node, sphinx_batch_t *batch)
{
    sphinx_cascade_t *hop = _hop(node);

    if (hop && hop->turn.phase == SPHINX_PHASE_OPENING && hop->turn.batch == batch) {
        sphinx_turn_commit(hop, sphinx_node_now(node));
    }
    else {
        sphinx_batch_destroy(batch);
    }
}

const sphinx_wired_stats_t *sphinx_wired_stats(const sphinx_node_t *node)
{
    const sphinx_cascade_t *hop = node->state;

    return node->engine == &sphinx_cascade_engine ? &hop->stats : NULL;
}

bool sphinx_wired_holds_back(const sphinx_node_t *node, const pki_node_t *member, uint32_t *seen)
{
    const sphinx_cascade_t *hop = _hop(node);

    if (!hop || !hop->members || !hop->stats.last_round || !member->group) {
        return false;
    }
    *seen = hop->members[member->id].seen;
    return *seen != hop->stats.last_round;
}

int32_t sphinx_wired_origin(const sphinx_node_t *node, size_t index)
{
    const sphinx_batch_t *batch = _hop(node) ? _hop(node)->turn.batch : NULL;

    if (!batch || !node->core.options.trace || index >= batch->passed) {
        return -1;
    }
    const sphinx_entry_t *entry = &batch->entries[batch->origins[index]];
    return (int32_t)(batch->place ? entry->position : entry->member);
}

int32_t sphinx_wired_position(const sphinx_node_t *node, const sphinx_id_t *id)
{
    const sphinx_entry_t *entry = _hop(node) ? sphinx_serve_find(&_hop(node)->turn, id) : NULL;

    return entry ? (int32_t)entry->position : -1;
}
