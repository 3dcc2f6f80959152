/* SPDX-License-Identifier: LGPL-2.1-only */

/* The dishonest party on each link. Besides changing bytes, it makes what a fuzzer would never
 * find: packets with any records, batches of any size, and valid tickets for any mark. */

#include <string.h>

#include "pki/periods.h"
#include "rounds.h"
#include "rounds/message.h"

#define MAC_SIZE SPHINX_MEMBER_MAC_SIZE

typedef struct {
    uint8_t with_gateway[SPHINX_KEY_SIZE];
    sphinx_mix_keys_t with_mixes;
    uint8_t digest[SPHINX_KEY_SIZE]; /* of its last request */
    sphinx_query_t query;            /* that request */
} member_t;

static const pki_directory_t *_dir;
static member_t _members[2];

void spoil_prepare(const pki_directory_t *dir, const uint8_t keys[][PKI_KEY_SIZE])
{
    _dir = dir;
    for (unsigned i = SENSOR; i <= PEER; i++) {
        psa_key_id_t key;

        REQUIRE(!sphinx_key_import(PKI_SUITE_X25519, keys[i], &key));
        REQUIRE(!sphinx_member_key(dir, SPHINX_MEMBER_GATEWAY, key, dir->nodes[GATEWAY].public_key,
                                   _members[i].with_gateway));
        for (unsigned mix = FIRST_MIX; mix <= LAST_MIX; mix++) {
            REQUIRE(!sphinx_member_key(dir, SPHINX_MEMBER_MIX, key, dir->nodes[mix].public_key,
                                       _members[i].with_mixes.of[mix - FIRST_MIX]));
        }
        sphinx_key_destroy(key);
    }
}

static member_t *_member(const letter_t *letter)
{
    return &_members[letter->from == GATEWAY ? letter->to : letter->from];
}

void spoil_overhear(const letter_t *letter)
{
    if (letter->kind == DATAGRAM && letter->from != GATEWAY &&
        sphinx_query_read(letter->data, letter->length, &_member(letter)->query)) {
        REQUIRE(!sphinx_hmac(_member(letter)->with_gateway, SPHINX_KEY_SIZE, letter->data,
                             letter->length - MAC_SIZE, _member(letter)->digest));
    }
}

static void _sign(letter_t *letter)
{
    const member_t *member = _member(letter);
    const bool is_answer = letter->from == GATEWAY;
    uint8_t mac[SPHINX_KEY_SIZE];

    if (letter->length < MAC_SIZE || letter->data[0] == TYPE_OFFER) {
        return;
    }
    REQUIRE(!sphinx_hmac(is_answer ? member->digest + MAC_SIZE : member->with_gateway,
                         is_answer ? SPHINX_ANSWER_KEY_SIZE : SPHINX_KEY_SIZE, letter->data,
                         letter->length - MAC_SIZE, mac));
    memcpy(letter->data + letter->length - MAC_SIZE, mac, MAC_SIZE);
}

static void _change_bytes(letter_t *letter, input_t *input, uint8_t how)
{
    if (how & 1) {
        letter->length = 2U * input_byte(input) + (how >> 7);
    }
    for (unsigned i = 0; i < (how >> 2 & 7U); i++) {
        unsigned at = input_byte(input);
        letter->data[at] ^= input_byte(input);
    }
    if (letter->kind == DATAGRAM && !(how & 2)) {
        _sign(letter);
    }
}

