/* SPDX-License-Identifier: LGPL-2.1-only */

/* A node's steps: its engine's, and between them those that may replace the directory. */

#include "internal.h"

static void _report(const sphinx_node_t *node, sphinx_event_kind_t kind, const char *fault)
{
    if (node->core.host->observe) {
        node->core.host->observe(node->core.arg, &(sphinx_event_t){ .kind = kind, .fault = fault });
    }
}

static uint64_t _update_deadline(const sphinx_core_t *core)
{
    const sphinx_update_t *update = &core->update;

    if (!core->self) {
        return SPHINX_NEVER;
    }
    if (update->too_large || sphinx_update_is_whole(core)) {
        return 0;
    }
    if (!update->start) {
        return SPHINX_NEVER;
    }
    /* the host's clock may have begun after that time */
    uint64_t due = update->start - core->time_offset;
    return due > INT64_MAX ? 0 : due;
}

static const char *_check_fetched(sphinx_node_t *node)
{
    sphinx_core_t *core = &node->core;
    const uint32_t trusted = core->trust.serial;
    const uint32_t serial = sphinx_update_serial(core);

    core->update.size = 0;
    const char *fault = sphinx_directory_load_fetched(node);
    /* only progress earns another fetch, or whoever serves could keep the node busy */
    if (core->trust.serial == trusted && sphinx_update_serial(core) == serial) {
        core->update.wanted = 0;
    }
    return fault;
}

static void _update_step(sphinx_node_t *node)
{
    sphinx_core_t *core = &node->core;
    const uint32_t taken = core->stats.directories_taken;
    const bool fetched = sphinx_update_is_whole(core);
    const char *fault = "it is larger than this node has room for";

    if (core->update.too_large) {
        core->update.too_large = false;
        core->stats.directories_refused++;
    }
    else if (fetched) {
        fault = _check_fetched(node);
    }
    else {
        fault = NULL;
        sphinx_directory_change_over(node);
    }
    if (fault) {
        _report(node, SPHINX_EVENT_REFUSED, fault);
    }
    else if (!fetched || core->stats.directories_taken != taken) {
        /* nobody is there to start a node whose own entry has changed */
        int res = sphinx_node_start(node);
        _report(node, SPHINX_EVENT_DIRECTORY, res ? sphinx_strerror(res) : NULL);
    }
}

uint64_t sphinx_node_deadline(const sphinx_node_t *node)
{
    return sphinx_earlier(sphinx_work_deadline(node), _update_deadline(&node->core));
}

uint64_t sphinx_node_step(sphinx_node_t *node)
{
    uint64_t due = _update_deadline(&node->core);

    if (due != SPHINX_NEVER && due <= sphinx_node_now(node)) {
        _update_step(node);
        return sphinx_node_deadline(node);
    }
    due = sphinx_work_step(node);
    return sphinx_earlier(due, _update_deadline(&node->core));
}
