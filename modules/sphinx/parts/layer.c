/* SPDX-License-Identifier: LGPL-2.1-only */

/* What passes straight between a node and its engine, and what goes in parts. */

#include "internal.h"

#define SENDS                        \
    (IS_USED(MODULE_SPHINX_PARTS) && \
     (IS_USED(MODULE_SPHINX_CLIENT) || IS_USED(MODULE_SPHINX_SENSOR)))
#define RECEIVES (IS_USED(MODULE_SPHINX_PARTS) && IS_USED(MODULE_SPHINX_SERVER))

/* Whether the engine takes a long message whole */
static bool _engine_cuts(const sphinx_node_t *node)
{
    return IS_USED(MODULE_SPHINX_SENSOR) && node->core.self && node->engine->message_size;
}

size_t sphinx_parts_limit(const sphinx_node_t *node)
{
    size_t one = node->core.directory->params.data_size;

    if (_engine_cuts(node)) {
        return node->engine->message_size(node->state);
    }
    return IS_USED(MODULE_SPHINX_PARTS) && sphinx_parts_most(node) > one ? sphinx_parts_most(node)
                                                                         : one;
}

static bool _is_plain(const sphinx_node_t *node, const uint8_t *data, size_t length)
{
    return length <= node->core.directory->params.data_size &&
           !sphinx_part_is_marked(node, data, length);
}

int sphinx_parts_send(sphinx_node_t *node, const sphinx_request_t *request, sphinx_id_t *id)
{
    if (SPHINX_SENSOR_ALONE || _engine_cuts(node)) {
        return node->engine->send(node->state, sphinx_parts_now(node), request, id);
    }
    bool plain = _is_plain(node, request->data, request->length);
    bool can_hold = SENDS && request->length <= sphinx_parts_most(node);
    int res = plain ? SPHINX_ERR_IN_FLIGHT : SPHINX_ERR_TOO_LONG;

    if (plain && !(SENDS && sphinx_sender_has_waiting(node))) {
        res = node->engine->send(node->state, sphinx_parts_now(node), request, id);
        /* only parts can make the engine busier than the application has */
        can_hold = can_hold && res == SPHINX_ERR_IN_FLIGHT && node->parts.transfers;
    }
    return can_hold ? sphinx_sender_accept(node, request, plain, id) : res;
}

int sphinx_parts_reply(sphinx_node_t *node, const sphinx_id_t *id, sphinx_answer_status_t status,
                       const uint8_t *data, size_t length)
{
    if (_is_plain(node, data, length)) {
        return node->engine->reply(node->state, id, status, data, length);
    }
    return RECEIVES && length <= sphinx_parts_most(node)
               ? sphinx_recipient_answer(node, id, data, length)
               : SPHINX_ERR_TOO_LONG;
}

static void _lend(sphinx_event_t *event, sphinx_whole_t *whole)
{
    if (whole) {
        whole->state = SPHINX_WHOLE_LENT;
        event->whole = whole->bytes;
        event->whole_length = whole->size;
    }
}

static void _filter_message(sphinx_node_t *node, sphinx_event_t *event)
{
    if (RECEIVES) {
        _lend(event, sphinx_recipient_take(node, event));
    }
    else {
        sphinx_recipient_refuse(node, &event->id);
    }
    if (!event->whole) {
        event->kind = event->trace.next ? SPHINX_EVENT_FORWARDED : SPHINX_EVENT_NONE;
    }
}

static void _filter_answer(sphinx_node_t *node, sphinx_event_t *event)
{
    const pki_params_t *params = &node->core.directory->params;
    const sphinx_part_t head = sphinx_part_read(event->data, event->length);
    /* A fetch shows that a reply has arrived. In rounds, a server may not ask for that unless the
     * network has long messages. */
    bool may_fetch = !params->round_s || pki_message_size(params) > params->data_size;
    bool fits =
        SENDS && head.size <= sphinx_parts_most(node) && (may_fetch || head.size <= head.length);

    if (fits && sphinx_sender_adopt(node, event)) {
        event->kind = SPHINX_EVENT_NONE;
        event->callback = NULL;
    }
    event->answer_status = fits ? SPHINX_ANSWER_LOST : SPHINX_ANSWER_TOO_LONG;
    event->length = 0;
}

void sphinx_parts_filter(sphinx_node_t *node, sphinx_event_t *event)
{
    sphinx_event_kind_t kind = event->kind;
    bool is_result = kind == SPHINX_EVENT_ACKNOWLEDGED || kind == SPHINX_EVENT_DISCARDED;
    bool is_own = is_result || kind == SPHINX_EVENT_SENT || kind == SPHINX_EVENT_RETRANSMITTED;

    if (IS_USED(MODULE_SPHINX_SERVER) && kind == SPHINX_EVENT_RECEIVED &&
        sphinx_part_is_marked(node, event->data, event->length)) {
        _filter_message(node, event);
    }
    if (is_own && !(SENDS && sphinx_sender_take_event(node, event)) &&
        kind == SPHINX_EVENT_ACKNOWLEDGED &&
        sphinx_part_is_marked(node, event->data, event->length)) {
        _filter_answer(node, event);
    }
    if (SENDS && is_result) {
        sphinx_sender_pump(node);
    }
}

uint64_t sphinx_parts_deadline(const sphinx_node_t *node)
{
    if (SENDS && node->parts.finished > 0) {
        return 0;
    }
    return RECEIVES && node->parts.sweep_at ? node->parts.sweep_at : SPHINX_NEVER;
}

void sphinx_parts_step(sphinx_node_t *node, uint64_t now, sphinx_event_t *event)
{
    if (SENDS && node->parts.finished > 0) {
        _lend(event, sphinx_sender_tell(node, event));
    }
    else if (RECEIVES) {
        sphinx_recipient_sweep(node, now);
    }
}

static void _take_back(sphinx_whole_t *table, size_t entry_size, const uint8_t *bytes)
{
    for (; table; table = table->next) {
        if (table->bytes == bytes && table->state == SPHINX_WHOLE_LENT) {
            sphinx_whole_free(table, entry_size);
        }
    }
}

void sphinx_parts_told(sphinx_node_t *node, const sphinx_event_t *event)
{
    if (IS_USED(MODULE_SPHINX_PARTS) && event->whole) {
        _take_back(node->parts.transfers, sizeof(sphinx_transfer_t), event->whole);
        _take_back(node->parts.assemblies, sizeof(sphinx_assembly_t), event->whole);
    }
}

bool sphinx_node_restore_part(sphinx_node_t *node, const uint8_t *part, size_t length)
{
    return RECEIVES && sphinx_recipient_restore(node, part, length);
}

void sphinx_parts_stop(sphinx_node_t *node)
{
    if (RECEIVES) {
        sphinx_recipient_sweep(node, SPHINX_NEVER);
    }
    if (SENDS) {
        sphinx_sender_stop(node);
    }
}
