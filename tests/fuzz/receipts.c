/* SPDX-License-Identifier: LGPL-2.1-only */

/* Receipts at any moment, for whatever a cell of the pool holds, whole or damaged. */

#include <string.h>

#include "continuous/internal.h"
#include "subject.h"

#define RECEIPT_SIZE (1 + SPHINX_MAC_SIZE)

static void _receipt(input_t *input)
{
    const sphinx_cell_t *cell =
        sphinx_pool_cell(subject_engine(), input_byte(input) % subject.core.options.pool);
    uint8_t receipt[RECEIPT_SIZE] = { 1 };
    uint8_t damage = input_byte(input);
    uint8_t state = cell->state;
    bool on_the_air = cell->tries > 0;
    unsigned from = SUBJECT_ID + 1 + damage % SUBJECT_PEERS;
    bool from_next_hop = from == cell->next;

    memcpy(receipt + 1, cell->packet + SPHINX_GAMMA, SPHINX_MAC_SIZE);
    if (damage < RECEIPT_SIZE) {
        receipt[damage] ^= input_byte(input) | 1;
    }
    subject_input_from(from, receipt, sizeof(receipt));
    if (damage < RECEIPT_SIZE || !on_the_air || !from_next_hop) {
        REQUIRE(cell->state == state);
    }
}

static void _packet(input_t *input)
{
    uint8_t packet[SPHINX_PACKET_MAX] = { 0 };

    subject_seal(packet, input_byte(input) % SUBJECT_SEALS, subject_engine()->replay.epoch,
                 SUBJECT_ID + 1);
    subject_input(packet, subject_engine()->format.size);
}

/* a single step, so that receipts also meet packets that are half built */
static void _step(input_t *input)
{
    (void)input;
    sphinx_node_step(&subject);
}

static void _wait(input_t *input)
{
    subject_run(4 * input_byte(input));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t length)
{
    static void (*const actions[])(input_t *) = { _receipt, _packet, _step, _wait, subject_send };
    input_t input = { data, length };

    subject_start(&input);
    while (input.length > 0) {
        actions[input_byte(&input) % (sizeof(actions) / sizeof(*actions))](&input);
    }
    subject_finish();
    return 0;
}
