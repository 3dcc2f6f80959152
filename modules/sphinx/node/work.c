/* SPDX-License-Identifier: LGPL-2.1-only */

/* Datagrams, steps and messages, on their way between the host and the engine. */

#include "internal.h"
#include "parts/parts.h"

size_t sphinx_node_message_size(const sphinx_node_t *node)
{
    return node->core.directory ? sphinx_parts_limit(node) : 0;
}

static int _check_send(const sphinx_node_t *node, unsigned recipient, size_t length)
{
    const sphinx_core_t *core = &node->core;

    if (!core->self) {
        return SPHINX_ERR_STOPPED;
    }
    if (!(IS_USED(MODULE_SPHINX_CLIENT) || IS_USED(MODULE_SPHINX_SENSOR)) ||
        !(core->self->roles & PKI_ROLE_CLIENT)) {
        return SPHINX_ERR_NOT_CLIENT;
    }
    const pki_node_t *server = pki_by_id(core->directory, recipient);
    if (!server) {
        return SPHINX_ERR_DESTINATION;
    }
    if (!(server->roles & PKI_ROLE_SERVER)) {
        return SPHINX_ERR_NOT_SERVER;
    }
    return length > sphinx_parts_limit(node) ? SPHINX_ERR_TOO_LONG : 0;
}

static void _dispatch(sphinx_node_t *node, sphinx_output_t *out);

/* The results of messages that give way are told from here. Their callbacks cannot send, as that
 * would take the room, and make further messages give way without end. */
static void _make_room(sphinx_node_t *node, const sphinx_request_t *request)
{
    sphinx_output_t out = { 0 };

    node->making_room = true;
    while (node->core.self && node->engine->make_room(node->state, request, &out)) {
        _dispatch(node, &out);
        out = (sphinx_output_t){ 0 };
    }
    node->making_room = false;
}

int sphinx_node_send(sphinx_node_t *node, unsigned recipient, const uint8_t *data, size_t length,
                     sphinx_result_cb_t callback, void *arg, sphinx_id_t *id)
{
    const sphinx_request_t request = { (uint16_t)recipient, data, length, callback, arg, false };
    sphinx_id_t unwanted;
    int res = _check_send(node, recipient, length);

    if (res == 0 && node->making_room) {
        res = SPHINX_ERR_IN_FLIGHT;
    }
    if (IS_USED(MODULE_SPHINX_SENSOR) && res == 0 && node->engine->make_room) {
        _make_room(node, &request);
        res = _check_send(node, recipient, length);
    }
    if (res == 0) {
        res = sphinx_parts_send(node, &request, id ? id : &unwanted);
    }
    node->core.stats.refused += res != 0;
    node->core.stats.accepted += res == 0;
    return res;
}

void sphinx_node_receive(sphinx_node_t *node, sphinx_receive_cb_t callback, void *arg)
{
    node->receiver = callback;
    node->receiver_arg = arg;
}

void sphinx_node_on_notice(sphinx_node_t *node, sphinx_notice_cb_t callback, void *arg)
{
    node->listener = callback;
    node->listener_arg = arg;
}

void sphinx_node_on_round(sphinx_node_t *node, sphinx_round_cb_t callback, void *arg)
{
    node->ticker = callback;
    node->ticker_arg = arg;
}

void sphinx_node_set_battery_low(sphinx_node_t *node, bool low)
{
    node->core.battery_low = low;
}

static int _reply(sphinx_node_t *node, const sphinx_id_t *id, sphinx_answer_status_t status,
                  const uint8_t *data, size_t length)
{
    const sphinx_core_t *core = &node->core;

    if (!core->self) {
        return SPHINX_ERR_STOPPED;
    }
    if (length > sphinx_parts_limit(node)) {
        return SPHINX_ERR_TOO_LONG;
    }
    return SPHINX_PLAYS(core, PKI_ROLE_SERVER) ? sphinx_parts_reply(node, id, status, data, length)
                                               : SPHINX_ERR_NO_REQUEST;
}

