/* SPDX-License-Identifier: LGPL-2.1-only */

/* A client sends a message's parts, and then fetches those of its answer. It has no timer, as the
 * engine gives each part exactly one result.
 *
 * A sensor in rounds keeps a message's parts in its ring, so here it only fetches. */

#include <string.h>

#include "internal.h"

#define FOR_EACH_TRANSFER(t, node)                                               \
    for (sphinx_transfer_t *t = (sphinx_transfer_t *)(node)->parts.transfers; t; \
         t = (sphinx_transfer_t *)t->whole.next)

static bool _is_active(const sphinx_transfer_t *t)
{
    return t->whole.state == SPHINX_WHOLE_SENDING || t->whole.state == SPHINX_WHOLE_FETCHING;
}

static bool _has_more(const sphinx_node_t *node, const sphinx_transfer_t *t)
{
    return _is_active(t) && node->core.self && !t->spoilt &&
           t->next_part < (t->plain ? 1 : sphinx_part_count(&t->whole));
}

static sphinx_transfer_t *_find_free(sphinx_node_t *node)
{
    return (sphinx_transfer_t *)sphinx_whole_find_free(
        node, &node->parts.transfers, sizeof(sphinx_transfer_t), node->core.options.transfers);
}

static int _hand_over(sphinx_node_t *node, sphinx_transfer_t *t)
{
    uint8_t data[CONFIG_SPHINX_DATA_MAX];
    sphinx_request_t request = { .recipient = t->server,
                                 .data = t->whole.bytes,
                                 .length = t->whole.size,
                                 .is_part = !t->plain };
    sphinx_part_t part = sphinx_part_of(&t->whole, SPHINX_PART_DATA, t->next_part);

    if (t->whole.state == SPHINX_WHOLE_FETCHING) {
        part.type = SPHINX_PART_FETCH;
        part.length = 0;
    }
    if (!t->plain) {
        request.data = data;
        request.length = sphinx_part_write(&part, data);
    }
    int res = node->engine->send(node->state, sphinx_parts_now(node), &request,
                                 &t->flights[t->flying].id);
    sphinx_wipe(data, sizeof(data));
    if (res == 0) {
        node->core.stats.accepted += t->next_part > 0; /* the node has counted the first */
        t->flights[t->flying++].part = t->next_part++;
    }
    return res;
}

/* false, with the reason as the answer's status, if there is nothing to fetch */
static bool _begin_fetch(sphinx_node_t *node, sphinx_transfer_t *t)
{
    const sphinx_part_t head = sphinx_part_read(t->reply, t->reply_length);

    t->reply_length = 0;
    if (head.type != SPHINX_PART_HEAD || head.size > sphinx_parts_most(node)) {
        t->status = head.type == SPHINX_PART_HEAD ? SPHINX_ANSWER_TOO_LONG : SPHINX_ANSWER_LOST;
        return false;
    }
    sphinx_wipe(t->whole.bytes, t->whole.size);
    sphinx_whole_begin(node, &t->whole, SPHINX_WHOLE_FETCHING, &head.id, head.size);
    t->next_part = 1;
    t->rank = ++node->parts.ranks;
    t->plain = t->spoilt = false;
    if (!sphinx_part_put(&t->whole, &head, 0)) {
        t->status = SPHINX_ANSWER_LOST;
        return false;
    }
    t->whole.missing--;
    return true;
}

/* Moves a transfer on once the engine has none of its parts, and is to get no more. */
static void _settle(sphinx_node_t *node, sphinx_transfer_t *t)
{
    if (!_is_active(t) || t->flying > 0 || _has_more(node, t)) {
        return;
    }
    if (t->whole.state == SPHINX_WHOLE_SENDING &&
        sphinx_part_is_marked(node, t->reply, t->reply_length) && _begin_fetch(node, t) &&
        _has_more(node, t)) {
        return;
    }
    t->fetched = t->whole.state == SPHINX_WHOLE_FETCHING && t->whole.missing == 0 &&
                 t->status == SPHINX_ANSWER_COMPLETE;
    if (t->whole.state == SPHINX_WHOLE_FETCHING && !t->fetched) {
        t->status = SPHINX_ANSWER_LOST;
    }
    t->whole.state = SPHINX_WHOLE_FINISHED;
    node->parts.finished++;
}

static void _give_up(sphinx_node_t *node, sphinx_transfer_t *t)
{
    node->core.stats.discarded += t->next_part == 0; /* the engine has never heard of it */
    t->next_part = UINT16_MAX;
    _settle(node, t);
}

/* A cascade carries one part a period. More would only grow old in the engine, where one failed
 * period or one short message would end them. */
static bool _is_window_full(const sphinx_node_t *node)
{
    unsigned flying = 0;

    FOR_EACH_TRANSFER (t, node) {
        flying += t->flying;
    }
    return pki_is_cascade(node->core.directory) && flying >= SPHINX_PARTS_IN_CASCADE;
}

/* NULL if none may hand over a part now */
static sphinx_transfer_t *_first_in_line(const sphinx_node_t *node)
{
    sphinx_transfer_t *first = NULL;

    if (_is_window_full(node)) {
        return NULL;
    }
    FOR_EACH_TRANSFER (t, node) {
        if (_has_more(node, t) && t->flying < SPHINX_PARTS_WINDOW &&
            (!first || (int32_t)(t->rank - first->rank) < 0)) {
            first = t;
        }
    }
    return first;
}

bool sphinx_sender_has_waiting(const sphinx_node_t *node)
{
    return _first_in_line(node) != NULL;
}

