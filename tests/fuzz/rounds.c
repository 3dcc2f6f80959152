/* SPDX-License-Identifier: LGPL-2.1-only */

/* A whole network of rounds, with a dishonest party on each link. On the radio it has the member
 * key, so what it changes gets past the MACs. network.py writes network.h. */

#include <stdlib.h>
#include <string.h>

#include "network.h"
#include "pki/cbor.h"
#include "rounds/format/datagram.h"
#include "rounds/wired.h"
#include "subject.h"

#define ROUND_MS    (1000 * NETWORK_ROUND_S)
#define MESSAGE_MAX 1024
#define BLOCKS_MAX  32
#define QUEUE_SIZE  16
#define ACTIONS_MAX 24

enum {
    SENSOR,
    FIRST_MIX,
    LAST_MIX,
    SERVER,
    GATEWAY,
    NODES
};
enum {
    DATAGRAM
}; /* beside the kinds of wired messages */

typedef struct {
    sphinx_node_t node;
    void *blocks[BLOCKS_MAX];
    unsigned block_count;
} station_t;

typedef struct {
    unsigned kind, from, to;
    size_t length;
    uint8_t data[MESSAGE_MAX];
} letter_t;

static pki_directory_t _directory;
static pki_node_t _entries[CONFIG_PKI_NODES_MAX];
static station_t _stations[NODES];
static uint8_t _member_key[SPHINX_KEY_SIZE];
static uint8_t _digest[SPHINX_KEY_SIZE]; /* of the sensor's last request */
static size_t _asked;                    /* bytes in the gateway's last request */

static uint8_t _staging[PKI_EXTRACT_SIZE_MAX];
static bool _newer; /* the gateway claims to have newer routes */

static letter_t _queue[QUEUE_SIZE];
static unsigned _head, _tail;
static input_t *_input;
static unsigned _spoil; /* a bit for each node whose next letter is changed */
static uint64_t _now, _radio_since;
static unsigned _in_flight, _acknowledged;
static bool _bad_history;

void sim_seed(uint64_t seed);

static unsigned _index(const void *arg)
{
    return (unsigned)((const station_t *)arg - _stations);
}

static uint64_t _read_clock(void *arg)
{
    (void)arg;
    return _now;
}

static void *_allocate(void *arg, size_t size)
{
    station_t *station = arg;

    REQUIRE(station->block_count < BLOCKS_MAX);
    return station->blocks[station->block_count++] = calloc(1, size);
}

static void _release(void *arg)
{
    for (station_t *station = arg; station->block_count > 0;) {
        free(station->blocks[--station->block_count]);
    }
}

static int _open(void *arg, const pki_node_t *self)
{
    sphinx_fact_t facts[10];
    size_t count = _index(arg) == SENSOR && _bad_history ? 10 : 0;

    (void)self;
    for (unsigned i = 0; i < count; i++) {
        facts[i].kind = i < 9 ? SPHINX_FACT_ROUTES : SPHINX_FACT_SENSOR;
        input_read(_input, facts[i].value, sizeof(facts[i].value));
        facts[i].value[0] ^= (uint8_t)(i % 9);
    }
    sphinx_node_import_history(&((station_t *)arg)->node, facts, count, true);
    return 0;
}

static void _close(void *arg)
{
    (void)arg;
}

static bool _stage(void *arg, size_t offset, const uint8_t *data, size_t length)
{
    REQUIRE(_index(arg) == SENSOR);
    if (length > sizeof(_staging) - offset) {
        return false;
    }
    memcpy(_staging + offset, data, length);
    return true;
}

static const uint8_t *_staged(void *arg)
{
    (void)arg;
    return _staging;
}

static const char *_read_directory(void *arg, const pki_trust_t *trust, unsigned forms,
                                   const uint8_t *data, size_t length, pki_directory_t *header,
                                   unsigned *form)
{
    pki_cbor_t file;
    const char *fault = pki_cbor_open(&file, trust, forms, data, length);

    (void)arg;
    *header = file.header;
    *form = file.form;
    return fault;
}

/* no other routes have been signed */
static const pki_directory_t *_keep_directory(void *arg)
{
    (void)arg;
    return &_directory;
}

