/* SPDX-License-Identifier: LGPL-2.1-only */

/* A loaded directory in RAM, and its way to and from storage. */

#include <stdio.h>

#include "internal.h"
#include "modules.h"

#if IS_USED(MODULE_PKI_CBOR)
static pki_cbor_t _file;

const char *sphinx_riot_read_directory(void *arg, const uint8_t *authority, const uint8_t *data,
                                       size_t length, pki_directory_t *header)
{
    (void)arg;
    const char *fault = pki_cbor_read(&_file, authority, data, length);

    *header = _file.header;
    return fault;
}

const pki_directory_t *sphinx_riot_keep_directory(void *arg)
{
    (void)arg;
    static pki_node_t nodes[CONFIG_PKI_NODES_MAX];
    static pki_directory_t dir;

    pki_cbor_copy(&_file, &dir, nodes);
    return &dir;
}
#endif

uint8_t sphinx_riot_staged[SPHINX_RIOT_STAGED_SIZE];

void sphinx_riot_save_directory(void *arg, const uint8_t *authority, const uint8_t *data,
                                size_t length)
{
    (void)arg;
    if (!sphinx_storage_save(authority, data, length)) {
        puts("sphinx: error: the directory is in use, but could not be stored");
    }
}

void sphinx_riot_restore(sphinx_node_t *node)
{
    uint8_t authority[PKI_AUTHORITY_SIZE];
    int res = sphinx_node_restore_key(node);

    if (res && res != SPHINX_ERR_NO_KEY) {
        printf("sphinx: error: stored key refused: %s\n", sphinx_strerror(res));
    }
    if (!IS_USED(MODULE_PKI_CBOR)) {
        return;
    }
    int length = sphinx_storage_load(authority, sphinx_riot_staged, sizeof(sphinx_riot_staged));
    const char *fault =
        length >= 0
            ? sphinx_node_restore_directory(node, authority, sphinx_riot_staged, (size_t)length)
            : "it cannot be read";
    if (fault && length != -ENOENT) {
        printf("sphinx: error: stored directory refused: %s\n", fault);
    }
}
