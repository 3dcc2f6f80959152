/* SPDX-License-Identifier: LGPL-2.1-only */

/* Datagrams of any length, and packets with any content under a good header or reply token. */

#include <string.h>

#include "subject.h"

#define ZEROS 16 /* at the start of a payload */

static void _raw(input_t *input)
{
    uint8_t datagram[2 * UINT8_MAX + 1] = { 0 };
    size_t length = input_byte(input);

    length = length % 2 ? subject_engine()->format.size : length + input_byte(input);
    input_read(input, datagram, length < SPHINX_BETA ? length : SPHINX_BETA);
    subject_input(datagram, length);
}

/* id, kind, length and the first byte of data; rarely, the zeros too */
static void _fill_payload(input_t *input, uint8_t *packet)
{
    uint8_t *payload = sphinx_payload_of(&subject_engine()->format, packet);

    payload[0] = input_byte(input) == UINT8_MAX;
    input_read(input, payload + ZEROS, SPHINX_PAYLOAD_EXTRA + 1 - ZEROS);
}

static void _sealed(input_t *input)
{
    const sphinx_format_t *format = &subject_engine()->format;
    uint8_t packet[SPHINX_PACKET_MAX] = { 0 };
    uint8_t choice = input_byte(input);
    uint8_t next = input_byte(input);
    uint16_t route = (next % 8) | ((next & 8) ? SPHINX_DELIVER : 0);
    uint32_t epoch = subject_engine()->replay.epoch - (uint32_t)(choice / SUBJECT_SEALS % 4) + 1;

    _fill_payload(input, packet);
    const uint8_t *key = subject_seal(packet, choice % SUBJECT_SEALS, epoch, route);
    REQUIRE(sphinx_payload_encrypt(format, key, SPHINX_LABEL_PAYLOAD, packet) == 0);
    subject_input(packet, format->size);
}

/* what a server that lies could answer */
static void _reply(input_t *input)
{
    const sphinx_format_t *format = &subject_engine()->format;
    uint8_t choice = input_byte(input);
    const sphinx_reply_keys_entry_t *entry =
        &subject_engine()->reply_keys[choice % subject.core.options.reply_keys];
    uint8_t packet[SPHINX_PACKET_MAX] = { 0 };

    _fill_payload(input, packet);
    if (choice < 128) {
        memcpy(sphinx_payload_of(format, packet) + ZEROS, entry->id.bytes, SPHINX_ID_SIZE);
    }
    memcpy(packet + SPHINX_GAMMA, entry->keys.token, SPHINX_MAC_SIZE);
    REQUIRE(sphinx_payload_encrypt(format, entry->keys.keys[0], SPHINX_LABEL_REPLY, packet) == 0);
    for (unsigned mix = 1; mix <= entry->keys.mixes; mix++) {
        const uint8_t *key = entry->keys.keys[mix];
        REQUIRE(sphinx_payload_decrypt(format, key, SPHINX_LABEL_PAYLOAD, packet) == 0);
    }
    subject_input(packet, format->size);
}

static void _wait(input_t *input)
{
    subject_run(40 * input_byte(input));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t length)
{
    static void (*const actions[])(input_t *) = { _raw, _sealed, _reply, _wait, subject_send };
    input_t input = { data, length };

    subject_start(&input);
    while (input.length > 0) {
        actions[input_byte(&input) % (sizeof(actions) / sizeof(*actions))](&input);
    }
    subject_finish();
    return 0;
}
