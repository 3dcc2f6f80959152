/* SPDX-License-Identifier: LGPL-2.1-only */

/* Up to a block stays in RAM, so a private key on its way in leaves no copy in the flash. */

#include "board.h"
#include "layout.h"

static sphinx_writer_t _writer;

bool sphinx_board_stage(void *arg, size_t offset, const uint8_t *data, size_t length)
{
    (void)arg;
    if (offset == 0) {
        sphinx_wipe(&_writer, sizeof(_writer));
        _writer.area = SPHINX_AREA_STAGE;
    }
    return offset == _writer.length && sphinx_writer_append(&_writer, data, length);
}

const uint8_t *sphinx_board_staged(void *arg)
{
    (void)arg;
    if (_writer.length <= SPHINX_FLASH_BLOCK) {
        return (const uint8_t *)_writer.block;
    }
    return sphinx_writer_finish(&_writer) ? _writer.area.start : NULL;
}
