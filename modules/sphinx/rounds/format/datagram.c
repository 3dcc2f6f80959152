/* SPDX-License-Identifier: LGPL-2.1-only */

/* The layouts that datagram.h draws. */

#include <string.h>

#include "datagram.h"

#define MAC_SIZE         SPHINX_MEMBER_MAC_SIZE
#define JOIN_NONCE_SIZE  16
#define FETCH_NONCE_SIZE 8
#define SEEK_NAME_SIZE   8 /* bytes of the network's id */

static void _write(uint8_t **at, uint64_t value, size_t length)
{
    sphinx_put(*at, value, length);
    *at += length;
}

static uint64_t _read(const uint8_t **at, size_t length)
{
    *at += length;
    return sphinx_get(*at - length, length);
}

/* Authenticates a datagram of `length` bytes up to its MAC. The rest of the digest goes to `rest`,
 * unless that is NULL. */
static bool _digest(const uint8_t *key, size_t key_length, const uint8_t *data, size_t length,
                    uint8_t mac[MAC_SIZE], uint8_t rest[SPHINX_ANSWER_KEY_SIZE])
{
    uint8_t digest[SPHINX_KEY_SIZE];
    bool done = sphinx_hmac(key, key_length, data, length - MAC_SIZE, digest) == 0;

    if (done) {
        memcpy(mac, digest, MAC_SIZE);
    }
    if (done && rest) {
        memcpy(rest, digest + MAC_SIZE, SPHINX_ANSWER_KEY_SIZE);
    }
    sphinx_wipe(digest, sizeof(digest));
    return done;
}

void sphinx_seek_write(const uint8_t network_id[PKI_NETWORK_ID_SIZE],
                       const uint8_t nonce[SPHINX_SEEK_NONCE_SIZE], uint8_t out[SPHINX_SEEK_SIZE])
{
    memset(out, 0, SPHINX_SEEK_SIZE);
    out[0] = TYPE_SEEK;
    memcpy(out + 1, network_id, SEEK_NAME_SIZE);
    memcpy(out + 1 + SEEK_NAME_SIZE, nonce, SPHINX_SEEK_NONCE_SIZE);
}

const uint8_t *sphinx_seek_read(const uint8_t *data, size_t length,
                                const uint8_t network_id[PKI_NETWORK_ID_SIZE])
{
    if (length != SPHINX_SEEK_SIZE || data[0] != TYPE_SEEK ||
        memcmp(data + 1, network_id, SEEK_NAME_SIZE) != 0) {
        return NULL;
    }
    return data + 1 + SEEK_NAME_SIZE;
}

void sphinx_offer_write(const uint8_t nonce[SPHINX_SEEK_NONCE_SIZE],
                        const uint8_t public_key[PKI_KEY_SIZE], uint8_t out[SPHINX_SEEK_SIZE])
{
    out[0] = TYPE_OFFER;
    memcpy(out + 1, nonce, SPHINX_SEEK_NONCE_SIZE);
    memcpy(out + 1 + SPHINX_SEEK_NONCE_SIZE, public_key, PKI_KEY_SIZE);
}

const uint8_t *sphinx_offer_read(const uint8_t *data, size_t length,
                                 const uint8_t nonce[SPHINX_SEEK_NONCE_SIZE])
{
    if (length != SPHINX_SEEK_SIZE || data[0] != TYPE_OFFER ||
        !sphinx_equal(data + 1, nonce, SPHINX_SEEK_NONCE_SIZE)) {
        return NULL;
    }
    return data + 1 + SPHINX_SEEK_NONCE_SIZE;
}

size_t sphinx_query_write(const sphinx_query_t *request, const uint8_t key[SPHINX_KEY_SIZE],
                          uint8_t *out, uint8_t answer_key[SPHINX_ANSWER_KEY_SIZE])
{
    uint8_t *at = out;
    size_t length;
    int res = 0;

    _write(&at, request->type, 1);
    _write(&at, request->id, 2);
    if (request->type == TYPE_JOIN) {
        length = SPHINX_JOIN_SIZE;
        _write(&at, request->round, 4);
        _write(&at, request->flags, 1);
        memcpy(at, request->public_key, PKI_KEY_SIZE);
        res = sphinx_random(at + PKI_KEY_SIZE, JOIN_NONCE_SIZE);
    }
    else if (request->type == TYPE_UPLOAD) {
        length = SPHINX_UPLOAD_EXTRA + request->submission_size;
        _write(&at, request->round, 4);
        _write(&at, request->flags | request->attempt, 1);
    }
    else {
        length = SPHINX_FETCH_SIZE;
        _write(&at, request->what, 1);
        _write(&at, request->serial, 4);
        _write(&at, request->period, 4);
        _write(&at, request->offset, 2);
        memset(at, 0, (size_t)(out + length - at));
        res = sphinx_random(at, FETCH_NONCE_SIZE);
    }
    if (res || !_digest(key, SPHINX_KEY_SIZE, out, length, out + length - MAC_SIZE, answer_key)) {
        return 0;
    }
    return length;
}

