/* SPDX-License-Identifier: LGPL-2.1-only */

#include <string.h>

#include "board.h"

/* a stored directory comes back through here, with its head */
static uint8_t _bytes[SPHINX_BOARD_HEAD_MAX + CONFIG_SPHINX_STAGE_SIZE];
static size_t _length;

bool sphinx_board_stage(void *arg, size_t offset, const uint8_t *data, size_t length)
{
    (void)arg;
    if (offset == 0) {
        sphinx_wipe(_bytes, _length);
        _length = 0;
    }
    if (offset != _length || length > sizeof(_bytes) - offset) {
        return false;
    }
    if (length > 0) {
        memcpy(_bytes + offset, data, length);
    }
    _length += length;
    return true;
}

const uint8_t *sphinx_board_staged(void *arg)
{
    (void)arg;
    return _bytes;
}
