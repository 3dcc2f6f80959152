/* SPDX-License-Identifier: LGPL-2.1-only */

/* Takes the bytes of a deleted key off the flash chip, and leaves all files as they are.
 *
 * littlefs keeps a small file inside its folder's log. Each part of that log has two blocks, and
 * when the one in use is full, what is still alive is copied into the other. So a deleted file
 * stays in the block in use until that is full, then in the other one, and in any that has been let
 * go. */

#include <stdio.h>
#include <string.h>

#include "bitfield.h"
#include "fs/littlefs2_fs.h"
#include "internal.h"
#include "vfs.h"

#define WINDOW 256 /* blocks that are looked at in one pass over the file system */

XFA_USE(vfs_mount_t, vfs_mountpoints_xfa);

typedef struct {
    lfs_block_t first;
    BITFIELD(in_use, WINDOW);
} window_t;

/* littlefs fills a block from its start */
static bool _erase(const struct lfs_config *chip, lfs_block_t block)
{
    uint32_t start[2];

    return chip->read(chip, block, 0, start, sizeof(start)) == 0 &&
           ((start[0] & start[1]) == UINT32_MAX || chip->erase(chip, block) == 0);
}

/* Entries of the key's name go into the same part of the log as the key did. */
static bool _fill_log(lfs_t *fs)
{
    char name[12];

    snprintf(name, sizeof(name), "%d", (int)SPHINX_STORED_KEY);
    for (lfs_size_t filled = 0; filled <= fs->cfg->block_size; filled += 2 * fs->cfg->prog_size) {
        if (lfs_mkdir(fs, name) || lfs_remove(fs, name)) {
            return false;
        }
    }
    return true;
}

static bool _erase_other_blocks(lfs_t *fs)
{
    static struct lfs_info entry; /* too large for the stack */
    lfs_dir_t folder;
    int res = lfs_dir_open(fs, &folder, "/");

    if (res) {
        return false;
    }
    do {
        res = _erase(fs->cfg, folder.m.pair[1]) ? lfs_dir_read(fs, &folder, &entry) : -1;
    } while (res > 0);
    lfs_dir_close(fs, &folder);
    return res == 0;
}

static int _mark(void *arg, lfs_block_t block)
{
    window_t *window = arg;

    if (block - window->first < WINDOW) {
        bf_set(window->in_use, block - window->first);
    }
    return 0;
}

static bool _erase_free_blocks(lfs_t *fs)
{
    window_t window;

    for (lfs_block_t block = 0; block < fs->cfg->block_count; block++) {
        if (block % WINDOW == 0) {
            window = (window_t){ .first = block };
            if (lfs_fs_traverse(fs, _mark, &window)) {
                return false;
            }
        }
        if (!bf_isset(window.in_use, block % WINDOW) && !_erase(fs->cfg, block)) {
            return false;
        }
    }
    return true;
}

bool sphinx_scrub_key(void)
{
    const vfs_mount_t *mount = &vfs_mountpoints_xfa[0]; /* where PSA keeps its keys */

    if (mount->fs != &littlefs2_file_system) {
        return false;
    }
    littlefs2_desc_t *store = mount->private_data;

    mutex_lock(&store->lock);
    bool done =
        _fill_log(&store->fs) && _erase_other_blocks(&store->fs) && _erase_free_blocks(&store->fs);
    mutex_unlock(&store->lock);
    return done;
}
