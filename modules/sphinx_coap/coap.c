/* SPDX-License-Identifier: LGPL-2.1-only */

/* On the network, two bytes stand in the place of the header and the token: 0xc1 and the code. */

#include "sphinx/coap.h"

#include <string.h>

#include "mutex.h"
#include "thread.h"

#define VERSION 0xc1
#define PREFIX  2
#define HEADER  4

typedef struct {
    const char *server;
    const thread_t *caller;
    uint8_t *buffer;
    size_t size;
    size_t start; /* of the request */
    size_t end;
    ssize_t result;
    mutex_t done;
} exchange_t;

static ssize_t _take_response(const exchange_t *exchange, const sphinx_result_t *result)
{
    const uint8_t *answer = result->answer;
    size_t length = result->answer_length;

    if (!result->acknowledged || result->answer_status != SPHINX_ANSWER_COMPLETE) {
        return result->answer_status == SPHINX_ANSWER_TOO_LONG ? -EOVERFLOW : -ETIMEDOUT;
    }
    if (length < PREFIX || answer[0] != VERSION || answer[1] >> 5 < COAP_CLASS_SUCCESS) {
        return -EBADMSG;
    }
    if (HEADER + length - PREFIX > exchange->size) {
        return -EOVERFLOW;
    }
    ssize_t res =
        coap_build_udp_hdr(exchange->buffer, HEADER, COAP_TYPE_NON, NULL, 0, answer[1], 0);
    memcpy(exchange->buffer + HEADER, answer + PREFIX, length - PREFIX);
    return res < 0 ? res : (ssize_t)(HEADER + length - PREFIX);
}

static void _on_result(const sphinx_result_t *result, void *arg)
{
    exchange_t *exchange = arg;

    exchange->result = _take_response(exchange, result);
    mutex_unlock(&exchange->done);
}

static int _send(void *arg)
{
    exchange_t *exchange = arg;

    if (thread_get_active() == exchange->caller) {
        return -EDEADLK;
    }
    return sphinx_send(exchange->server, exchange->buffer + exchange->start,
                       exchange->end - exchange->start, _on_result, exchange);
}

ssize_t sphinx_coap_request(const char *server, coap_pkt_t *pkt, size_t size)
{
    unsigned code = coap_get_code_raw(pkt);
    exchange_t exchange = {
        .server = server,
        .caller = thread_get_active(),
        .buffer = pkt->buf,
        .size = size,
        .start = coap_get_total_hdr_len(pkt) - PREFIX,
        .end = coap_get_total_len(pkt),
        .done = MUTEX_INIT_LOCKED,
    };

    if (code == 0 || coap_get_code_class(pkt) != COAP_CLASS_REQ || pkt->snips ||
        exchange.end > size) {
        return -EINVAL;
    }
    exchange.buffer[exchange.start] = VERSION;
    exchange.buffer[exchange.start + 1] = (uint8_t)code;
    int res = sphinx_run(_send, &exchange);
    if (res) {
        return res;
    }
    mutex_lock(&exchange.done);
    if (exchange.result >= 0 && coap_parse_udp(pkt, exchange.buffer, exchange.result) < 0) {
        return -EBADMSG;
    }
    return exchange.result;
}

ssize_t sphinx_coap_get(const char *server, const char *path, void *buffer, size_t size)
{
    coap_builder_t builder;
    coap_block1_t block;
    coap_pkt_t pkt;
    ssize_t res = coap_build_udp_hdr(buffer, size, COAP_TYPE_NON, NULL, 0, COAP_METHOD_GET, 0);

    if (res < 0 || coap_builder_init(&builder, buffer, size, HEADER) < 0 ||
        coap_opt_put_uri_pathquery(&builder, path) < 0 ||
        coap_parse_udp(&pkt, buffer, coap_builder_msg_size(&builder)) < 0) {
        return -EOVERFLOW;
    }
    if ((res = sphinx_coap_request(server, &pkt, size)) < 0) {
        return res;
    }
    if (coap_get_code_raw(&pkt) != COAP_CODE_CONTENT) {
        return -EPROTO;
    }
    if (coap_get_block2(&pkt, &block) > 0 && block.more > 0) {
        return -EOVERFLOW;
    }
    memmove(buffer, pkt.payload, pkt.payload_len);
    return pkt.payload_len;
}