int sphinx_node_reply(sphinx_node_t *node, const sphinx_id_t *id, const uint8_t *data,
                      size_t length)
{
    return _reply(node, id, SPHINX_ANSWER_COMPLETE, data, length);
}

int sphinx_node_reply_failed(sphinx_node_t *node, const sphinx_id_t *id)
{
    return _reply(node, id, SPHINX_ANSWER_FAILED, NULL, 0);
}

void sphinx_node_switch_radio(sphinx_node_t *node)
{
    const sphinx_core_t *core = &node->core;

    if (!core->self || !node->engine->listens || !core->host->radio) {
        return;
    }
    bool on = node->engine->listens(node->state);
    if (on == node->radio_off) {
        node->radio_off = !on;
        core->host->radio(core->arg, on);
    }
}

static void _tell(sphinx_node_t *node, sphinx_event_t *event)
{
    const sphinx_host_t *host = node->core.host;
    size_t length;
    const uint8_t *data = sphinx_event_data(event, &length);

    if (event->kind != SPHINX_EVENT_NONE && host->observe) {
        host->observe(node->core.arg, event);
    }
    if (event->callback) {
        const sphinx_result_t result = {
            .id = event->id,
            .acknowledged = event->kind == SPHINX_EVENT_ACKNOWLEDGED,
            .answer = data,
            .answer_length = length,
            .answer_status = event->answer_status,
        };
        event->callback(&result, event->arg);
    }
    if (IS_USED(MODULE_SPHINX_SERVER) && event->kind == SPHINX_EVENT_RECEIVED &&
        !(node->receiver && node->receiver(&event->id, data, length, node->receiver_arg))) {
        sphinx_node_reply(node, &event->id, NULL, 0);
    }
    if (event->kind == SPHINX_EVENT_NOTICE && node->listener) {
        const pki_routes_t *routes = &node->core.directory->routes;
        node->listener(routes->notice, routes->notice_length, node->listener_arg);
    }
    if (event->kind == SPHINX_EVENT_TICK && node->ticker) {
        node->ticker(event->round, node->ticker_arg);
    }
    sphinx_parts_told(node, event);
    sphinx_wipe(event, sizeof(*event));
}

static void _dispatch(sphinx_node_t *node, sphinx_output_t *out)
{
    sphinx_node_switch_radio(node);
    if (out->datagram &&
        !node->core.host->transmit(node->core.arg, &out->to, out->datagram, out->length)) {
        sphinx_drop(&node->core, SPHINX_DROP_send_failed, NULL);
    }
    if (out->event.kind != SPHINX_EVENT_NONE) {
        sphinx_parts_filter(node, &out->event);
        _tell(node, &out->event);
    }
}

void sphinx_node_input(sphinx_node_t *node, const pki_endpoint_t *from, const uint8_t *datagram,
                       size_t length)
{
    sphinx_output_t out = { 0 };

    if (node->core.self) {
        node->engine->input(node->state, sphinx_node_now(node), from, datagram, length, &out);
    }
    else {
        sphinx_drop(&node->core, SPHINX_DROP_stopped, &out);
    }
    _dispatch(node, &out);
}

uint64_t sphinx_work_deadline(const sphinx_node_t *node)
{
    return node->engine
               ? sphinx_earlier(node->engine->deadline(node->state), sphinx_parts_deadline(node))
               : SPHINX_NEVER;
}

uint64_t sphinx_work_step(sphinx_node_t *node)
{
    uint64_t now = sphinx_node_now(node);
    uint64_t due = sphinx_work_deadline(node);

    if (due > now) {
        return due;
    }
    sphinx_output_t out = { 0 };
    if (sphinx_parts_deadline(node) <= now) {
        sphinx_parts_step(node, now, &out.event);
        _tell(node, &out.event);
    }
    else {
        node->engine->step(node->state, now, &out);
        node->making_room = out.gave_way; /* for the reason of _make_room() */
        _dispatch(node, &out);
        node->making_room = false;
    }
    return sphinx_work_deadline(node);
}
