/* SPDX-License-Identifier: LGPL-2.1-only */

#include <string.h>

#include "record.h"

#define AGE    SPHINX_ID_SIZE
#define KIND   (AGE + 2)
#define LENGTH (KIND + 1)

size_t sphinx_record_write(const sphinx_record_t *record, uint8_t *out)
{
    memcpy(out, record->id.bytes, SPHINX_ID_SIZE);
    sphinx_put(out + AGE, record->age, 2);
    out[KIND] = record->kind;
    out[LENGTH] = record->length;
    if (record->length) {
        memcpy(out + SPHINX_RECORD_EXTRA, record->data, record->length);
    }
    return SPHINX_RECORD_SIZE((size_t)record->length);
}

int sphinx_record_read(const uint8_t *in, size_t room, sphinx_record_t *record)
{
    if (room < SPHINX_RECORD_EXTRA || in[KIND] == SPHINX_RECORD_END) {
        return 0;
    }
    memcpy(record->id.bytes, in, SPHINX_ID_SIZE);
    record->age = (uint16_t)sphinx_get(in + AGE, 2);
    record->kind = in[KIND];
    record->length = in[LENGTH];
    record->data = in + SPHINX_RECORD_EXTRA;
    if (SPHINX_RECORD_SIZE((size_t)record->length) > room) {
        return -EBADMSG;
    }
    return SPHINX_RECORD_SIZE(record->length);
}
