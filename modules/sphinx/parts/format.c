/* SPDX-License-Identifier: LGPL-2.1-only */

/* A part's header, and the parts of a whole. */

#include <string.h>

#include "internal.h"

enum {
    TYPE = 4,
    ID = 5,
    SIZE = 12,
    INDEX = 14
};

static const uint8_t _mark[TYPE] = { 0xff, 0x50, 0xc1, 0x01 };

bool sphinx_part_has_mark(const uint8_t *data, size_t length)
{
    return length >= sizeof(_mark) && sphinx_equal(data, _mark, sizeof(_mark));
}

/* Whatever message_size is: parts may be under way while a new directory changes it. */
bool sphinx_part_is_marked(const sphinx_node_t *node, const uint8_t *data, size_t length)
{
    return node->core.directory->version > 1 && sphinx_part_has_mark(data, length);
}

sphinx_part_t sphinx_part_read(const uint8_t *data, size_t length)
{
    sphinx_part_t part = { 0 };

    if (length >= SPHINX_PART_HEADER) {
        part.type = data[TYPE];
        memcpy(&part.id, data + ID, sizeof(part.id));
        part.size = (uint16_t)sphinx_get(data + SIZE, 2);
        part.index = (uint16_t)sphinx_get(data + INDEX, 2);
        part.data = data + SPHINX_PART_HEADER;
        part.length = length - SPHINX_PART_HEADER;
    }
    return part;
}

size_t sphinx_part_write(const sphinx_part_t *part, uint8_t *out)
{
    memcpy(out, _mark, sizeof(_mark));
    out[TYPE] = part->type;
    memcpy(out + ID, &part->id, sizeof(part->id));
    sphinx_put(out + SIZE, part->size, 2);
    sphinx_put(out + INDEX, part->index, 2);
    if (part->length > 0) {
        memcpy(out + SPHINX_PART_HEADER, part->data, part->length);
    }
    return SPHINX_PART_HEADER + part->length;
}

void sphinx_whole_begin(const sphinx_node_t *node, sphinx_whole_t *whole,
                        sphinx_whole_state_t state, const sphinx_id_t *id, size_t size)
{
    whole->state = state;
    whole->step = (uint8_t)(node->core.directory->params.data_size - SPHINX_PART_HEADER);
    whole->id = *id;
    whole->size = (uint16_t)size;
    whole->missing = (uint16_t)sphinx_part_count(whole);
}

unsigned sphinx_part_count(const sphinx_whole_t *whole)
{
    return (whole->size + whole->step - 1) / whole->step;
}

sphinx_part_t sphinx_part_of(const sphinx_whole_t *whole, sphinx_part_type_t type, unsigned index)
{
    sphinx_part_t part = { type, whole->id, whole->size, (uint16_t)index, NULL, 0 };
    size_t start = index * whole->step;

    if (start < whole->size) {
        part.data = whole->bytes + start;
        part.length = whole->size - start < whole->step ? whole->size - start : whole->step;
    }
    return part;
}

bool sphinx_part_put(sphinx_whole_t *whole, const sphinx_part_t *part, unsigned index)
{
    if (part->length == 0 || part->length != sphinx_part_of(whole, 0, index).length ||
        part->size != whole->size || !sphinx_equal(&part->id, &whole->id, sizeof(part->id))) {
        return false;
    }
    memcpy(whole->bytes + index * whole->step, part->data, part->length);
    return true;
}
