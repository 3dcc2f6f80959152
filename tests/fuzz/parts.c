/* SPDX-License-Identifier: LGPL-2.1-only */

/* Long messages over a stand-in engine, which the input drives: it reorders and loses parts, forges
 * replies, and brings a stranger's parts. The node is its own server. */

#include <stdlib.h>
#include <string.h>

#include "subject.h"

#define FLIGHTS  6
#define MESSAGES 32
#define ENTRIES  2
#define LONGEST  300

static struct {
    sphinx_request_t request; /* free without a recipient */
    sphinx_id_t id;
    uint8_t data[255];
    bool arrived, replied;
    uint8_t status, reply_length, reply[255];
} _flights[FLIGHTS];

static struct {
    size_t length, answer_length;
    unsigned deliveries, results;
} _messages[MESSAGES];

static sphinx_node_t _node;
static sphinx_event_t _next;
static pki_directory_t _directory;
static const pki_node_t _self = { .id = 1, .roles = PKI_ROLE_CLIENT | PKI_ROLE_SERVER };
static void *_blocks[2 * ENTRIES];
static unsigned _block_count, _sent, _ids;
static uint64_t _time;
static bool _forged, _from_stranger;

static uint64_t _now(void *arg)
{
    (void)arg;
    return _time;
}

static void *_allocate(void *arg, size_t size)
{
    (void)arg;
    REQUIRE(_block_count < 2 * ENTRIES);
    return _blocks[_block_count++] = calloc(1, size);
}

static int _engine_send(void *state, uint64_t now, const sphinx_request_t *request, sphinx_id_t *id)
{
    (void)state;
    (void)now;
    REQUIRE(request->length <= _directory.params.data_size);
    for (unsigned i = 0; i < FLIGHTS; i++) {
        if (!_flights[i].request.recipient) {
            memset(&_flights[i], 0, sizeof(_flights[i]));
            _flights[i].request = *request;
            memcpy(_flights[i].data, request->data, request->length);
            sphinx_put(_flights[i].id.bytes, ++_ids, sizeof(*id));
            *id = _flights[i].id;
            return 0;
        }
    }
    return SPHINX_ERR_IN_FLIGHT;
}

static int _engine_reply(void *state, const sphinx_id_t *id, sphinx_answer_status_t status,
                         const uint8_t *data, size_t length)
{
    (void)state;
    REQUIRE(length <= _directory.params.data_size);
    for (unsigned i = 0; i < FLIGHTS; i++) {
        if (!_flights[i].replied && !memcmp(id, &_flights[i].id, sizeof(*id))) {
            _flights[i].replied = true;
            _flights[i].status = status;
            _flights[i].reply_length = (uint8_t)length;
            if (length > 0) {
                memcpy(_flights[i].reply, data, length);
            }
            return 0;
        }
    }
    return _from_stranger ? 0 : SPHINX_ERR_NO_REQUEST;
}

static uint64_t _engine_deadline(const void *state)
{
    (void)state;
    return _next.kind ? 0 : SPHINX_NEVER;
}

static void _engine_step(void *state, uint64_t now, sphinx_output_t *out)
{
    (void)state;
    (void)now;
    out->event = _next;
    _next = (sphinx_event_t){ 0 };
}

static void _run(void)
{
    while (sphinx_node_step(&_node) <= _time) {
    }
}

/* Each message and answer has its number in every byte, plus the byte's place. */
static const uint8_t *_pattern(unsigned number)
{
    static uint8_t bytes[LONGEST + 1];

    for (unsigned i = 0; i < sizeof(bytes); i++) {
        bytes[i] = (uint8_t)(number + i);
    }
    return bytes;
}

static bool _on_message(const sphinx_id_t *id, const uint8_t *data, size_t length, void *arg)
{
    (void)arg;
    REQUIRE(length <= LONGEST);
    if (_from_stranger) {
        sphinx_node_reply(&_node, id, data, length);
        return true;
    }
    unsigned n = data[0];
    REQUIRE(n < _sent && length == _messages[n].length && !memcmp(data, _pattern(n), length));
    REQUIRE(++_messages[n].deliveries == 1);
    sphinx_node_reply(&_node, id, _pattern(n + 1), _messages[n].answer_length);
    return true;
}

static void _on_result(const sphinx_result_t *result, void *arg)
{
    size_t n = (size_t)arg;

    REQUIRE(++_messages[n].results == 1 && result->answer_length <= LONGEST);
    if (!_forged && result->acknowledged) {
        bool complete = result->answer_status == SPHINX_ANSWER_COMPLETE;
        REQUIRE(_messages[n].deliveries == 1);
        REQUIRE(result->answer_length == (complete ? _messages[n].answer_length : 0));
        REQUIRE(!memcmp(result->answer, _pattern(n + 1), result->answer_length));
    }
}

