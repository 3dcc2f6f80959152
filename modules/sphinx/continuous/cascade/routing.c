/* SPDX-License-Identifier: LGPL-2.1-only */

/* A node's way through the phases of a cascade, and the order of its work. */

#include "internal.h"

static int _check(const pki_directory_t *dir, const pki_node_t *self)
{
    (void)self;
    return pki_count(dir, PKI_ROLE_MIX) < dir->params.max_mixes || !pki_first(dir, PKI_ROLE_SERVER)
               ? SPHINX_ERR_FEW_MIXES
               : 0;
}

static void _start(sphinx_continuous_t *engine)
{
    engine->cascade = (sphinx_lockstep_t){ 0 };
}

static void _abort_build(sphinx_continuous_t *engine)
{
    if (IS_USED(MODULE_SPHINX_CLIENT)) {
        sphinx_build_abort(engine);
    }
}

/* Joins the timetable in the middle of a period, in which it then passes nothing on. */
static void _join(sphinx_continuous_t *engine, uint64_t time)
{
    sphinx_lockstep_t *cascade = &engine->cascade;

    _abort_build(engine);
    for (sphinx_cell_state_t state = SPHINX_CELL_RECEIVED; state <= SPHINX_CELL_SENT; state++) {
        sphinx_pool_drop_all(engine, state, SPHINX_DROP_stopped);
    }
    cascade->leaving = NULL;
    cascade->begun = true;
    cascade->period = sphinx_epoch_of(engine->core, time);
    cascade->period_s = sphinx_params(engine)->epoch_s;
    cascade->phase = (uint8_t)sphinx_phase_of(sphinx_params(engine), time);
    cascade->gate = (sphinx_gate_t){ 0 };
    cascade->through = false;
    cascade->heard = true;
    cascade->sender.period = cascade->period;
    cascade->sender.duty = SPHINX_DUTY_NONE;
    cascade->sender.expects_reply = false;
}

static void _seat_clients(sphinx_continuous_t *engine)
{
    if (IS_USED(MODULE_SPHINX_MIX) && sphinx_own_place(engine) == 0) {
        sphinx_groups_seat(engine);
    }
    else {
        engine->cascade.seated = 0;
        sphinx_pool_drop_all(engine, SPHINX_CELL_KEPT, SPHINX_DROP_stopped);
    }
}

/* Begins anew after a step of its clock, as it has stamped its messages by another time than its
 * group has. A node that was only held up catches up with each phase and each tick, as long as any
 * of its messages could still be alive. */
static void _follow_time(sphinx_continuous_t *engine, uint64_t now)
{
    const pki_params_t *params = sphinx_params(engine);
    sphinx_lockstep_t *cascade = &engine->cascade;
    const uint64_t time = sphinx_lockstep_time(engine, now);
    const uint64_t skew_ms = 1000 * (uint64_t)params->skew_s;
    const bool stepped = engine->core->time_offset - cascade->time_offset + skew_ms > 2 * skew_ms;

    cascade->time_offset = engine->core->time_offset;
    if (cascade->begun && !stepped &&
        time < sphinx_phase_start(params, cascade->period + params->tries + 1, 0)) {
        return;
    }
    _seat_clients(engine);
    _join(engine, time);
    sphinx_pool_drop_all(engine, SPHINX_CELL_KEPT, SPHINX_DROP_stopped);
    if (SPHINX_PLAYS(engine->core, PKI_ROLE_CLIENT)) {
        sphinx_sender_start(engine, time);
    }
}

/* Whether a client that changes to new routes now has had the ticks of one that changes at their
 * start, has refused nothing for their lack, and will have the same ticks. */
static bool _changes_on_time(const sphinx_continuous_t *engine, uint64_t time)
{
    const sphinx_lockstep_t *cascade = &engine->cascade;
    const uint64_t start_s = engine->core->directory->routes.start;

    return time <= 1000 * (start_s + sphinx_params(engine)->skew_s) &&
           cascade->sender.duty == SPHINX_DUTY_NONE && !cascade->sender.has_expired &&
           cascade->period == (start_s - 1) / cascade->period_s &&
           sphinx_epoch_of(engine->core, time) == sphinx_epoch_of(engine->core, 1000 * start_s);
}

static void _follow(sphinx_continuous_t *engine, uint64_t now, bool rerouted)
{
    sphinx_lockstep_t *cascade = &engine->cascade;
    const uint64_t time = sphinx_lockstep_time(engine, now);
    const bool counts_anew = cascade->period_s != sphinx_params(engine)->epoch_s;

    _seat_clients(engine);
    if (!cascade->begun || !(rerouted || counts_anew)) {
        return;
    }
    const bool on_time = _changes_on_time(engine, time);

    /* Replies and pause notes that the first mix keeps outlive the change, and so must the pauses
     * of those who have had theirs. With another period, its packets are gone already. */
    sphinx_outlet_close(engine);
    if (counts_anew) {
        cascade->named = cascade->sender.pauses = (sphinx_pauses_t){ 0 };
    }
    _join(engine, time);
    if (SPHINX_PLAYS(engine->core, PKI_ROLE_CLIENT) && !on_time) {
        sphinx_sender_start(engine, time);
    }
}

