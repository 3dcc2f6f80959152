/* SPDX-License-Identifier: LGPL-2.1-only */

/* A loaded directory in RAM. */

#include "board.h"

static pki_cbor_t _file;

const char *sphinx_board_read_directory(void *arg, const pki_trust_t *trust, unsigned forms,
                                        const uint8_t *data, size_t length, pki_directory_t *header,
                                        unsigned *form)
{
    (void)arg;
    const char *fault = pki_cbor_open(&_file, trust, forms, data, length);

    *header = _file.header;
    *form = _file.form;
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
