/* SPDX-License-Identifier: LGPL-2.1-only */

/* Time and block requests from anyone, forged answers, and good answers from a clock that tells any
 * time. */

#include <string.h>

#include "subject.h"

#define SIZE        41
#define ANSWER_TIME (1 + SPHINX_NONCE_SIZE)
#define ANSWER_MAC  (ANSWER_TIME + 8)

static uint64_t _time(void)
{
    return sphinx_time(&subject.core, sphinx_node_now(&subject));
}

static void _request(input_t *input)
{
    uint8_t request[SIZE] = { 2 };

    input_read(input, request + 1, 4);
    subject_input(request, sizeof(request));
}

static void _forgery(input_t *input)
{
    uint8_t answer[SIZE] = { 3 };
    uint64_t before = _time();

    memcpy(answer + 1, subject_engine()->clock.ask.nonce, SPHINX_NONCE_SIZE);
    input_read(input, answer + ANSWER_TIME, SIZE - ANSWER_TIME);
    subject_input(answer, sizeof(answer));
    REQUIRE(_time() == before);
}

static void _answer(input_t *input)
{
    const sphinx_clock_t *clock = &subject_engine()->clock;
    uint8_t answer[SIZE] = { 3 };
    uint8_t covered[4 + ANSWER_MAC] = { 3, 0, SUBJECT_ID, 0, (uint8_t)clock->ask.clock };
    uint8_t mac[SPHINX_KEY_SIZE];
    uint8_t step = input_byte(input);
    uint64_t before = _time();
    bool may_jump = !subject.core.has_time || clock->ask.doubted;

    memcpy(answer + 1, clock->ask.nonce, SPHINX_NONCE_SIZE);
    if (step == 0) {
        input_read(input, answer + ANSWER_TIME, 8);
    }
    else {
        sphinx_put(answer + ANSWER_TIME, before + 100 * (uint64_t)step - 12800, 8);
    }
    memcpy(covered + 5, answer + 1, ANSWER_MAC - 1);
    REQUIRE(sphinx_hmac(clock->ask.key, SPHINX_KEY_SIZE, covered, sizeof(covered), mac) == 0);
    memcpy(answer + ANSWER_MAC, mac, SPHINX_MAC_SIZE);
    subject_input(answer, sizeof(answer));
    REQUIRE(may_jump || _time() - before <= 1000 * subject_directory.params.skew_s);
}

/* a block request or answer of any length, with the key or the nonce that gets it further */
static void _block(input_t *input)
{
    uint8_t datagram[255] = { 4 + input_byte(input) % 2 };
    size_t length = input_byte(input);

    input_read(input, datagram + 9, 18);
    if (datagram[0] == 4) {
        sphinx_put(datagram + 1, SUBJECT_ID, 2);
        memcpy(datagram + 3, pki_by_id(&subject_directory, SUBJECT_ID)->public_key, 8);
    }
    else {
        memcpy(datagram + 1, subject_engine()->refresh.nonce, SPHINX_REFRESH_NONCE_SIZE);
    }
    subject_input(datagram, length);
}

static void _wait(input_t *input)
{
    subject_run(20 * input_byte(input));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t length)
{
    static void (*const actions[])(input_t *) = { _request, _forgery, _answer, _wait, _block };
    input_t input = { data, length };

    subject_start(&input);
    while (input.length > 0) {
        actions[input_byte(&input) % (sizeof(actions) / sizeof(*actions))](&input);
    }
    subject_finish();
    return 0;
}
