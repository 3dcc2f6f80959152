/* SPDX-License-Identifier: LGPL-2.1-only */

/* A whole continuous cascade, with damaged marks and notes, losses, reboots and steps of
 * its clocks. Afterwards the group must get through again, and nothing has arrived twice. */

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "continuous/cascade/internal.h"
#include "subject.h"

#define NODES        5
#define SERVER       4 /* the id of the first; the next node is one too */
#define PERIOD_S     2
#define UNIX_MS      1800000000000
#define BLOCKS_MAX   16
#define LETTERS_MAX  32
#define MESSAGES_MAX 1024

typedef struct {
    sphinx_node_t node;
    void *blocks[BLOCKS_MAX];
    size_t block_count;
    uint8_t key[PKI_KEY_SIZE];
} member_t;

typedef struct {
    unsigned from;
    unsigned to;
    size_t length;
    uint8_t data[SPHINX_PACKET_MAX + SPHINX_PERIOD_MARK_SIZE];
} letter_t;

typedef struct {
    uint8_t results;
    bool acknowledged;
    bool delivered;
} message_t;

static const uint8_t _roles[NODES] = {
    PKI_ROLE_MIX | PKI_ROLE_CLOCK | PKI_ROLE_CLIENT,
    PKI_ROLE_MIX,
    PKI_ROLE_CLIENT,
    PKI_ROLE_SERVER,
    PKI_ROLE_SERVER | PKI_ROLE_CLIENT,
};
static pki_node_t _entries[NODES];
static const pki_directory_t _directory = {
    .version = PKI_VERSION,
    .nodes = _entries,
    .count = NODES,
    .params = {
        .suite = PKI_SUITE_X25519,
        .min_mixes = 2,
        .max_mixes = 2,
        .data_size = 39,
        .epoch_s = PERIOD_S,
        .skew_s = 1,
        .phase_ms = 300,
        .answer_ms = 200,
        .timeout_ms = 1000 * PERIOD_S,
        .tries = 4,
        .link_ms = 70,
        .group = 3,
    },
};
static member_t _members[NODES];

static struct {
    uint64_t now;
    input_t *input;
    unsigned deaf;   /* a bit for each node that gets nothing */
    unsigned spoilt; /* a bit for each node whose next note or upload is damaged */
    letter_t letters[LETTERS_MAX];
    size_t letter_count;
    message_t messages[MESSAGES_MAX];
    uint16_t message_count;
} _net;

void sim_seed(uint64_t seed);

static uint64_t _read_clock(void *arg)
{
    (void)arg;
    return _net.now;
}

/* each table is a block of its own, for ASan */
static void *_allocate(void *arg, size_t size)
{
    member_t *member = arg;

    REQUIRE(member->block_count < BLOCKS_MAX);
    return member->blocks[member->block_count++] = calloc(1, size);
}

static void _release(void *arg)
{
    member_t *member = arg;

    while (member->block_count > 0) {
        free(member->blocks[--member->block_count]);
    }
}

static int _open(void *arg, const pki_node_t *self)
{
    (void)arg;
    (void)self;
    return 0;
}

static void _close(void *arg)
{
    (void)arg;
}

/* Changes one byte of a note or of an upload's mark, or now and then any byte, or the length. */
static void _damage(letter_t *letter)
{
    const size_t span =
        letter->length == SPHINX_NOTE_SIZE ? SPHINX_NOTE_SIZE : SPHINX_PERIOD_MARK_SIZE;
    const uint8_t place = input_byte(_net.input);
    const uint8_t change = input_byte(_net.input);

    if (place == UINT8_MAX) {
        letter->length -= change % letter->length;
    }
    else {
        letter->data[letter->length - 1 - place % (place < 128 ? span : letter->length)] ^= change;
    }
}

static bool _transmit(void *arg, const pki_endpoint_t *to, const uint8_t *data, size_t length)
{
    const unsigned from = (unsigned)((member_t *)arg - _members);
    const sphinx_continuous_t *engine = _members[from].node.state;

    REQUIRE(_net.letter_count < LETTERS_MAX && length <= sizeof(_net.letters->data));
    letter_t *letter = &_net.letters[_net.letter_count++];
    *letter = (letter_t){ .from = from, .to = to->port - 1000U, .length = length };
    memcpy(letter->data, data, length);
    REQUIRE(letter->to < NODES && letter->to != from);
    if ((_net.spoilt >> from & 1) &&
        (length > engine->format.size ||
         (length == SPHINX_NOTE_SIZE && data[0] == SPHINX_TYPE_NOTE))) {
        _net.spoilt &= ~(1U << from);
        _damage(letter);
    }
    return true;
}

/* in a block of its exact size, so that ASan sees a read past its end */
static void _deliver(void)
{
    while (_net.letter_count > 0) {
        const letter_t letter = _net.letters[--_net.letter_count];
        uint8_t *copy = malloc(letter.length);

        REQUIRE(copy);
        memcpy(copy, letter.data, letter.length);
        if (!(_net.deaf >> letter.to & 1)) {
            sphinx_node_input(&_members[letter.to].node, &_entries[letter.from].endpoint, copy,
                              letter.length);
        }
        free(copy);
    }
}

