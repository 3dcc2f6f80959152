/* SPDX-License-Identifier: LGPL-2.1-only */

/* A whole network of rounds with one group, whose nodes lose their power, their time and their
 * history, and whose links are rounds_spoil.c's. network.py writes network.h. */

#include <stdlib.h>
#include <string.h>

#include "network.h"
#include "pki/cbor.h"
#include "rounds.h"

#define ROUND_MS       (1000 * NETWORK_ROUND_S)
#define BLOCKS_MAX     32
#define FACTS_MAX      1024
#define QUEUE_SIZE     16
#define ACTIONS_MAX    24
#define HEALING_ROUNDS 150

typedef struct {
    sphinx_node_t node;
    void *blocks[BLOCKS_MAX];
    unsigned block_count;
    sphinx_fact_t facts[FACTS_MAX];
    size_t fact_count;
    uint64_t radio_since;
} station_t;

static pki_directory_t _directory;
static pki_node_t _entries[CONFIG_PKI_NODES_MAX];
static station_t _stations[NODES];
static size_t _asked; /* bytes in the gateway's last request */

static uint8_t _staging[PKI_EXTRACT_SIZE_MAX];
static bool _newer; /* the gateway claims to have newer routes */

static letter_t _queue[QUEUE_SIZE];
static unsigned _head, _tail;
static input_t *_input;
static unsigned _spoil; /* a bit for each node whose next letter is changed */
static uint64_t _now;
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
    station_t *station = arg;

    (void)self;
    sphinx_node_import_history(&station->node, station->facts, station->fact_count, true);
    return 0;
}

static void _remember(void *arg, const sphinx_fact_t *fact)
{
    station_t *station = arg;

    if (station->fact_count < FACTS_MAX) {
        station->facts[station->fact_count++] = *fact;
    }
}

static void _close(void *arg)
{
    (void)arg;
}

static bool _stage(void *arg, size_t offset, const uint8_t *data, size_t length)
{
    REQUIRE(_index(arg) <= PEER);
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
    station_t *station = arg;

    REQUIRE(_index(arg) <= PEER);
    REQUIRE(on || !station->radio_since || _now - station->radio_since <= CONFIG_SPHINX_LISTEN_MS);
    station->radio_since = on ? _now : 0;
}

static void _post(unsigned kind, unsigned from, unsigned to, const uint8_t *data, size_t length)
{
    letter_t *letter = &_queue[_tail++ % QUEUE_SIZE];

    REQUIRE(_tail - _head <= QUEUE_SIZE && length <= LETTER_MAX);
    *letter = (letter_t){ kind, from, to, length, { 0 } };
    if (length) {
        memcpy(letter->data, data, length);
    }
    spoil_overhear(letter);
}

static bool _transmit(void *arg, const pki_endpoint_t *to, const uint8_t *data, size_t length)
{
    const bool up = _index(arg) != GATEWAY;
    const bool to_peer = memcmp(to, &_entries[PEER].endpoint, sizeof(*to)) == 0;

    REQUIRE(up ? ((station_t *)arg)->radio_since != 0 : length <= _asked);
    _post(DATAGRAM, _index(arg), up ? GATEWAY : to_peer ? PEER : SENSOR, data, length);
    return true;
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
            REQUIRE(
                !sphinx_batch_set_key(out.batch, network_packet_keys[period][index - FIRST_MIX]));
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
        spoil_serial(letter);
    }
    if (_spoil >> letter->from & 1) {
        _spoil &= ~(1U << letter->from);
        spoil(letter, _input);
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
        REQUIRE(steps < 5000);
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

/* By its length, a message gets an answer, a failure, nothing, or is left waiting. */
static bool _receive(const sphinx_id_t *id, const uint8_t *data, size_t length, void *arg)
{
    sphinx_node_t *server = &_stations[SERVER].node;

    (void)arg;
    REQUIRE(length <= _directory.params.data_size);
    REQUIRE(length % 4 != 0 || !sphinx_node_reply(server, id, data, length));
    REQUIRE(length % 4 != 2 || !sphinx_node_reply_failed(server, id));
    return length % 4 != 1;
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
        .remember = _remember,
        .transmit = _transmit,
        .radio = _radio,
        .stage = _stage,
        .staged = _staged,
        .read_directory = _read_directory,
        .keep_directory = _keep_directory,
        .built_in = &_directory,
    };
    sphinx_node_t *node = &_stations[index].node;

    _stations[index].radio_since = 0;
    sphinx_node_init(node, &options, &host, &_stations[index]);
    sphinx_node_receive(node, _receive, NULL);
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

/* One byte of a fact that it has stored, or a further fact */
static void _damage(station_t *station, uint8_t which)
{
    sphinx_fact_t fact;

    _bad_history = true;
    if (which < station->fact_count) {
        uint8_t *bytes = (uint8_t *)&station->facts[station->fact_count - 1 - which];
        unsigned at = input_byte(_input) % sizeof(fact);

        bytes[at] ^= input_byte(_input);
        return;
    }
    input_read(_input, (uint8_t *)&fact, sizeof(fact));
    _remember(station, &fact);
}

static void _act(uint8_t action, uint8_t value)
{
    const unsigned index = action / 16 % NODES;

    switch (action % 16 % 7) {
    case 0:
        _run((uint64_t)value * ROUND_MS / 128);
        break;
    case 1:
        _spoil |= value;
        _newer = value >> 7;
        break;
    case 2:
        for (unsigned i = 0; i <= action / 16 * 8U; i++) {
            _send(value);
        }
        break;
    case 3:
        _set_clock(index, (int64_t)(int8_t)value * abs((int8_t)value) * ROUND_MS / 1024);
        break;
    case 4:
        _damage(&_stations[index], value);
        break;
    case 5:
        _stations[index].fact_count = 0;
        sphinx_node_export_history(&_stations[index].node);
        break;
    default:
        sphinx_node_deinit(&_stations[index].node);
        _boot(index);
        break;
    }
}

static void _prepare(void)
{
    pki_cbor_t file;

    REQUIRE(!sphinx_crypto_init());
    REQUIRE(!pki_cbor_open(&file, NULL, PKI_FORM_FILE, network_file, sizeof(network_file)));
    pki_cbor_copy(&file, &_directory, _entries);
    _directory.file = (pki_bytes_t){ network_file, sizeof(network_file) };
    spoil_prepare(&_directory, network_keys);
}

/* Whatever has happened, the network works again once all are honest. */
static void _heal(void)
{
    _spoil = 0;
    _newer = false;
    for (unsigned i = FIRST_MIX; i < NODES; i++) {
        _set_clock(i, 0);
    }
    for (unsigned rounds = 0, before = _acknowledged; _acknowledged == before; rounds++) {
        REQUIRE(rounds < HEALING_ROUNDS);
        _send(1);
        _run(ROUND_MS);
    }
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
        _stations[i].fact_count = 0;
        _boot(i);
    }
    for (unsigned i = 0; i < ACTIONS_MAX && input.length > 0; i++) {
        uint8_t action = input_byte(&input);
        _act(action, input_byte(&input));
    }
    if (_bad_history) {
        _run(4 * ROUND_MS);
    }
    else {
        _heal();
    }
    for (unsigned i = 0; i < NODES; i++) {
        sphinx_node_deinit(&_stations[i].node);
    }
    REQUIRE(_in_flight == 0);
    return 0;
}
