/* SPDX-License-Identifier: LGPL-2.1-only */

/* The engine of a gateway: its rounds. */

#include <string.h>

#include "gateway.h"

static bool _serves(const pki_directory_t *dir, const pki_node_t *self)
{
    return pki_is_rounds(dir) && self->roles == PKI_ROLE_GATEWAY;
}

static int _check(const pki_directory_t *dir, const pki_node_t *self)
{
    (void)self;
    return sphinx_round_fits(&dir->params) ? 0 : SPHINX_ERR_GEOMETRY;
}

static void *_create(sphinx_core_t *core)
{
    bool ok = true;
    sphinx_gateway_t *gateway = sphinx_allocate(core, sizeof(*gateway), &ok);

    if (ok) {
        gateway->core = core;
    }
    return gateway;
}

static void _follow(void *state, uint64_t now)
{
    (void)now;
    sphinx_gateway_enrol(state);
    sphinx_gateway_deal_turns(state);
}

static void _stop(void *state)
{
    sphinx_gateway_t *gateway = state;

    sphinx_gateway_dismiss(gateway);
    sphinx_gateway_close(gateway, false);
    memset(&gateway->round, 0, sizeof(gateway->round));
}

static uint64_t _at(const sphinx_gateway_round_t *round, unsigned thousandths)
{
    return sphinx_round_at(round->start, round->round_s, thousandths);
}

/* A clock that is set back by no more than the skew does not reopen the round before. */
static bool _has_left(const sphinx_gateway_round_t *round, uint64_t time)
{
    return time >= _at(round, AT_END) ||
           time + (uint64_t)round->round_s * SPHINX_SKEW < _at(round, 0);
}

void sphinx_gateway_advance(sphinx_gateway_t *gateway, uint64_t now)
{
    sphinx_core_t *core = gateway->core;
    sphinx_gateway_round_t *round = &gateway->round;
    uint64_t time = sphinx_time(core, now);

    gateway->looked = now;
    if (_has_left(round, time)) {
        bool changes = core->next && core->next->routes.start <= time / 1000;
        const pki_directory_t *dir = changes ? core->next : core->directory;
        const pki_params_t *params = &dir->params;
        uint32_t start = sphinx_round_of(time, params->round_s);
        bool in_step = round->round_s && start == round->start + round->round_s;

        if (round->round_s && !in_step) {
            sphinx_drop(core, SPHINX_DROP_time_step, NULL);
        }
        sphinx_gateway_close(gateway, in_step);
        *round = (sphinx_gateway_round_t){
            .start = start,
            .round_s = params->round_s,
            .first_mix = dir->routes.cascade[0],
            .submission_size =
                (uint16_t)SPHINX_SUBMISSION_SIZE(params->max_mixes, params->data_size),
            .reply_size = (uint16_t)(SPHINX_ROUND_REPLY_EXTRA + params->data_size),
        };
        sphinx_gateway_deal_turns(gateway);
    }
    if (gateway->batch.awaited && time >= _at(round, AT_MIXED)) {
        sphinx_gateway_conclude(gateway, (sphinx_fate_t){ .outcome = SPHINX_OUTCOME_NO_RESPONSE });
    }
}

static void _input(void *state, uint64_t now, const pki_endpoint_t *from, const uint8_t *datagram,
                   size_t length, sphinx_output_t *out)
{
    sphinx_gateway_advance(state, now);
    sphinx_gateway_serve(state, now, from, datagram, length, out);
}

static void _step(void *state, uint64_t now, sphinx_output_t *out)
{
    (void)out;
    sphinx_gateway_advance(state, now);
}

uint64_t sphinx_gateway_when(const sphinx_gateway_t *gateway, unsigned thousandths)
{
    uint64_t when = _at(&gateway->round, thousandths) - gateway->core->time_offset;

    return when > INT64_MAX ? 0 : when;
}

/* After a step back, the round's end may be weeks away. So it looks at the clock once a round. */
static uint64_t _deadline(const void *state)
{
    const sphinx_gateway_t *gateway = state;

    if (!gateway->core->self) {
        return SPHINX_NEVER;
    }
    return sphinx_earlier(sphinx_gateway_when(gateway, gateway->batch.awaited ? AT_MIXED : AT_END),
                          gateway->looked + 1000ULL * gateway->round.round_s);
}

static void _status(const void *state, uint64_t now, sphinx_status_t *status)
{
    const sphinx_gateway_t *gateway = state;

    (void)now;
    status->members = gateway->regulars;
    status->present = gateway->batch.count;
}

static void _start(void *state, uint64_t now)
{
    _follow(state, now);
    sphinx_gateway_advance(state, now);
}

const sphinx_engine_t sphinx_gateway_engine = {
    .serves = _serves,
    .check = _check,
    .create = _create,
    .start = _start,
    .follow = _follow,
    .stop = _stop,
    .input = _input,
    .step = _step,
    .deadline = _deadline,
    .status = _status,
};