static void _run(unsigned ms)
{
    const uint64_t end = _net.now + ms;

    for (unsigned steps = 0;; steps++) {
        uint64_t due = SPHINX_NEVER;

        REQUIRE(steps < 100000);
        for (member_t *member = _members; member < _members + NODES; member++) {
            sphinx_node_step(&member->node);
            _deliver();
        }
        for (member_t *member = _members; member < _members + NODES; member++) {
            due = sphinx_earlier(due, sphinx_node_deadline(&member->node));
        }
        if (due > end) {
            break;
        }
        _net.now = due > _net.now ? due : _net.now;
    }
    _net.now = end;
}

static bool _receive(const sphinx_id_t *id, const uint8_t *data, size_t length, void *arg)
{
    (void)id;
    (void)arg;
    REQUIRE(length == 2 && sphinx_get(data, 2) < _net.message_count);
    message_t *message = &_net.messages[sphinx_get(data, 2)];
    REQUIRE(!message->delivered);
    message->delivered = true;
    return false;
}

static void _result(const sphinx_result_t *result, void *arg)
{
    message_t *message = arg;

    REQUIRE(message->delivered || !result->acknowledged);
    message->results++;
    message->acknowledged = result->acknowledged;
}

/* NULL if it is refused */
static const message_t *_send(member_t *member, unsigned server)
{
    message_t *message = &_net.messages[_net.message_count];
    uint8_t data[2];

    REQUIRE(_net.message_count < MESSAGES_MAX);
    sphinx_put(data, _net.message_count, 2);
    if (sphinx_node_send(&member->node, server, data, sizeof(data), _result, message, NULL)) {
        return NULL;
    }
    _net.message_count++;
    return message;
}

static void _boot(member_t *member, bool is_first_boot)
{
    static const sphinx_host_t host = {
        .now = _read_clock,
        .allocate = _allocate,
        .release = _release,
        .open = _open,
        .close = _close,
        .transmit = _transmit,
        .built_in = &_directory,
    };
    /* a board's, with no room to spare */
    static const sphinx_options_t options = {
        .pool = 1,
        .recent = 1,
        .tags = 1,
        .ids = 1,
        .answers = 1,
        .messages = 1,
        .reply_keys = 1,
        .clients = 3,
        .ask_clocks = true,
    };

    sphinx_node_init(&member->node, &options, &host, member);
    sphinx_node_receive(&member->node, _receive, NULL);
    REQUIRE(sphinx_node_set_key(&member->node, member->key, is_first_boot, false) == 0);
    if (is_first_boot) {
        REQUIRE(sphinx_node_set_time(&member->node, UNIX_MS) == 0);
    }
    REQUIRE(sphinx_node_start(&member->node) == 0);
}

/* Nothing is stored here. So a server keeps its ids by not losing power, and the last of the mixes
 * that have the time keeps that. */
static void _reboot(member_t *member)
{
    const size_t index = (size_t)(member - _members);

    if (_roles[index] & PKI_ROLE_SERVER || (index < 2 && !_members[1 - index].node.core.has_time)) {
        sphinx_node_stop(&member->node);
        REQUIRE(sphinx_node_start(&member->node) == 0);
    }
    else {
        sphinx_node_deinit(&member->node);
        _boot(member, false);
    }
}

static void _begin(input_t *input)
{
    memset(&_net, 0, sizeof(_net));
    _net.input = input;
    sim_seed(1);
    REQUIRE(sphinx_crypto_init() == 0);
    for (unsigned i = 0; i < NODES; i++) {
        _entries[i] = (pki_node_t){ .id = i + 1, .roles = _roles[i], .endpoint.port = 1000 + i };
        _entries[i].group = (_roles[i] & PKI_ROLE_CLIENT) != 0;
        snprintf(_entries[i].name, sizeof(_entries[i].name), "n%u", i + 1);
        memset(_members[i].key, 0x11 + (int)i, PKI_KEY_SIZE);
        REQUIRE(sphinx_scalarmult(PKI_SUITE_X25519, _members[i].key,
                                  sphinx_base_of(PKI_SUITE_X25519), _entries[i].public_key) == 0);
    }
    for (unsigned i = 0; i < NODES; i++) {
        _boot(&_members[i], true);
    }
}

/* The low digit of an action is its kind, and the high one names a node. */
static void _act(uint8_t action, uint8_t value)
{
    member_t *member = &_members[(action >> 4) % NODES];

    switch ((action & 15) % 6) {
    case 0:
        _run(10U * value);
        break;
    case 1:
        _net.spoilt = value;
        break;
    case 2:
        _net.deaf = value;
        break;
    case 3:
        _send(member, SERVER + value % 2);
        break;
    case 4:
        _reboot(member);
        break;
    default:
        sphinx_node_set_time(&member->node, UNIX_MS + _net.now + 50U * value - 6400);
    }
}

/* The longest wait is that for the next request for the time, 200 `skew_s`. */
static void _require_recovery(void)
{
    const uint64_t end = _net.now + 500 * 1000;

    _net.deaf = _net.spoilt = 0;
    for (const message_t *message = NULL; !message || !message->acknowledged;) {
        REQUIRE(_net.now < end);
        if (!message || message->results > 0) {
            message = _send(&_members[2], SERVER);
        }
        _run(1000 * PERIOD_S);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t length)
{
    input_t input = { data, length };

    _begin(&input);
    while (input.length > 0) {
        const uint8_t action = input_byte(&input);
        _act(action, input_byte(&input));
    }
    _require_recovery();
    for (unsigned i = 0; i < NODES; i++) {
        sphinx_node_deinit(&_members[i].node);
    }
    for (unsigned i = 0; i < _net.message_count; i++) {
        REQUIRE(_net.messages[i].results == 1);
    }
    return 0;
}
