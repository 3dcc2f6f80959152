/* SPDX-License-Identifier: LGPL-2.1-only */

#include <string.h>

#include "flash.h"

static void _flush(sphinx_writer_t *writer)
{
    const uint8_t *at = writer->area.start + writer->written;
    size_t used = writer->length - writer->written;

    memset((uint8_t *)writer->block + used, 0xff, SPHINX_FLASH_BLOCK - used);
    if (writer->written % sphinx_flash_page_size == 0) {
        sphinx_flash_erase(at);
    }
    sphinx_flash_program(at, writer->block);

    uint8_t difference = 0; /* the bytes may be a key */
    for (size_t i = 0; i < SPHINX_FLASH_BLOCK; i++) {
        difference |= at[i] ^ ((const uint8_t *)writer->block)[i];
    }
    writer->failed |= difference != 0;
    writer->written += SPHINX_FLASH_BLOCK;
}

bool sphinx_writer_append(sphinx_writer_t *writer, const void *data, size_t length)
{
    const uint8_t *bytes = data;

    writer->failed |=
        writer->written > writer->length || length > writer->area.size - writer->length;
    for (size_t i = 0; i < length && !writer->failed; i++) {
        /* a full block waits for the next byte, so that a block's worth can stay out of the flash
         */
        if (writer->length - writer->written == SPHINX_FLASH_BLOCK) {
            _flush(writer);
        }
        ((uint8_t *)writer->block)[writer->length++ - writer->written] = bytes[i];
    }
    return !writer->failed;
}

bool sphinx_writer_finish(sphinx_writer_t *writer)
{
    if (!writer->failed && writer->length > writer->written) {
        _flush(writer);
    }
    return !writer->failed;
}