void sphinx_sender_pump(sphinx_node_t *node)
{
    sphinx_transfer_t *next;

    FOR_EACH_TRANSFER (t, node) {
        _settle(node, t);
    }
    while ((next = _first_in_line(node))) {
        const pki_node_t *server = pki_by_id(node->core.directory, next->server);
        bool can =
            server && (server->roles & PKI_ROLE_SERVER) && sphinx_whole_fits(node, &next->whole);
        int res = can ? _hand_over(node, next) : SPHINX_ERR_NOT_SERVER;
        if (res == SPHINX_ERR_IN_FLIGHT) {
            return; /* a result will come */
        }
        if (res) {
            _give_up(node, next);
        }
    }
}

void sphinx_sender_stop(sphinx_node_t *node)
{
    FOR_EACH_TRANSFER (t, node) {
        if (_is_active(t)) {
            _give_up(node, t);
        }
    }
}

int sphinx_sender_accept(sphinx_node_t *node, const sphinx_request_t *request, bool plain,
                         sphinx_id_t *id)
{
    bool must_wait = sphinx_sender_has_waiting(node) || _is_window_full(node);
    sphinx_transfer_t *t = _find_free(node);

    if (!t) {
        return SPHINX_ERR_IN_FLIGHT;
    }
    int res = sphinx_random(&t->message, sizeof(t->message)) ? SPHINX_ERR_CRYPTO : 0;
    sphinx_whole_begin(node, &t->whole, SPHINX_WHOLE_SENDING, &t->message, request->length);
    if (request->length > 0) {
        memcpy(t->whole.bytes, request->data, request->length);
    }
    t->callback = request->callback;
    t->arg = request->arg;
    t->server = request->recipient;
    t->rank = ++node->parts.ranks;
    t->plain = plain;
    if (res == 0 && !must_wait) {
        res = _hand_over(node, t);
    }
    if (res && res != SPHINX_ERR_IN_FLIGHT) {
        sphinx_whole_free(&t->whole, sizeof(*t));
        return res;
    }
    *id = t->message;
    sphinx_sender_pump(node);
    return 0;
}

static void _keep_reply(sphinx_transfer_t *t, const sphinx_event_t *event)
{
    t->replied = true;
    t->status = (uint8_t)event->answer_status;
    t->reply_length = event->length;
    memcpy(t->reply, event->data, event->length);
}

static void _take_result(sphinx_node_t *node, sphinx_transfer_t *t, unsigned index,
                         const sphinx_event_t *event)
{
    sphinx_part_t part = { 0 };

    if (sphinx_part_is_marked(node, event->data, event->length)) {
        part = sphinx_part_read(event->data, event->length);
    }
    if (event->kind == SPHINX_EVENT_DISCARDED || part.type == SPHINX_PART_REFUSED) {
        t->spoilt = true;
    }
    else if (t->whole.state == SPHINX_WHOLE_FETCHING) {
        bool good = part.type == SPHINX_PART_PIECE && part.index == index &&
                    sphinx_part_put(&t->whole, &part, index);
        t->whole.missing -= good;
        t->spoilt |= !good;
    }
    /* a reply that the server has forgotten may have been "stored" just as well */
    else if (part.type != SPHINX_PART_STORED &&
             (t->plain || event->answer_status != SPHINX_ANSWER_LOST)) {
        _keep_reply(t, event);
    }
}

bool sphinx_sender_take_event(sphinx_node_t *node, sphinx_event_t *event)
{
    FOR_EACH_TRANSFER (t, node) {
        for (unsigned i = 0; i < t->flying; i++) {
            unsigned index = t->flights[i].part;
            if (!sphinx_equal(&t->flights[i].id, &event->id, sizeof(event->id))) {
                continue;
            }
            if (event->kind == SPHINX_EVENT_ACKNOWLEDGED || event->kind == SPHINX_EVENT_DISCARDED) {
                t->flights[i] = t->flights[--t->flying];
                _take_result(node, t, index, event);
                event->kind = SPHINX_EVENT_NONE;
            }
            else if (event->kind == SPHINX_EVENT_SENT && index > 0) {
                event->kind = SPHINX_EVENT_NONE;
            }
            event->id = t->message;
            return true;
        }
    }
    return false;
}

bool sphinx_sender_adopt(sphinx_node_t *node, const sphinx_event_t *event)
{
    sphinx_transfer_t *t = _find_free(node);

    if (t) {
        sphinx_whole_begin(node, &t->whole, SPHINX_WHOLE_SENDING, &event->id, 0);
        t->callback = event->callback;
        t->arg = event->arg;
        t->message = event->id;
        t->server = sphinx_part_read(event->data, event->length).index;
        t->next_part = 1;
        _keep_reply(t, event);
    }
    return t != NULL;
}

sphinx_whole_t *sphinx_sender_tell(sphinx_node_t *node, sphinx_event_t *event)
{
    sphinx_transfer_t *first = NULL;

    FOR_EACH_TRANSFER (t, node) {
        if (t->whole.state == SPHINX_WHOLE_FINISHED) {
            first = t;
            break;
        }
    }
    if (!first) {
        return NULL;
    }
    node->parts.finished--;
    event->kind = first->replied ? SPHINX_EVENT_ACKNOWLEDGED : SPHINX_EVENT_DISCARDED;
    event->id = first->message;
    event->callback = first->callback;
    event->arg = first->arg;
    event->answer_status = (sphinx_answer_status_t)first->status;
    if (first->fetched) {
        return &first->whole;
    }
    event->length = first->reply_length;
    memcpy(event->data, first->reply, first->reply_length);
    sphinx_whole_free(&first->whole, sizeof(*first));
    return NULL;
}
