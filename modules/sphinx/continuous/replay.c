/* SPDX-License-Identifier: LGPL-2.1-only */

#include <string.h>

#include "replay.h"

void sphinx_replay_init(sphinx_replay_t *replay, sphinx_core_t *core, bool *ok)
{
    uint32_t *tags = sphinx_allocate(core, 2 * core->options.tags * sizeof(*tags), ok);

    replay->core = core;
    replay->lost_at = SPHINX_NEVER;
    replay->tables[0].tags = tags;
    replay->tables[1].tags = tags ? tags + core->options.tags : NULL;
}

static void _remember(const sphinx_replay_t *replay, sphinx_fact_kind_t kind, uint32_t first,
                      uint32_t second)
{
    sphinx_fact_t fact = { .kind = kind };

    sphinx_put(&fact.value[0], first, 4);
    sphinx_put(&fact.value[4], second, 4);
    sphinx_remember(replay->core, &fact);
}

static void _clear(const sphinx_replay_t *replay, sphinx_tags_t *table)
{
    if (table->count > 0) {
        memset(table->tags, 0, replay->core->options.tags * sizeof(*table->tags));
    }
    table->count = 0;
}

static bool _has_tags(const sphinx_replay_t *replay, uint32_t epoch)
{
    return replay->tables[epoch % 2].count > 0 && replay->tables[epoch % 2].epoch == epoch;
}

static int _insert(sphinx_replay_t *replay, uint32_t epoch, uint32_t tag)
{
    sphinx_tags_t *table = &replay->tables[epoch % 2];
    size_t capacity = replay->core->options.tags;

    if (table->epoch != epoch) {
        _clear(replay, table);
        table->epoch = epoch;
    }
    tag = tag ? tag : 1;
    for (size_t tried = 0, i = tag % capacity; tried < capacity; tried++) {
        if (table->tags[i] == tag) {
            return -EALREADY;
        }
        if (table->tags[i] == 0) {
            table->tags[i] = tag;
            table->count++;
            return 0;
        }
        i = i + 1 < capacity ? i + 1 : 0;
    }
    return -ENOSPC;
}

static const sphinx_span_t *_span_of(const sphinx_replay_t *replay, uint32_t epoch)
{
    for (size_t i = 0; i < replay->spans; i++) {
        if (replay->used[i].first <= epoch && epoch <= replay->used[i].last) {
            return &replay->used[i];
        }
    }
    return NULL;
}

static void _join_next(sphinx_replay_t *replay, size_t i)
{
    sphinx_span_t *span = &replay->used[i];

    span->last = span[1].last > span->last ? span[1].last : span->last;
    memmove(&span[1], &span[2], (--replay->spans - i - 1) * sizeof(*span));
}

static void _mark_used(sphinx_replay_t *replay, sphinx_span_t new)
{
    size_t at = replay->spans++;

    for (; at > 0 && replay->used[at - 1].first > new.first; at--) {
        replay->used[at] = replay->used[at - 1];
    }
    replay->used[at] = new;
    for (size_t i = 0; i + 1 < replay->spans;) {
        if (replay->used[i + 1].first <= (uint64_t)replay->used[i].last + 1) {
            _join_next(replay, i);
        }
        else {
            i++;
        }
    }
    /* For room, a gap counts as used from now on: the oldest, unless the present borders on it. */
    if (replay->spans == SPHINX_SPANS_MAX) {
        _join_next(replay, new.first <= replay->used[1].last ? SPHINX_SPANS_MAX - 2 : 0);
    }
}

/* Senders bind their time minus the skew, so no honest packet from before a loss has a later epoch
 * than that moment. When the clock is corrected forward, the moment moves with it. A floor in the
 * future comes from a clock that was ahead. */
static uint32_t _floor(const sphinx_replay_t *replay, uint32_t epoch)
{
    const sphinx_core_t *core = replay->core;
    uint32_t floor = replay->fixed_floor <= epoch ? replay->fixed_floor : epoch + 1;

    if (replay->lost_at == SPHINX_NEVER) {
        return floor;
    }
    uint32_t after_loss = sphinx_epoch_of(core, replay->lost_at + core->time_offset) + 1;
    return after_loss > floor ? after_loss : floor;
}

/* Epochs of another length have other numbers, so all that is known of them goes. */
static bool _set_epoch_s(sphinx_replay_t *replay, uint32_t epoch_s)
{
    const bool changed = replay->epoch_s && epoch_s && replay->epoch_s != epoch_s;

    if (changed) {
        _clear(replay, &replay->tables[0]);
        _clear(replay, &replay->tables[1]);
        replay->spans = 0;
    }
    replay->epoch_s = epoch_s ? epoch_s : replay->epoch_s;
    return changed;
}

