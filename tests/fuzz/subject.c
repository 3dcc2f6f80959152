/* SPDX-License-Identifier: LGPL-2.1-only */

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "board/board.h"
#include "subject.h"

#define NODES   (1 + SUBJECT_PEERS)
#define EPOCH_S 30
#define UNIX_MS 1800000000000

#define BLOCKS_MAX 16

/* making keys takes longer than most inputs do, so each suite has one set */
typedef struct {
    bool ready;
    uint8_t private_key[PKI_KEY_SIZE];
    uint8_t public_keys[NODES][PKI_KEY_SIZE];
    uint8_t alphas[SUBJECT_SEALS + 1][SPHINX_KEY_SIZE];
    uint8_t secrets[SUBJECT_SEALS + 1][SPHINX_KEY_SIZE];
} keys_t;

sphinx_node_t subject;
pki_directory_t subject_directory;

static keys_t _suites[2];
static const keys_t *_keys;
static pki_node_t _nodes[NODES];
static void *_blocks[BLOCKS_MAX];
static size_t _block_count;
static uint64_t _now;
static unsigned _in_flight;

void sim_seed(uint64_t seed);
int __real_sphinx_self_test(unsigned suite);
int __wrap_sphinx_self_test(unsigned suite);

/* once for each suite, for the same reason */
int __wrap_sphinx_self_test(unsigned suite)
{
    static bool passed[PKI_SUITE_P256 + 1];

    passed[suite] = passed[suite] || __real_sphinx_self_test(suite) == 0;
    return passed[suite] ? 0 : SPHINX_ERR_CRYPTO;
}

uint8_t input_byte(input_t *input)
{
    uint8_t byte;

    input_read(input, &byte, 1);
    return byte;
}

void input_read(input_t *input, uint8_t *out, size_t length)
{
    size_t taken = length < input->length ? length : input->length;

    memset(out, 0, length);
    memcpy(out, input->data, taken);
    input->data += taken;
    input->length -= taken;
}

_Noreturn void subject_fail(const char *condition, const char *file, int line)
{
    fprintf(stderr, "%s:%d: does not hold: %s\n", file, line, condition);
    abort();
}

static const keys_t *_keys_of(unsigned suite)
{
    keys_t *keys = &_suites[suite == PKI_SUITE_P256];
    uint8_t scalar[SPHINX_KEY_SIZE];

    for (unsigned i = 0; !keys->ready && i < NODES; i++) {
        memset(scalar, 0x11 + (int)i, sizeof(scalar));
        REQUIRE(sphinx_scalarmult(suite, scalar, sphinx_base_of(suite), keys->public_keys[i]) == 0);
    }
    for (unsigned i = 0; !keys->ready && i <= SUBJECT_SEALS; i++) {
        memset(scalar, 0x41 + (int)i, sizeof(scalar));
        REQUIRE(sphinx_scalarmult(suite, scalar, sphinx_base_of(suite), keys->alphas[i]) == 0);
        REQUIRE(sphinx_scalarmult(suite, scalar, keys->public_keys[0], keys->secrets[i]) == 0);
    }
    memset(keys->private_key, 0x11, PKI_KEY_SIZE);
    keys->ready = true;
    return keys;
}

static void _make_directory(uint8_t roles, uint8_t options)
{
    bool compact = options & 1;
    unsigned suite = (options >> 4) == 15 ? PKI_SUITE_P256 : PKI_SUITE_X25519; /* it is slow */

    _keys = _keys_of(suite);
    for (unsigned i = 0; i < NODES; i++) {
        _nodes[i] = (pki_node_t){ .id = i + 1, .roles = PKI_ROLE_MIX, .endpoint.port = 1000 + i };
        snprintf(_nodes[i].name, sizeof(_nodes[i].name), "n%u", i + 1);
        memcpy(_nodes[i].public_key, _keys->public_keys[i], PKI_KEY_SIZE);
    }
    _nodes[0].roles = roles;
    _nodes[SUBJECT_SERVER - 1].roles = PKI_ROLE_SERVER;
    _nodes[NODES - 1].roles = PKI_ROLE_CLOCK | PKI_ROLE_MIX;
    subject_directory = (pki_directory_t){
        .version = PKI_VERSION,
        .nodes = _nodes,
        .count = NODES,
        .params = {
            .suite = suite,
            .min_mixes = 2,
            .max_mixes = compact ? 2 : 4,
            .data_size = compact ? 39 : 255,
            .epoch_s = EPOCH_S,
            .skew_s = 8,
            .delay_ms = (options & 2) ? 0 : 300,
            .cover_ms = (options & 4) ? 40000 : 0,
            .answer_ms = 1000,
            .timeout_ms = 5000,
            .tries = 2,
            .link_ms = 200,
            .link_tries = (options & 8) ? 1 : 3,
        },
    };
}

