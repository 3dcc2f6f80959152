/* SPDX-License-Identifier: LGPL-2.1-only */

#include <errno.h>

#include "board.h"
#include "layout.h"

_Static_assert(SPHINX_FLASH_BLOCK + SPHINX_BOARD_HEAD_MAX + CONFIG_SPHINX_STAGE_SIZE <=
                   2 * SPHINX_FLASH_UNIT,
               "sphinx_flash holds a directory of at most 64 nodes: lower CONFIG_PKI_NODES_MAX");

static sphinx_area_t _area(sphinx_stored_t what)
{
    return what == SPHINX_STORED_DIRECTORY ? SPHINX_AREA_DIRECTORY : SPHINX_AREA_HISTORY;
}

bool sphinx_storage_save(sphinx_stored_t what, const pki_bytes_t *parts, size_t count)
{
    return sphinx_area_save(_area(what), parts, count);
}

int sphinx_storage_load(sphinx_stored_t what, pki_bytes_t *bytes)
{
    *bytes = sphinx_area_load(_area(what));
    return bytes->data ? 0 : sphinx_area_is_damaged(_area(what)) ? -EBADMSG : -ENOENT;
}

bool sphinx_storage_erase(void)
{
    const sphinx_area_t copies = { SPHINX_AREA_PARSED(0).start, 4 * SPHINX_FLASH_UNIT };

    bool erased = sphinx_area_erase(SPHINX_AREA_HISTORY);
    erased &= sphinx_area_erase(SPHINX_AREA_DIRECTORY);
    erased &= sphinx_board_erase_facts();
    return sphinx_area_erase(copies) && erased;
}