void sphinx_replay_follow_time(sphinx_replay_t *replay, uint64_t now)
{
    sphinx_core_t *core = replay->core;
    const bool counts_anew = replay->epoch_s != core->directory->params.epoch_s;

    core->history_lost |= _set_epoch_s(replay, core->directory->params.epoch_s);
    replay->epoch = sphinx_epoch_of(core, sphinx_time(core, now));
    if (core->history_lost) {
        _clear(replay, &replay->tables[0]);
        _clear(replay, &replay->tables[1]);
        replay->lost_at = now;
        core->history_lost = false;
        replay->fixed_floor = UINT32_MAX;
    }
    if (replay->fixed_floor > replay->epoch) {
        replay->fixed_floor = replay->epoch + 1;
    }
    uint32_t floor = _floor(replay, replay->epoch);
    if (floor != replay->floor || counts_anew) {
        replay->floor = floor;
        _remember(replay, SPHINX_FACT_FLOOR, floor, replay->epoch_s);
    }
}

int sphinx_replay_add(sphinx_replay_t *replay, uint32_t epoch, uint32_t tag)
{
    if (epoch > replay->epoch || replay->epoch - epoch > 1) {
        return -ETIME;
    }
    bool first = !_has_tags(replay, epoch);
    if (epoch < replay->floor || (first && _span_of(replay, epoch))) {
        return -EPERM;
    }
    if (first) {
        _mark_used(replay, (sphinx_span_t){ epoch, epoch });
        const sphinx_span_t *span = _span_of(replay, epoch);
        _remember(replay, SPHINX_FACT_EPOCHS, span->first, span->last);
    }
    int res = _insert(replay, epoch, tag);
    if (res == 0) {
        _remember(replay, SPHINX_FACT_TAG, epoch, tag);
        sphinx_high_water(&replay->core->stats.tags_max, replay->tables[epoch % 2].count);
    }
    return res;
}

uint64_t sphinx_replay_wait(const sphinx_replay_t *replay, uint64_t now)
{
    const sphinx_core_t *core = replay->core;
    const pki_params_t *params = &core->directory->params;
    uint64_t time = sphinx_time(core, now);
    uint32_t floor = _floor(replay, sphinx_epoch_of(core, time));
    /* with free routes, senders bind an earlier time than their own */
    const uint32_t lag_s = pki_is_cascade(core->directory) ? 0 : params->skew_s;
    uint32_t epoch = sphinx_epoch_of(core, time - 1000 * (uint64_t)lag_s);

    epoch = epoch > floor ? epoch : floor;
    const sphinx_span_t *span = _span_of(replay, epoch);
    if (span && !_has_tags(replay, epoch)) {
        epoch = _has_tags(replay, epoch + 1) ? epoch + 1 : span->last + 1;
    }
    uint64_t until = ((uint64_t)epoch * params->epoch_s + lag_s) * 1000;
    return until > time ? until - time : 0;
}

void sphinx_replay_import(sphinx_replay_t *replay, const sphinx_fact_t *fact)
{
    uint32_t first = (uint32_t)sphinx_get(&fact->value[0], 4);
    uint32_t second = (uint32_t)sphinx_get(&fact->value[4], 4);

    if (fact->kind == SPHINX_FACT_FLOOR) {
        _set_epoch_s(replay, second);
        replay->floor = replay->fixed_floor = first;
    }
    else if (fact->kind == SPHINX_FACT_EPOCHS && first <= second) {
        _mark_used(replay, (sphinx_span_t){ first, second });
    }
    else if (fact->kind == SPHINX_FACT_TAG && _insert(replay, first, second) == -ENOSPC) {
        replay->core->history_lost = true;
    }
}

void sphinx_replay_export(const sphinx_replay_t *replay)
{
    _remember(replay, SPHINX_FACT_FLOOR, replay->floor, replay->epoch_s);
    for (size_t i = 0; i < replay->spans; i++) {
        _remember(replay, SPHINX_FACT_EPOCHS, replay->used[i].first, replay->used[i].last);
    }
    for (const sphinx_tags_t *table = replay->tables; table < replay->tables + 2; table++) {
        for (size_t i = 0; table->count > 0 && i < replay->core->options.tags; i++) {
            if (table->tags[i]) {
                _remember(replay, SPHINX_FACT_TAG, table->epoch, table->tags[i]);
            }
        }
    }
}
