/* SPDX-License-Identifier: LGPL-2.1-only */

/* A node's directory in flash. The signature is checked again at each boot.
 *
 * file  | version (1) | the authority's key (65) | the signed directory | */

#include <fcntl.h>

#include "internal.h"
#include "psa_crypto_persistent_storage.h"
#include "psa_crypto_slot_management.h"
#include "vfs.h"
#include "vfs_default.h"

#define VERSION   1
#define FILE_NAME VFS_DEFAULT_DATA "/sphinx.dir"
#define TEMPORARY FILE_NAME ".new"

static bool _write(int file, const void *data, size_t length)
{
    return vfs_write(file, data, length) == (ssize_t)length;
}

bool sphinx_storage_save(const uint8_t *authority, const uint8_t *data, size_t length)
{
    const uint8_t version = VERSION;
    int file = vfs_open(TEMPORARY, O_CREAT | O_TRUNC | O_WRONLY, 0);

    if (file < 0) {
        return false;
    }
    bool written = _write(file, &version, 1) && _write(file, authority, PKI_AUTHORITY_SIZE) &&
                   _write(file, data, length);
    /* after a power cut, the file is the old one or the new one */
    return vfs_close(file) == 0 && written && vfs_rename(TEMPORARY, FILE_NAME) == 0;
}

int sphinx_storage_load(uint8_t *authority, uint8_t *data, size_t size)
{
    int file = vfs_open(FILE_NAME, O_RDONLY, 0);
    int length = -EBADMSG;
    uint8_t version;

    if (file < 0) {
        return file;
    }
    if (vfs_read(file, &version, 1) == 1 && version == VERSION &&
        vfs_read(file, authority, PKI_AUTHORITY_SIZE) == PKI_AUTHORITY_SIZE) {
        length = (int)vfs_read(file, data, size);
    }
    vfs_close(file);
    return length;
}

bool sphinx_storage_erase(psa_key_id_t key)
{
    int res = vfs_unlink(FILE_NAME);
    psa_key_slot_t *slot;
    unsigned suite;
    psa_key_location_t location;

    /* for a key that the node could not take up, and one that PSA cannot even read */
    sphinx_key_destroy(key);
    psa_destroy_persistent_key(key);
    if (psa_get_and_lock_key_slot(key, &slot) == PSA_SUCCESS) {
        psa_wipe_key_slot(slot);
    }
    return (res == 0 || res == -ENOENT) &&
           sphinx_key_find(key, &suite, &location) == SPHINX_ERR_NO_KEY;
}
