/* SPDX-License-Identifier: LGPL-2.1-only */

/* A loaded directory in RAM. */

#include "board.h"

static pki_cbor_t _file;

const char *sphinx_board_read_directory(void *arg, const uint8_t *authority, const uint8_t *data,
                                        size_t length, pki_directory_t *header)
{
    (void)arg;
    const char *fault = pki_cbor_read(&_file, authority, data, length);

    *header = _file.header;
    return fault;
}

const pki_directory_t *sphinx_board_keep_directory(void *arg)
{
    (void)arg;
    static pki_node_t nodes[CONFIG_PKI_NODES_MAX];
    static pki_directory_t dir;

    pki_cbor_copy(&_file, &dir, nodes);
    return &dir;
}