static void _send(input_t *input)
{
    if (_sent < MESSAGES) {
        _messages[_sent].length = 1 + input_byte(input);
        _messages[_sent].answer_length = input_byte(input);
        _sent += sphinx_node_send(&_node, 1, _pattern(_sent), _messages[_sent].length, _on_result,
                                  (void *)(size_t)_sent, NULL) == 0;
    }
}

static void _arrive(unsigned i)
{
    if (_flights[i].request.recipient && !_flights[i].arrived &&
        _flights[i].request.length <= _directory.params.data_size) {
        _flights[i].arrived = true;
        _next = (sphinx_event_t){ .kind = SPHINX_EVENT_RECEIVED, .id = _flights[i].id };
        _next.length = (uint8_t)_flights[i].request.length;
        memcpy(_next.data, _flights[i].data, _next.length);
        _run();
    }
}

static void _end(unsigned i, bool lost)
{
    if (_flights[i].request.recipient) {
        _next = (sphinx_event_t){ .kind = SPHINX_EVENT_DISCARDED, .id = _flights[i].id };
        _next.callback = _flights[i].request.callback;
        _next.arg = _flights[i].request.arg;
        if (!lost && _flights[i].replied) {
            _next.kind = SPHINX_EVENT_ACKNOWLEDGED;
            _next.answer_status = _flights[i].status;
            _next.length = _flights[i].reply_length;
            memcpy(_next.data, _flights[i].reply, _next.length);
        }
        _flights[i].request.recipient = 0;
        _run();
    }
}

static void _carry(input_t *input)
{
    uint8_t choice = input_byte(input);

    if (choice < 224) {
        _arrive(choice % FLIGHTS);
    }
    _end(choice % FLIGHTS, choice >= 192);
}

/* a mark, a type, one of few ids, a size and an index, and then zeros */
static uint8_t _make_up(input_t *input, uint8_t *data)
{
    memset(data, 0, CONFIG_SPHINX_DATA_MAX);
    memcpy(data, "\xff\x50\xc1\x01", 4);
    input_read(input, data + 4, 2);
    input_read(input, data + 12, 4);
    return (uint8_t)(input_byte(input) % (_directory.params.data_size + 1));
}

static void _forge(input_t *input)
{
    unsigned i = input_byte(input) % FLIGHTS;

    _forged = _flights[i].replied = true;
    _flights[i].status = SPHINX_ANSWER_COMPLETE;
    _flights[i].reply_length = _make_up(input, _flights[i].reply);
    _end(i, false);
}

static void _stranger(input_t *input)
{
    _next = (sphinx_event_t){ .kind = SPHINX_EVENT_RECEIVED, .id = { { 0xff } } };
    _next.length = _make_up(input, _next.data);
    _from_stranger = true;
    _run();
    _from_stranger = false;
}

static void _wait(input_t *input)
{
    _time += 100 * input_byte(input);
    _run();
}

static void _new_directory(input_t *input)
{
    _directory.params.data_size = 39 + input_byte(input) % 64;
}

static void _finish(void)
{
    for (unsigned turns = 0; turns < FLIGHTS * LONGEST; turns++) {
        _end(turns % FLIGHTS, true);
    }
    _time += 256 * 100000; /* as long as an answer may stay */
    _run();
    for (unsigned n = 0; n < _sent; n++) {
        REQUIRE(_messages[n].results == 1);
    }
    sphinx_parts_stop(&_node); /* in rounds, it keeps all until it needs the room */
    while (_block_count > 0) {
        REQUIRE(((sphinx_whole_t *)_blocks[--_block_count])->state == 0);
        free(_blocks[_block_count]);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t length)
{
    static void (*const actions[])(input_t *) = { _send,     _carry, _forge,
                                                  _stranger, _wait,  _new_directory };
    static const sphinx_host_t host = { .now = _now, .allocate = _allocate };
    static const sphinx_engine_t engine = {
        .send = _engine_send,
        .reply = _engine_reply,
        .deadline = _engine_deadline,
        .step = _engine_step,
    };
    static const sphinx_options_t options = {
        .transfers = ENTRIES,
        .assemblies = ENTRIES,
        .message_max = LONGEST,
    };
    input_t input = { data, length };

    memset(_flights, 0, sizeof(_flights));
    memset(_messages, 0, sizeof(_messages));
    _sent = _forged = 0;
    _directory = (pki_directory_t){ .version = 2, .nodes = &_self, .count = 1 };
    _directory.params = (pki_params_t){ .data_size = 39, .tries = 1, .timeout_ms = 1000 };
    _directory.params.message_size = 1000;
    _directory.params.round_s = 2 * (input_byte(&input) & 1);
    REQUIRE(sphinx_crypto_init() == 0);
    sphinx_node_init(&_node, &options, &host, NULL);
    sphinx_node_receive(&_node, _on_message, NULL);
    _node.core.directory = &_directory;
    _node.core.self = &_self;
    _node.engine = &engine;

    while (input.length > 0) {
        actions[input_byte(&input) % (sizeof(actions) / sizeof(*actions))](&input);
    }
    _finish();
    return 0;
}
