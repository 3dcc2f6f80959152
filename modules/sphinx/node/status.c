/* SPDX-License-Identifier: LGPL-2.1-only */

/* What a node tells about itself. */

#include <stddef.h>

#include "internal.h"

#define DROP_PREFIX      "drop_"
#define AS_COUNTER(name) { #name, offsetof(sphinx_stats_t, name) },
#define AS_DROP(name)    { DROP_PREFIX #name, offsetof(sphinx_stats_t, dropped[SPHINX_DROP_##name]) },

static const struct {
    const char *name;
    size_t offset;
} _counters[] = { SPHINX_COUNTERS(AS_COUNTER) SPHINX_DROPS(AS_DROP) };

#define COUNTER_COUNT (sizeof(_counters) / sizeof(_counters[0]))

uint64_t sphinx_node_now(const sphinx_node_t *node)
{
    return node->core.host->now(node->core.arg);
}

bool sphinx_node_running(const sphinx_node_t *node)
{
    return node->core.self;
}

const pki_directory_t *sphinx_node_directory(const sphinx_node_t *node)
{
    return node->core.directory;
}

const pki_node_t *sphinx_node_self(const sphinx_node_t *node)
{
    const pki_directory_t *dir = node->core.directory;

    return node->core.key && dir && dir->params.suite == node->suite
               ? pki_by_key(dir, node->public_key)
               : NULL;
}

void sphinx_node_status(const sphinx_node_t *node, sphinx_status_t *status)
{
    const sphinx_core_t *core = &node->core;
    uint64_t now = sphinx_node_now(node);

    *status = (sphinx_status_t){
        .running = core->self,
        .directory = core->directory,
        .next = core->next,
        .trust = &core->trust,
        .next_serial = core->next ? core->next->serial : 0,
        .next_ms = core->update.start,
        .self = core->self ? core->self : sphinx_node_self(node),
        .public_key = core->key ? node->public_key : NULL,
        .suite = node->suite,
        .key_is_own = node->key_is_own,
        .key_place = node->place,
        .has_time = core->has_time,
        .unix_ms = sphinx_time(core, now),
    };
    if (core->self) {
        node->engine->status(node->state, now, status);
    }
}

const sphinx_stats_t *sphinx_node_stats(const sphinx_node_t *node)
{
    return &node->core.stats;
}

const char *sphinx_node_counter(const sphinx_node_t *node, unsigned index, uint32_t *value)
{
    if (index >= COUNTER_COUNT) {
        return NULL;
    }
    const void *counter = (const uint8_t *)&node->core.stats + _counters[index].offset;
    *value = *(const uint32_t *)counter;
    return _counters[index].name;
}

void sphinx_node_count_drops(sphinx_node_t *node, sphinx_drop_t reason, uint32_t count)
{
    node->core.stats.dropped[reason] += count;
}

const char *sphinx_drop_name(sphinx_drop_t reason)
{
    return &_counters[COUNTER_COUNT - SPHINX_DROP_COUNT + reason].name[sizeof(DROP_PREFIX) - 1];
}
