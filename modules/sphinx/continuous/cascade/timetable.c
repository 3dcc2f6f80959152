/* SPDX-License-Identifier: LGPL-2.1-only */

/* Who sends when. All of it follows from the directory and the time. */

#include "internal.h"

uint64_t sphinx_phase_start(const pki_params_t *params, uint32_t period, unsigned phase)
{
    const uint64_t period_ms = 1000 * (uint64_t)params->epoch_s;

    if (phase > sphinx_last_phase(params)) {
        return (period + 1ULL) * period_ms;
    }
    return period * period_ms + phase * params->phase_ms +
           (phase > params->max_mixes ? params->answer_ms : 0);
}

unsigned sphinx_phase_of(const pki_params_t *params, uint64_t time)
{
    const uint64_t into_period = time % (1000 * (uint64_t)params->epoch_s);
    unsigned phase = sphinx_last_phase(params);

    while (into_period < sphinx_phase_start(params, 0, phase)) {
        phase--;
    }
    return phase;
}

uint64_t sphinx_phase_due(const sphinx_continuous_t *engine, unsigned phase)
{
    const uint64_t start = sphinx_phase_start(sphinx_params(engine), engine->cascade.period, phase);
    const uint64_t due = start - engine->core->time_offset;

    return due > INT64_MAX ? 0 : due; /* the host's clock may have begun after that time */
}

/* Senders that began together would collide, so they begin in the directory's order. A server that
 * has much of the period's load begins sooner. */
uint64_t sphinx_phase_offset(const sphinx_continuous_t *engine, unsigned role, uint32_t lead_ms,
                             size_t packets)
{
    const pki_directory_t *dir = engine->core->directory;
    const size_t clients = pki_count(dir, PKI_ROLE_CLIENT);
    const uint64_t rest_ms = dir->params.phase_ms - lead_ms;
    /* the last to begin still has time for many tries */
    const uint64_t tail_ms = sphinx_earlier(rest_ms, SPHINX_PATIENT_TRIES * dir->params.link_ms);
    uint64_t spread_ms = sphinx_earlier(rest_ms * SPHINX_SPREAD_PERCENT / 100, rest_ms - tail_ms);
    unsigned rank = 0;

    spread_ms = packets < clients ? spread_ms * (clients - packets) / clients : 0;
    for (const pki_node_t *node = dir->nodes; node != engine->core->self; node++) {
        rank += (node->roles & role) != 0;
    }
    return sphinx_phase_due(engine, engine->cascade.phase) + lead_ms +
           rank * spread_ms / pki_count(dir, role);
}

/* A cascade that rotated would be all dishonest some day, so it is always the first n mixes. */
const pki_node_t *sphinx_mix_at(const pki_directory_t *dir, unsigned place)
{
    const pki_node_t *node = dir->nodes;

    while (!(node->roles & PKI_ROLE_MIX) || place-- > 0) {
        node++;
    }
    return node;
}

unsigned sphinx_own_place(const sphinx_continuous_t *engine)
{
    const sphinx_core_t *core = engine->core;

    if (!SPHINX_PLAYS(core, PKI_ROLE_MIX)) {
        return SPHINX_NO_PLACE;
    }
    for (unsigned place = 0; place < core->directory->params.max_mixes; place++) {
        if (sphinx_mix_at(core->directory, place) == core->self) {
            return place;
        }
    }
    return SPHINX_NO_PLACE;
}

bool sphinx_sends_in(const pki_directory_t *dir, const pki_node_t *node, unsigned phase)
{
    const unsigned mixes = dir->params.max_mixes;
    const unsigned last = sphinx_last_phase(&dir->params);

    if (phase == 0 || phase > last) {
        return node->roles & PKI_ROLE_CLIENT;
    }
    if (phase == mixes + 1) {
        return node->roles & PKI_ROLE_SERVER;
    }
    return node == sphinx_mix_at(dir, phase <= mixes ? phase - 1 : last - phase);
}