static void _next_period(sphinx_continuous_t *engine, uint64_t now)
{
    sphinx_lockstep_t *cascade = &engine->cascade;
    sphinx_core_t *core = engine->core;

    if (sphinx_own_place(engine) != SPHINX_NO_PLACE ||
        (core->self->roles & (PKI_ROLE_CLIENT | PKI_ROLE_SERVER))) {
        if (cascade->through) {
            core->stats.rounds++;
            cascade->last_passed = cascade->period * cascade->period_s;
        }
        else {
            core->stats.rounds_missed++;
        }
        /* A node that is out of step hears nothing, so it makes sure of the time. */
        if (!cascade->heard) {
            sphinx_clock_check(engine, now, 1000 * cascade->period_s);
        }
    }
    cascade->period++;
    cascade->phase = 0;
    if (SPHINX_PLAYS(core, PKI_ROLE_CLIENT)) {
        sphinx_sender_open_period(engine);
    }
    cascade->gate = (sphinx_gate_t){ 0 };
    cascade->through = cascade->heard = false;
}

static bool _phase_step(sphinx_continuous_t *engine, uint64_t now)
{
    sphinx_lockstep_t *cascade = &engine->cascade;

    if (now < sphinx_phase_due(engine, cascade->phase + 1U)) {
        return false;
    }
    _abort_build(engine);
    sphinx_outlet_close(engine);
    if (cascade->phase == sphinx_last_phase(sphinx_params(engine))) {
        _next_period(engine, now);
    }
    else {
        cascade->phase++;
        sphinx_gate_open(engine);
    }
    return true;
}

static void _step(sphinx_continuous_t *engine, uint64_t now, sphinx_output_t *out)
{
    const bool is_client = SPHINX_PLAYS(engine->core, PKI_ROLE_CLIENT);

    if (engine->core->has_time) {
        _follow_time(engine, now);
    }
    /* All that a phase has brought is processed before it ends. Building comes last, so that a
     * client keeps forwarding meanwhile. */
    bool busy = sphinx_clock_step(engine, now, out);
    if (!busy && engine->cascade.begun) {
        busy = (is_client && sphinx_sender_duty_step(engine, out)) ||
               sphinx_intake_step(engine, now, out) ||
               (SPHINX_PLAYS(engine->core, PKI_ROLE_SERVER) && sphinx_server_step(engine, now)) ||
               _phase_step(engine, now) || sphinx_outlet_step(engine, now, out) ||
               (is_client && sphinx_upload_step(engine, now, out));
    }
    if (!busy) {
        sphinx_refresh_step(engine, now, out);
    }
}

static uint64_t _deadline(const sphinx_continuous_t *engine)
{
    const sphinx_lockstep_t *cascade = &engine->cascade;

    if (!engine->core->has_time) {
        return SPHINX_NEVER;
    }
    if (!cascade->begun || cascade->time_offset != engine->core->time_offset ||
        cascade->sender.duty != SPHINX_DUTY_NONE || cascade->sender.has_news || cascade->leaving ||
        engine->building) {
        return 0;
    }
    return sphinx_earlier(sphinx_phase_due(engine, cascade->phase + 1U),
                          sphinx_link_deadline(engine));
}

static int _accept(sphinx_continuous_t *engine, uint64_t now, const sphinx_request_t *request,
                   sphinx_id_t *id)
{
    _follow_time(engine, now);
    return sphinx_sender_take_message(engine, now, request, id);
}

static void _status(const sphinx_continuous_t *engine, sphinx_status_t *status)
{
    const sphinx_lockstep_t *cascade = &engine->cascade;
    const sphinx_pauses_t *pauses =
        sphinx_own_place(engine) == SPHINX_NO_PLACE ? &cascade->sender.pauses : &cascade->named;

    status->last_passed = cascade->last_passed;
    status->held_back = cascade->sender.held_back;
    if (SPHINX_PLAYS(engine->core, PKI_ROLE_CLIENT) && !status->obstacle && !cascade->last_passed) {
        status->obstacle = engine->core->has_time ? SPHINX_ERR_STARTING : 0;
    }
    status->periods.seats = engine->seats;
    status->periods.seat_count = cascade->seated;
    for (unsigned i = 0; i < SPHINX_PAUSE_PERIODS; i++) {
        if (cascade->period - pauses->periods[i] <= SPHINX_PAUSE_PERIODS) {
            status->periods.paused[i] = pauses->servers[i];
        }
    }
}

const sphinx_routing_t sphinx_cascade_routing = {
    .check = _check,
    .start = _start,
    .follow = _follow,
    .input = sphinx_intake_input,
    .receipted = sphinx_outlet_receipted,
    .step = _step,
    .deadline = _deadline,
    .accept = IS_USED(MODULE_SPHINX_CLIENT) ? _accept : NULL,
    .status = _status,
};