static uint64_t _read_clock(void *arg)
{
    (void)arg;
    return _now;
}

/* each table is a block of its own, for ASan */
static void *_allocate(void *arg, size_t size)
{
    (void)arg;
    REQUIRE(_block_count < BLOCKS_MAX);
    return _blocks[_block_count++] = calloc(1, size);
}

static void _release(void *arg)
{
    (void)arg;
    while (_block_count > 0) {
        free(_blocks[--_block_count]);
    }
}

/* CBOR and signatures are the host's part. Here the directory only loses its last node. */
static const char *_read_directory(void *arg, const pki_trust_t *trust, unsigned forms,
                                   const uint8_t *data, size_t length, pki_directory_t *header,
                                   unsigned *form)
{
    (void)arg;
    (void)trust;
    (void)forms;
    *form = PKI_FORM_FILE;
    *header = subject_directory;
    return sphinx_is_zero(data, length) || header->count == 0 ? "bad signature" : NULL;
}

static const pki_directory_t *_keep_directory(void *arg)
{
    (void)arg;
    subject_directory.count--;
    return &subject_directory;
}

static int _open(void *arg, const pki_node_t *self)
{
    (void)arg;
    REQUIRE(self->id == SUBJECT_ID);
    return 0;
}

static void _close(void *arg)
{
    (void)arg;
}

static bool _transmit(void *arg, const pki_endpoint_t *to, const uint8_t *data, size_t length)
{
    (void)arg;
    REQUIRE(to->port != _nodes[0].endpoint.port);
    REQUIRE(length == subject_engine()->format.size || (length == 17 && data[0] == 1) ||
            (length == 41 && (data[0] == 2 || data[0] == 3)) ||
            (length <= SPHINX_BLOCK_DATAGRAM_MAX && (data[0] == 4 || data[0] == 5)));
    return true;
}

/* every other message waits for an answer that never comes */
static bool _receive(const sphinx_id_t *id, const uint8_t *data, size_t length, void *arg)
{
    (void)arg;
    REQUIRE(length <= subject_directory.params.data_size);
    return length > 0 && (data[0] % 2 || sphinx_node_reply(&subject, id, data, length) == 0);
}

static void _result(const sphinx_result_t *result, void *arg)
{
    (void)arg;
    REQUIRE(result->answer_length <= subject_directory.params.data_size);
    REQUIRE(_in_flight-- > 0);
}

void subject_start(input_t *input)
{
    static const sphinx_host_t host = {
        .now = _read_clock,
        .allocate = _allocate,
        .release = _release,
        .open = _open,
        .close = _close,
        .transmit = _transmit,
        .stage = sphinx_board_stage,
        .staged = sphinx_board_staged,
        .read_directory = _read_directory,
        .keep_directory = _keep_directory,
        .built_in = &subject_directory,
    };
    uint8_t first = input_byte(input);
    uint8_t roles = (first & PKI_ROLE_ALL) ? first & PKI_ROLE_ALL : PKI_ROLE_ALL;

    sim_seed(1);
    REQUIRE(sphinx_crypto_init() == 0);
    _make_directory(roles, input_byte(input));
    _now = (first & 16) ? UINT32_MAX - 2000 : 0;

    /* small, so that they fill */
    const sphinx_options_t options = {
        .pool = 6,
        .recent = 3,
        .tags = 8,
        .ids = 3,
        .answers = 2,
        .messages = 2,
        .reply_keys = 4,
        .ask_clocks = first & 32,
        .trace = first & 64,
    };

    sphinx_node_init(&subject, &options, &host, NULL);
    sphinx_node_receive(&subject, _receive, NULL);
    REQUIRE(sphinx_node_set_key(&subject, _keys->private_key, true, false) == 0);
    if (!(first & 128) || sphinx_node_missing(&subject)) {
        REQUIRE(sphinx_node_set_time(&subject, UNIX_MS) == 0);
    }
    REQUIRE(sphinx_node_start(&subject) == 0);
}

