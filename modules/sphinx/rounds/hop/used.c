/* SPDX-License-Identifier: LGPL-2.1-only */

/* The rounds that a hop has used, as spans of time. A maximum would do, but for a clock that was
 * once ahead: it would lock the node out until that time came. */

#include <string.h>

#include "internal.h"

bool sphinx_used_has(const sphinx_used_t *used, sphinx_span_t round)
{
    for (size_t i = 0; i < used->count; i++) {
        if (used->spans[i].from < round.until && round.from < used->spans[i].until) {
            return true;
        }
    }
    return false;
}

static void _join_with_next(sphinx_used_t *used, size_t i)
{
    sphinx_span_t *span = &used->spans[i];

    if (span[1].until > span->until) {
        span->until = span[1].until;
    }
    memmove(span + 1, span + 2, (--used->count - i - 1) * sizeof(*span));
}

void sphinx_used_add(sphinx_used_t *used, sphinx_span_t span)
{
    size_t at = 0;

    if (used->count == SPHINX_CLOSED_SPANS_MAX) {
        _join_with_next(used, 0); /* the oldest gap counts as used from now on */
    }
    while (at < used->count && used->spans[at].from < span.from) {
        at++;
    }
    memmove(&used->spans[at + 1], &used->spans[at], (used->count++ - at) * sizeof(span));
    used->spans[at] = span;
    for (size_t i = used->count - 1; i-- > 0;) {
        while (i + 1 < used->count && used->spans[i].until >= used->spans[i + 1].from) {
            _join_with_next(used, i);
        }
    }
}

void sphinx_used_remember(const sphinx_core_t *core, sphinx_span_t span)
{
    sphinx_fact_t fact = { .kind = SPHINX_FACT_ROUNDS };

    sphinx_put(fact.value, span.from, 4);
    sphinx_put(fact.value + 4, span.until, 4);
    sphinx_remember(core, &fact);
}

void sphinx_used_import(sphinx_used_t *used, const sphinx_fact_t *fact)
{
    const sphinx_span_t span = { (uint32_t)sphinx_get(fact->value, 4),
                                 (uint32_t)sphinx_get(fact->value + 4, 4) };

    if (fact->kind == SPHINX_FACT_ROUNDS && span.from < span.until) {
        sphinx_used_add(used, span);
    }
}
