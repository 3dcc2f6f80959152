/* SPDX-License-Identifier: LGPL-2.1-only */

/* What the network of rounds.c shares with its dishonest party, rounds_spoil.c. */

#pragma once

#include "rounds/format/datagram.h"
#include "rounds/wired.h"
#include "subject.h"

#define LETTER_MAX 2048

/* A node's id is one more. */
enum {
    SENSOR,
    PEER,
    FIRST_MIX,
    MIDDLE_MIX,
    LAST_MIX,
    SERVER,
    GATEWAY,
    NODES
};

/* beside the kinds of wired messages */
#define DATAGRAM 0

typedef struct {
    unsigned kind, from, to;
    size_t length;
    uint8_t data[LETTER_MAX];
} letter_t;

/* Takes the private keys of the two sensors, so that what is spoilt gets past the MACs */
void spoil_prepare(const pki_directory_t *dir, const uint8_t keys[][PKI_KEY_SIZE]);

/* Sees each letter as it is sent */
void spoil_overhear(const letter_t *letter);

/* Changes a letter as the input says */
void spoil(letter_t *letter, input_t *input);

/* Makes a gateway's answer claim newer routes */
void spoil_serial(letter_t *letter);
