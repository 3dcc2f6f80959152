/* SPDX-License-Identifier: LGPL-2.1-only */

/* The storage of the module sphinx_storage: files beside those of RIOT's persistent keys. */

#include <fcntl.h>

#include "internal.h"
#include "vfs.h"
#include "vfs_default.h"

#define TEMPORARY VFS_DEFAULT_DATA "/sphinx.dir.new"

static const char *const _names[] = {
    [SPHINX_STORED_DIRECTORY] = VFS_DEFAULT_DATA "/sphinx.dir",
    [SPHINX_STORED_HISTORY] = VFS_DEFAULT_DATA "/sphinx.history",
};

bool sphinx_storage_save(sphinx_stored_t what, const pki_bytes_t *parts, size_t count)
{
    int file = vfs_open(TEMPORARY, O_CREAT | O_TRUNC | O_WRONLY, 0);
    bool written = true;

    if (file < 0) {
        return false;
    }
    for (size_t i = 0; i < count && written; i++) {
        written = vfs_write(file, parts[i].data, parts[i].length) == (ssize_t)parts[i].length;
    }
    /* after a power cut, the file is the old one or the new one */
    return vfs_close(file) == 0 && written && vfs_rename(TEMPORARY, _names[what]) == 0;
}

int sphinx_storage_load(sphinx_stored_t what, pki_bytes_t *bytes)
{
    int file = vfs_open(_names[what], O_RDONLY, 0);
    uint8_t piece[32];
    ssize_t length;

    *bytes = (pki_bytes_t){ NULL, 0 };
    if (file < 0) {
        return file;
    }
    while ((length = vfs_read(file, piece, sizeof(piece))) > 0 &&
           sphinx_board_stage(NULL, bytes->length, piece, (size_t)length)) {
        bytes->length += (size_t)length;
    }
    vfs_close(file);
    bytes->data = sphinx_board_staged(NULL);
    return length > 0 ? -EFBIG : (int)length;
}

bool sphinx_storage_erase(void)
{
    int history = vfs_unlink(_names[SPHINX_STORED_HISTORY]);
    int directory = vfs_unlink(_names[SPHINX_STORED_DIRECTORY]);

    return (history == 0 || history == -ENOENT) && (directory == 0 || directory == -ENOENT);
}
