/* SPDX-License-Identifier: LGPL-2.1-only */

/* The order of a node's work with free routes. */

#include "internal.h"

static int _check(const pki_directory_t *dir, const pki_node_t *self)
{
    return (self->roles & PKI_ROLE_CLIENT) && !pki_has_paths(dir, self) ? SPHINX_ERR_FEW_MIXES : 0;
}

static void _start(sphinx_continuous_t *engine)
{
    engine->free.cover_due = 0;
}

static bool _input(sphinx_continuous_t *engine, uint64_t now, const pki_endpoint_t *from,
                   const uint8_t *datagram, size_t length, sphinx_output_t *out)
{
    (void)now;
    if (length != engine->format.size) {
        return false;
    }
    sphinx_relay_packet(engine, from, datagram, out);
    return true;
}

/* No node follows itself on a path. */
static bool _permits(const sphinx_continuous_t *engine, const pki_node_t *next, bool deliver)
{
    (void)deliver;
    return next != engine->core->self;
}

static bool _process_step(sphinx_continuous_t *engine, uint64_t now, sphinx_output_t *out)
{
    sphinx_cell_t *cell = sphinx_pool_next_received(engine, out);

    if (!cell) {
        return false;
    }
    sphinx_reply_keys_entry_t *keys =
        SPHINX_PLAYS(engine->core, PKI_ROLE_CLIENT) ? sphinx_reply_keys_find(engine, cell) : NULL;
    if (keys) {
        sphinx_client_take_reply(engine, now, cell, keys, out);
    }
    else if (SPHINX_PLAYS(engine->core, PKI_ROLE_MIX | PKI_ROLE_SERVER)) {
        sphinx_hop_process(engine, now, cell, _permits, out);
    }
    else {
        sphinx_pool_drop(engine, cell, SPHINX_DROP_stray_reply, out);
    }
    return true;
}

static void _step(sphinx_continuous_t *engine, uint64_t now, sphinx_output_t *out)
{
    sphinx_delays_start(engine, now);

    /* creation comes last, so a node that is building a packet keeps forwarding */
    bool busy = sphinx_relay_step(engine, now, out) ||
                (SPHINX_PLAYS(engine->core, PKI_ROLE_SERVER) && sphinx_server_step(engine, now)) ||
                sphinx_clock_step(engine, now, out) || sphinx_refresh_step(engine, now, out) ||
                _process_step(engine, now, out);
    if (!busy && SPHINX_PLAYS(engine->core, PKI_ROLE_CLIENT)) {
        sphinx_create_step(engine, now, out);
    }
}

static uint64_t _deadline(const sphinx_continuous_t *engine)
{
    if (sphinx_pool_first(engine, SPHINX_CELL_PROCESSED)) {
        return 0;
    }
    if (!SPHINX_PLAYS(engine->core, PKI_ROLE_CLIENT)) {
        return sphinx_relay_deadline(engine);
    }
    return sphinx_earlier(sphinx_relay_deadline(engine), sphinx_create_deadline(engine));
}

const sphinx_routing_t sphinx_free_routing = {
    .check = _check,
    .start = _start,
    .follow = IS_USED(MODULE_SPHINX_CLIENT) ? sphinx_create_follow : NULL,
    .input = _input,
    .receipted = sphinx_relay_receipted,
    .step = _step,
    .deadline = _deadline,
    .accept = IS_USED(MODULE_SPHINX_CLIENT) ? sphinx_create_accept : NULL,
};
