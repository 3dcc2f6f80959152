/* SPDX-License-Identifier: LGPL-2.1-only */

#pragma once

/* One part of a long message or answer. docs/specs/parts.md defines the fields.
 *
 * part     | ff 50 c1 01 | type (1) | id (7) | size (2) | index (2) | data |
 */

#include "packet/crypto.h"

#define SPHINX_PART_HEADER 16 /* bytes of a part before its data */

/* The parts that `length` bytes take, in packets with `data_size` bytes of data */
#define SPHINX_PART_COUNT(length, data_size) \
    (((length) + (data_size) - SPHINX_PART_HEADER - 1) / ((data_size) - SPHINX_PART_HEADER))

typedef enum {
    SPHINX_PART_DATA = 1,    /* to a server: a part of a message */
    SPHINX_PART_FETCH = 2,   /* to a server: asks for a part of an answer */
    SPHINX_PART_STORED = 3,  /* back: others are still missing */
    SPHINX_PART_REFUSED = 4, /* back: no room, or no such answer */
    SPHINX_PART_HEAD = 5,    /* back: an answer's first part; `index` is the server's id */
    SPHINX_PART_PIECE = 6,   /* back: a later one */
} sphinx_part_type_t;

typedef struct {
    uint8_t type;
    sphinx_id_t id;
    uint16_t size;
    uint16_t index;
    const uint8_t *data;
    size_t length;
} sphinx_part_t;

/* Whether data begins as a part does */
bool sphinx_part_has_mark(const uint8_t *data, size_t length);

/* Reads data that has the mark. The type is 0 if it is too short for a header. */
sphinx_part_t sphinx_part_read(const uint8_t *data, size_t length);

/* `out` has room for the header and the data. Returns their length. */
size_t sphinx_part_write(const sphinx_part_t *part, uint8_t *out);
