/* SPDX-License-Identifier: LGPL-2.1-only */

/* The node that every fuzz target works on, and what must hold whatever it is fed. */

#pragma once

#include "continuous/state.h"
#include "shell/shell.h"

#define SUBJECT_ID     1
#define SUBJECT_PEERS  5 /* with the ids that follow */
#define SUBJECT_SERVER 5
#define SUBJECT_SEALS  16

#define REQUIRE(condition) ((condition) ? (void)0 : subject_fail(#condition, __FILE__, __LINE__))

/* what is left of the fuzzer's input; past its end, it reads as zeros */
typedef struct {
    const uint8_t *data;
    size_t length;
} input_t;

extern sphinx_node_t subject;
extern pki_directory_t subject_directory;

static inline const sphinx_continuous_t *subject_engine(void)
{
    return subject.state;
}

uint8_t input_byte(input_t *input);
void input_read(input_t *input, uint8_t *out, size_t length);

_Noreturn void subject_fail(const char *condition, const char *file, int line);

/* Starts a node whose roles, suite and parameters come from the input's first two bytes. */
void subject_start(input_t *input);

/* Hands over a datagram, in a block of its exact size so that ASan sees a read past its end. */
void subject_input(const uint8_t *datagram, size_t length);

/* The same, from the node with this id. */
void subject_input_from(unsigned id, const uint8_t *datagram, size_t length);

void subject_run(unsigned ms);
void subject_send(input_t *input);

/* The header for a packet whose beta, once decrypted, starts with this route. Each seal has its own
 * alpha; the hop's key is returned. */
const uint8_t *subject_seal(uint8_t *packet, unsigned seal, uint32_t epoch, uint16_t route);

/* Requires that the node serves good traffic again, and then stops it. */
void subject_finish(void);

/* Requires that each accepted message has had exactly one result. */
void subject_stop(void);

/* Each target has this. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t length);