static void _radio(void *arg, bool on)
{
    REQUIRE(_index(arg) == SENSOR);
    REQUIRE(on || !_radio_since || _now - _radio_since <= 200);
    _radio_since = on ? _now : 0;
}

static void _post(unsigned kind, unsigned from, unsigned to, const uint8_t *data, size_t length)
{
    letter_t *letter = &_queue[_tail++ % QUEUE_SIZE];

    REQUIRE(_tail - _head <= QUEUE_SIZE && length <= MESSAGE_MAX);
    *letter = (letter_t){ kind, from, to, length, { 0 } };
    if (length) {
        memcpy(letter->data, data, length);
    }
}

static bool _transmit(void *arg, const pki_endpoint_t *to, const uint8_t *data, size_t length)
{
    bool up = _index(arg) == SENSOR;

    (void)to;
    REQUIRE(up ? _radio_since != 0 : length <= _asked);
    if (up) {
        REQUIRE(!sphinx_hmac(_member_key, SPHINX_KEY_SIZE, data, length - 8, _digest));
    }
    _post(DATAGRAM, _index(arg), up ? GATEWAY : SENSOR, data, length);
    return true;
}

static void _sign(letter_t *letter)
{
    uint8_t mac[SPHINX_KEY_SIZE];
    size_t covered = letter->length - 8;

    REQUIRE(!(letter->from == SENSOR
                  ? sphinx_hmac(_member_key, SPHINX_KEY_SIZE, letter->data, covered, mac)
                  : sphinx_hmac(_digest + 8, SPHINX_ANSWER_KEY_SIZE, letter->data, covered, mac)));
    memcpy(letter->data + covered, mac, 8);
}

static void _change(letter_t *letter)
{
    uint8_t how = input_byte(_input);

    if (how & 1) {
        letter->length = 2U * input_byte(_input) + (how >> 7);
    }
    for (unsigned i = 0; i < (how >> 2 & 7U); i++) {
        unsigned at = input_byte(_input);
        letter->data[at] ^= input_byte(_input);
    }
    if (letter->kind == DATAGRAM && letter->length >= 8 && !(how & 2)) {
        _sign(letter);
    }
}

static void _pump(unsigned index)
{
    sphinx_node_t *node = &_stations[index].node;
    sphinx_wired_output_t out;

    while (sphinx_wired_output(node, &out)) {
        if (out.kind != SPHINX_WIRED_OPEN) {
            _post(out.kind, index, out.peer - 1U, out.data, out.length);
            continue;
        }
        uint32_t period = out.period - _directory.routes.first_period;
        if (period < NETWORK_PERIODS) {
            REQUIRE(!sphinx_batch_set_key(out.batch, network_packet_keys[period][index - 1]));
            sphinx_batch_open(out.batch, 0, out.length);
        }
        sphinx_wired_commit(node, out.batch);
    }
}

/* in a block of its exact size, so that ASan sees a read past its end */
static void _deliver(letter_t *letter)
{
    sphinx_node_t *node = &_stations[letter->to].node;

    if (_newer && letter->kind == DATAGRAM && letter->from == GATEWAY) {
        letter->data[letter->data[0] == TYPE_BLOCK ? 4 : 14]++;
        _sign(letter);
    }
    if (_spoil >> letter->from & 1) {
        _spoil &= ~(1U << letter->from);
        _change(letter);
    }
    uint8_t *data = memcpy(malloc(letter->length), letter->data, letter->length);
    if (letter->kind == DATAGRAM) {
        _asked = letter->length;
        sphinx_node_input(node, &_entries[letter->from].endpoint, data, letter->length);
    }
    else {
        sphinx_wired_input(node, letter->kind, letter->from + 1, data, letter->length);
    }
    free(data);
    _pump(letter->to);
}

static void _run(uint64_t ms)
{
    unsigned steps = 0;

    for (uint64_t end = _now + ms;;) {
        uint64_t due = end + 1;
        unsigned next = 0;

        while (_head != _tail) {
            _deliver(&_queue[_head++ % QUEUE_SIZE]);
        }
        for (unsigned i = 0; i < NODES; i++) {
            uint64_t own = sphinx_node_deadline(&_stations[i].node);
            next = own < due ? i : next;
            due = sphinx_earlier(due, own);
        }
        if (due > end) {
            _now = end;
            return;
        }
        steps = due > _now ? 0 : steps + 1;
        REQUIRE(steps < 1000);
        _now = due > _now ? due : _now;
        sphinx_node_step(&_stations[next].node);
        _pump(next);
    }
}

