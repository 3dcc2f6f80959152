/* SPDX-License-Identifier: LGPL-2.1-only */

/* From rounds/wired.h to the engine that runs. */

#include "rounds/gateway/gateway.h"
#include "rounds/hop/internal.h"

static sphinx_hop_t *_hop(const sphinx_node_t *node)
{
    return node->core.self && node->engine == &sphinx_hop_engine ? node->state : NULL;
}

static sphinx_gateway_t *_gateway(const sphinx_node_t *node)
{
    return node->core.self && node->engine == &sphinx_gateway_engine ? node->state : NULL;
}

size_t sphinx_wired_request_max(const sphinx_node_t *node, unsigned peer)
{
    return _hop(node) ? sphinx_hop_request_max(_hop(node), peer) : 0;
}

size_t sphinx_wired_response_max(const sphinx_node_t *node)
{
    if (_gateway(node)) {
        return sphinx_gateway_response_max(_gateway(node));
    }
    return _hop(node) ? sphinx_hop_response_max(_hop(node)) : 0;
}

const char *sphinx_wired_input(sphinx_node_t *node, sphinx_wired_kind_t kind, unsigned peer,
                               const uint8_t *data, size_t length)
{
    sphinx_hop_t *hop = _hop(node);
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
                            ? sphinx_hop_request(hop, now, peer, data, length)
                            : sphinx_hop_response(hop, now, peer, data, length);
    if (fault) {
        hop->stats.drop_batch++;
    }
    return fault;
}

bool sphinx_wired_output(sphinx_node_t *node, sphinx_wired_output_t *out)
{
    if (_gateway(node)) {
        return sphinx_gateway_request(_gateway(node), sphinx_node_now(node), out);
    }
    return _hop(node) && sphinx_hop_output(_hop(node), out);
}

void sphinx_wired_commit(sphinx_node_t *node, sphinx_batch_t *batch)
{
    sphinx_hop_t *hop = _hop(node);

    if (hop && hop->job.phase == SPHINX_JOB_OPENING && hop->job.batch == batch) {
        sphinx_hop_commit(hop, sphinx_node_now(node));
    }
    else {
        sphinx_batch_destroy(batch);
    }
}

const sphinx_wired_stats_t *sphinx_wired_stats(const sphinx_node_t *node)
{
    const sphinx_hop_t *hop = node->state;

    return node->engine == &sphinx_hop_engine ? &hop->stats : NULL;
}

bool sphinx_wired_report(sphinx_node_t *node, sphinx_report_t *report)
{
    if (_gateway(node)) {
        return sphinx_reports_take(&_gateway(node)->reports, report);
    }
    return _hop(node) && sphinx_reports_take(&_hop(node)->reports, report);
}

bool sphinx_wired_presence(const sphinx_node_t *node, size_t index, sphinx_presence_t *presence)
{
    const sphinx_gateway_t *gateway = _gateway(node);
    const sphinx_hop_t *hop = _hop(node);

    if (gateway && index < gateway->count) {
        *presence = gateway->members[index].presence;
        return true;
    }
    if (!hop || sphinx_hop_place(hop->core) != 0 || index >= hop->roster.count) {
        return false;
    }
    const sphinx_member_t *member = &hop->roster.members[index];
    *presence = member->presence;
    presence->standing = hop->roster.groups[member->group].standing;
    return true;
}

int32_t sphinx_wired_origin(const sphinx_node_t *node, size_t index)
{
    const sphinx_hop_t *hop = _hop(node);
    const sphinx_batch_t *batch =
        hop && hop->job.phase == SPHINX_JOB_AWAITING ? hop->job.batch : NULL;

    if (!batch || !node->core.options.trace || index >= batch->passed) {
        return -1;
    }
    const sphinx_entry_t *entry = &batch->entries[batch->origins[index]];
    return (int32_t)(batch->place ? entry->position : entry->sender);
}

int32_t sphinx_wired_position(const sphinx_node_t *node, const sphinx_id_t *id)
{
    return _hop(node) ? sphinx_serve_position(_hop(node), id) : -1;
}
