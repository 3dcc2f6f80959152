/* SPDX-License-Identifier: LGPL-2.1-only */

#pragma once

/* A message in a packet. Records follow each other, and zeros fill the rest.
 *
 * record   | id (7) | age (2) | kind (1) | length (1) | data |
 */

#include "packet/crypto.h"

#define SPHINX_RECORD_EXTRA        11 /* bytes of a record that are not data */
#define SPHINX_RECORD_SIZE(length) (SPHINX_RECORD_EXTRA + (length))
#define SPHINX_AGE_MAX             UINT16_MAX /* stands for this many rounds, or more */

enum {
    SPHINX_RECORD_END, /* no record: the rest is padding */
    SPHINX_RECORD_MESSAGE,
};

typedef struct {
    sphinx_id_t id; /* the same whenever the message is repeated */
    uint16_t age;   /* rounds from the tick that stamped it to its packet */
    uint8_t kind;
    uint8_t length;
    const uint8_t *data;
} sphinx_record_t;

/* Returns the bytes written */
size_t sphinx_record_write(const sphinx_record_t *record, uint8_t *out);

/* Reads the record at the start of `room` bytes, in which its data stays. Returns its size, 0 if
 * there is no further record, or -EBADMSG if it is longer than the room. */
int sphinx_record_read(const uint8_t *in, size_t room, sphinx_record_t *record);