void subject_input(const uint8_t *datagram, size_t length)
{
    subject_input_from(SUBJECT_ID + 1, datagram, length);
}

void subject_input_from(unsigned id, const uint8_t *datagram, size_t length)
{
    uint8_t *copy = malloc(length);

    REQUIRE(copy);
    memcpy(copy, datagram, length);
    sphinx_node_input(&subject, &_nodes[id - 1].endpoint, copy, length);
    free(copy);
}

void subject_run(unsigned ms)
{
    uint64_t end = _now + ms;

    for (unsigned steps = 0;; steps++) {
        uint64_t due = sphinx_node_step(&subject);
        if (due > end) {
            break;
        }
        REQUIRE(steps < 10000);
        _now = due > _now ? due : _now;
    }
    _now = end;
}

void subject_send(input_t *input)
{
    uint8_t data[UINT8_MAX];
    size_t length = input_byte(input);
    sphinx_id_t id;

    memset(data, 'm', sizeof(data));
    _in_flight += sphinx_node_send(&subject, SUBJECT_SERVER, data, length, _result, NULL, &id) == 0;
}

const uint8_t *subject_seal(uint8_t *packet, unsigned seal, uint32_t epoch, uint16_t route)
{
    static uint8_t key[SPHINX_KEY_SIZE];
    const sphinx_format_t *format = &subject_engine()->format;

    memcpy(packet, _keys->alphas[seal], SPHINX_KEY_SIZE);
    memcpy(key, _keys->secrets[seal], SPHINX_KEY_SIZE);
    sphinx_put(packet + SPHINX_BETA, route, 2);
    REQUIRE(sphinx_derive(format, SPHINX_PURPOSE_HOP, key) == 0);
    REQUIRE(sphinx_stream_xor(key, SPHINX_LABEL_HEADER, packet + SPHINX_BETA, 2) == 0);
    REQUIRE(sphinx_header_mac(format, key, epoch, packet, packet + SPHINX_GAMMA) == 0);
    return key;
}

void subject_finish(void)
{
    const sphinx_core_t *core = &subject.core;
    uint8_t packet[SPHINX_PACKET_MAX] = { 0 };

    if (!core->has_time) {
        REQUIRE(sphinx_node_set_time(&subject, UNIX_MS) == 0);
    }
    /* a full table of replay tags refuses packets until its epoch ends */
    subject_run(1000 * EPOCH_S);
    /* with cover traffic, each try of a message waits for its turn */
    for (unsigned epochs = 0; _in_flight > 0; epochs++) {
        REQUIRE(epochs < 10);
        subject_run(1000 * EPOCH_S);
    }
    if (core->self->roles & PKI_ROLE_MIX) {
        uint32_t epoch = (uint32_t)(sphinx_time(core, _now) / 1000 / EPOCH_S);
        uint32_t forwarded = core->stats.forwarded;
        subject_seal(packet, SUBJECT_SEALS, epoch, SUBJECT_ID + 1);
        subject_input(packet, subject_engine()->format.size);
        subject_run(0);
        REQUIRE(core->stats.forwarded == forwarded + 1);
    }
    subject_stop();
}

void subject_stop(void)
{
    const sphinx_stats_t *stats = &subject.core.stats;

    sphinx_node_deinit(&subject);
    REQUIRE(_in_flight == 0);
    REQUIRE(stats->accepted == stats->acknowledged + stats->discarded);
}