bool sphinx_query_read(const uint8_t *data, size_t length, sphinx_query_t *request)
{
    if (length < SPHINX_JOIN_SIZE) {
        return false;
    }
    *request = (sphinx_query_t){ .type = (uint8_t)_read(&data, 1) };
    request->id = (uint16_t)_read(&data, 2);
    switch (request->type) {
    case TYPE_JOIN:
        request->round = (uint32_t)_read(&data, 4);
        request->flags = (uint8_t)_read(&data, 1) & SPHINX_FLAGS;
        request->public_key = data;
        return length == SPHINX_JOIN_SIZE;
    case TYPE_UPLOAD:
        request->round = (uint32_t)_read(&data, 4);
        request->flags = *data & SPHINX_FLAGS;
        request->attempt = *data & (uint8_t)~SPHINX_FLAGS;
        request->submission_size = length - SPHINX_UPLOAD_EXTRA;
        return length <= SPHINX_EXCHANGE_MAX;
    case TYPE_FETCH:
        request->what = (uint8_t)_read(&data, 1);
        request->serial = (uint32_t)_read(&data, 4);
        request->period = (uint32_t)_read(&data, 4);
        request->offset = (uint16_t)_read(&data, 2);
        return length == SPHINX_FETCH_SIZE;
    default:
        return false;
    }
}

bool sphinx_query_check(const uint8_t *data, size_t length, const uint8_t key[SPHINX_KEY_SIZE],
                        uint8_t answer_key[SPHINX_ANSWER_KEY_SIZE])
{
    uint8_t mac[MAC_SIZE];

    return _digest(key, SPHINX_KEY_SIZE, data, length, mac, answer_key) &&
           sphinx_equal(mac, data + length - MAC_SIZE, MAC_SIZE);
}

size_t sphinx_answer_write(const sphinx_gateway_answer_t *answer,
                           const uint8_t answer_key[SPHINX_ANSWER_KEY_SIZE], uint8_t *out)
{
    uint8_t *at = out;

    _write(&at, answer->type, 1);
    if (answer->type == TYPE_RESPONSE) {
        _write(&at, answer->verdict << 4 | answer->ticket.mark.kind, 1);
        _write(&at, answer->time, 6);
        _write(&at, answer->turn, 2);
        _write(&at, answer->pace, 1);
        _write(&at, answer->serial, 4);
        _write(&at, answer->ticket.mark.round, 4);
        memcpy(at, answer->ticket.value, SPHINX_TICKET_SIZE);
        at += SPHINX_TICKET_SIZE;
    }
    else {
        _write(&at, answer->serial, 4);
        _write(&at, answer->size, 2);
    }
    if (answer->length) {
        memcpy(at, answer->data, answer->length);
        at += answer->length;
    }
    size_t length = (size_t)(at - out) + MAC_SIZE;
    return _digest(answer_key, SPHINX_ANSWER_KEY_SIZE, out, length, at, NULL) ? length : 0;
}

bool sphinx_answer_read(const uint8_t *data, size_t length, sphinx_gateway_answer_t *answer)
{
    const uint8_t *at = data;

    if (length < SPHINX_BLOCK_EXTRA || length > SPHINX_EXCHANGE_MAX) {
        return false;
    }
    *answer = (sphinx_gateway_answer_t){ .type = (uint8_t)_read(&at, 1) };
    if (answer->type == TYPE_RESPONSE && length >= SPHINX_RESPONSE_EXTRA) {
        answer->verdict = *at >> 4;
        answer->ticket.mark.kind = _read(&at, 1) & 0xf;
        answer->time = _read(&at, 6);
        answer->turn = (uint16_t)_read(&at, 2);
        answer->pace = (uint8_t)_read(&at, 1);
        answer->serial = (uint32_t)_read(&at, 4);
        answer->ticket.mark.round = (uint32_t)_read(&at, 4);
        memcpy(answer->ticket.value, at, SPHINX_TICKET_SIZE);
        at += SPHINX_TICKET_SIZE;
    }
    else if (answer->type == TYPE_BLOCK && length <= SPHINX_FETCH_SIZE) {
        answer->serial = (uint32_t)_read(&at, 4);
        answer->size = (uint16_t)_read(&at, 2);
    }
    else {
        return false;
    }
    answer->data = at;
    answer->length = length - MAC_SIZE - (size_t)(at - data);
    return true;
}

bool sphinx_answer_check(const uint8_t *data, size_t length,
                         const uint8_t answer_key[SPHINX_ANSWER_KEY_SIZE])
{
    uint8_t mac[MAC_SIZE];

    return _digest(answer_key, SPHINX_ANSWER_KEY_SIZE, data, length, mac, NULL) &&
           sphinx_equal(mac, data + length - MAC_SIZE, MAC_SIZE);
}