/* Other numbers of rows and entries, and a length that fits them */
static void _change_counts(letter_t *letter, input_t *input)
{
    const size_t data_size = _dir->params.data_size;
    size_t row = letter->to == GATEWAY ? SPHINX_TICKET_ROW_SIZE : SPHINX_TICKET_SIZE;
    size_t entry = SPHINX_ROUND_REPLY_EXTRA + data_size;
    sphinx_header_t header;

    if (sphinx_header_read(letter->kind, letter->data, letter->length, &header)) {
        return;
    }
    if (letter->from == GATEWAY) {
        row = SPHINX_HAIL_SIZE;
        entry = SPHINX_HAIL_SIZE + SPHINX_SUBMISSION_SIZE(_dir->params.max_mixes, data_size);
    }
    else if (letter->kind == SPHINX_WIRED_REQUEST) {
        row = letter->to == SERVER ? 0 : SPHINX_GROUP_ROW_SIZE;
        entry = SPHINX_ROUND_PACKET_SIZE(data_size);
    }
    const size_t length = letter->length;
    letter->length -= header.rows * row + header.count * entry;
    header.rows = input_byte(input) % 4;
    header.count = input_byte(input) % 8;
    letter->length += header.rows * row + header.count * entry;
    for (size_t i = length; i < letter->length; i++) {
        letter->data[i] = i >= entry ? letter->data[i - entry] : 0; /* copies of the last one */
    }
    sphinx_header_write(&header, letter->data);
}

static void _change_records(letter_t *letter, input_t *input)
{
    const member_t *member = _member(letter);
    const uint32_t start = member->query.round;
    uint8_t *submission = letter->data + SPHINX_UPLOAD_HEAD;
    sphinx_hop_keys_t keys;
    sphinx_round_t round;

    REQUIRE(!sphinx_round_init(&round, _dir, start));
    input_read(input, sphinx_submission_records(&round, submission),
               SPHINX_RECORD_SIZE((size_t)round.data_size));
    REQUIRE(!sphinx_submission_seal(&round, letter->from + 1,
                                    pki_key_set(_dir, start / _dir->params.key_period_s),
                                    &member->with_mixes, submission, &keys));
    _sign(letter);
}

/* Another time, with a valid ticket for any mark near it */
static void _change_ticket(letter_t *letter, input_t *input)
{
    const member_t *member = _member(letter);
    const uint32_t round_s = _dir->params.round_s;
    sphinx_gateway_answer_t answer;
    sphinx_round_t round;
    uint8_t changed[SPHINX_EXCHANGE_MAX];

    REQUIRE(sphinx_answer_read(letter->data, letter->length, &answer));
    answer.time += (uint64_t)((int8_t)input_byte(input) * 125 * (int64_t)round_s);
    const uint32_t start = member->query.type == TYPE_UPLOAD
                               ? member->query.round + round_s
                               : sphinx_round_of(answer.time, round_s);
    const uint8_t mark = input_byte(input);
    answer.ticket = (sphinx_ticket_t){
        .mark = { .kind = mark % 4, .round = start + round_s - mark / 4 % 16 * round_s },
    };
    REQUIRE(!sphinx_round_init(&round, _dir, start));
    for (unsigned place = 0; place < round.mixes; place++) {
        REQUIRE(!sphinx_ticket_sign(&round, member->with_mixes.of[place], answer.ticket.mark,
                                    answer.ticket.value));
    }
    letter->length = sphinx_answer_write(&answer, member->digest + MAC_SIZE, changed);
    memcpy(letter->data, changed, letter->length);
}

void spoil(letter_t *letter, input_t *input)
{
    const uint8_t how = input_byte(input);
    const bool is_crafted = how >> 5 == 3;

    if (is_crafted && letter->kind != DATAGRAM) {
        _change_counts(letter, input);
    }
    else if (is_crafted && letter->data[0] == TYPE_UPLOAD) {
        _change_records(letter, input);
    }
    else if (is_crafted && letter->data[0] == TYPE_RESPONSE) {
        _change_ticket(letter, input);
    }
    _change_bytes(letter, input, how);
}

void spoil_serial(letter_t *letter)
{
    if (letter->data[0] != TYPE_OFFER) {
        letter->data[letter->data[0] == TYPE_BLOCK ? 4 : 14]++;
        _sign(letter);
    }
}
