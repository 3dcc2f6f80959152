/* SPDX-License-Identifier: LGPL-2.1-only */

/* What every engine has from its node: memory, history, time and counters. */

#include "core/engine.h"

#define LATEST_MS (1000ULL * UINT32_MAX) /* the year 2106; much later, epochs would wrap */

void *sphinx_allocate(const sphinx_core_t *core, size_t size, bool *ok)
{
    void *memory = size ? core->host->allocate(core->arg, size) : NULL;

    *ok = *ok && (memory || !size);
    return memory;
}

void sphinx_remember(const sphinx_core_t *core, const sphinx_fact_t *fact)
{
    if (core->host->remember) {
        core->host->remember(core->arg, fact);
    }
}

uint64_t sphinx_time(const sphinx_core_t *core, uint64_t now)
{
    uint64_t time = now + core->time_offset;

    if (!core->has_time) {
        return 0;
    }
    return time > core->not_before ? time : core->not_before;
}

bool sphinx_adjust_time(sphinx_core_t *core, uint64_t now, uint64_t unix_ms)
{
    uint64_t skew_ms = core->directory ? 1000 * (uint64_t)core->directory->params.skew_s : 0;
    uint64_t before = sphinx_time(core, now);

    if (unix_ms > LATEST_MS) {
        return false;
    }
    core->has_time = true;
    core->time_offset = unix_ms - now;
    core->not_before = unix_ms + skew_ms < before ? 0 : before;
    return true;
}

void sphinx_drop(sphinx_core_t *core, sphinx_drop_t reason, sphinx_output_t *out)
{
    core->stats.dropped[reason]++;
    if (out && out->event.kind == SPHINX_EVENT_NONE) {
        out->event.kind = SPHINX_EVENT_DROPPED;
        out->event.reason = reason;
    }
}

void sphinx_count_acknowledged(sphinx_core_t *core, uint32_t rtt_ms)
{
    sphinx_stats_t *stats = &core->stats;

    if (stats->acknowledged++ == 0 || rtt_ms < stats->rtt_min_ms) {
        stats->rtt_min_ms = rtt_ms;
    }
    sphinx_high_water(&stats->rtt_max_ms, rtt_ms);
    stats->rtt_total_ms += rtt_ms;
    if (stats->acknowledged > 0) { /* it may have wrapped */
        stats->rtt_mean_ms = (uint32_t)(stats->rtt_total_ms / stats->acknowledged);
    }
}