static void _set_clock(unsigned index, int64_t error_ms)
{
    uint64_t unix_ms = 1000ULL * NETWORK_START_S + _now + (uint64_t)error_ms;

    REQUIRE(!sphinx_node_set_time(&_stations[index].node, unix_ms));
    _pump(index);
}

static void _boot(unsigned index)
{
    static const sphinx_options_t options = { .messages = 4, .ids = 8, .answers = 2 };
    static const sphinx_host_t host = {
        .now = _read_clock,
        .allocate = _allocate,
        .release = _release,
        .open = _open,
        .close = _close,
        .transmit = _transmit,
        .radio = _radio,
        .stage = _stage,
        .staged = _staged,
        .read_directory = _read_directory,
        .keep_directory = _keep_directory,
        .built_in = &_directory,
    };
    sphinx_node_t *node = &_stations[index].node;

    _radio_since = index == SENSOR ? 0 : _radio_since;
    sphinx_node_init(node, &options, &host, &_stations[index]);
    REQUIRE(!sphinx_node_set_key(node, network_keys[index], true, false));
    _set_clock(index, 0);
    REQUIRE(!sphinx_node_start(node));
}

static void _result(const sphinx_result_t *result, void *arg)
{
    (void)arg;
    REQUIRE(_in_flight-- > 0 && result->answer_length <= _directory.params.data_size);
    _acknowledged += result->acknowledged;
}

static void _send(size_t length)
{
    static const uint8_t data[UINT8_MAX];

    _in_flight +=
        !sphinx_node_send(&_stations[SENSOR].node, SERVER + 1, data, length, _result, NULL, NULL);
}

static void _act(uint8_t action, uint8_t value)
{
    switch (action % 5) {
    case 0:
        _run((uint64_t)value * ROUND_MS / 128);
        break;
    case 1:
        _spoil |= value;
        _newer = value >> 7;
        break;
    case 2:
        _send(value);
        break;
    case 3:
        _set_clock(GATEWAY, (int64_t)(int8_t)value * abs((int8_t)value) * ROUND_MS / 256);
        break;
    default:
        _bad_history |= value == UINT8_MAX;
        sphinx_node_deinit(&_stations[value % NODES].node);
        _boot(value % NODES);
        break;
    }
}

static void _prepare(void)
{
    pki_cbor_t file;
    psa_key_id_t key;

    REQUIRE(!sphinx_crypto_init());
    REQUIRE(!pki_cbor_open(&file, NULL, PKI_FORM_FILE, network_file, sizeof(network_file)));
    pki_cbor_copy(&file, &_directory, _entries);
    _directory.file = (pki_bytes_t){ network_file, sizeof(network_file) };
    REQUIRE(!sphinx_key_import(PKI_SUITE_X25519, network_keys[SENSOR], &key));
    REQUIRE(!sphinx_member_key(&_directory, SPHINX_MEMBER_GATEWAY, key,
                               _entries[GATEWAY].public_key, _member_key));
    sphinx_key_destroy(key);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t length)
{
    input_t input = { data, length };

    if (!_directory.count) {
        _prepare();
    }
    sim_seed(1);
    _input = &input;
    _now = 1;
    _head = _tail = _spoil = 0;
    _bad_history = _newer = false;
    for (unsigned i = 0; i < NODES; i++) {
        _boot(i);
    }
    for (unsigned i = 0; i < ACTIONS_MAX && input.length > 0; i++) {
        uint8_t action = input_byte(&input);
        _act(action, input_byte(&input));
    }

    /* Whatever has happened, the network works again once all are honest. */
    _spoil = 0;
    _newer = false;
    _set_clock(GATEWAY, 0);
    for (unsigned tries = 0, before = _acknowledged; _acknowledged == before; tries++) {
        if (tries == 12) {
            REQUIRE(_bad_history);
            break;
        }
        _send(1);
        _run(ROUND_MS);
    }
    for (unsigned i = 0; i < NODES; i++) {
        sphinx_node_deinit(&_stations[i].node);
    }
    REQUIRE(_in_flight == 0);
    return 0;
}
