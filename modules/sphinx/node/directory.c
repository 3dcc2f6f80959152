/* SPDX-License-Identifier: LGPL-2.1-only */

/* Whose directories a node takes, and what a new one does to it. */

#include <string.h>

#include "internal.h"
#include "sphinx/packet.h"

const char *sphinx_node_trust(sphinx_node_t *node, const uint8_t *authority, size_t length)
{
    if (length != PKI_AUTHORITY_SIZE || authority[0] != 4) {
        return "an authority's key is an uncompressed P-256 point of 65 bytes";
    }
    if (node->core.directory && node->authority[0] &&
        memcmp(node->authority, authority, PKI_AUTHORITY_SIZE) != 0) {
        return "the node belongs to another authority until it is reset";
    }
    memcpy(node->authority, authority, PKI_AUTHORITY_SIZE);
    return NULL;
}

static const char *_check(const sphinx_node_t *node, const pki_directory_t *next)
{
    const char *fault = pki_check_header(next);

    if (!fault && !sphinx_has_suite(next->params.suite)) {
        fault = sphinx_strerror(SPHINX_ERR_SUITE);
    }
    if (!fault && !sphinx_format_fits(&next->params)) {
        fault = sphinx_strerror(SPHINX_ERR_GEOMETRY);
    }
    if (!fault && node->core.directory) {
        fault = pki_check_successor(node->core.directory, next);
    }
    return fault;
}

static bool _can_go_on(const sphinx_node_t *node, const pki_node_t *self, const pki_node_t *before)
{
    const pki_directory_t *dir = node->core.directory;

    return self && self->id == before->id && self->roles == before->roles &&
           self->endpoint.port == before->endpoint.port &&
           memcmp(self->endpoint.address, before->endpoint.address,
                  sizeof(self->endpoint.address)) == 0 &&
           node->engine->serves(dir, self) && node->engine->check(dir, self) == 0;
}

/* Without `next`, the host keeps the directory that it has read, which may overwrite the old. */
static void _change(sphinx_node_t *node, const pki_directory_t *next)
{
    sphinx_core_t *core = &node->core;
    const pki_node_t before = core->self ? *core->self : (pki_node_t){ 0 };

    core->directory = next ? next : core->host->keep_directory(core->arg);
    if (!core->self) {
        return;
    }
    const pki_node_t *self = sphinx_node_self(node);
    if (_can_go_on(node, self, &before)) {
        core->self = self;
        node->engine->follow(node->state, sphinx_node_now(node));
    }
    else {
        core->self = &before;
        sphinx_node_stop(node);
    }
}

const char *sphinx_node_set_directory(sphinx_node_t *node, const pki_directory_t *next)
{
    const char *fault = _check(node, next);

    if (!fault) {
        _change(node, next);
    }
    return fault;
}

static const char *_read(sphinx_node_t *node, const uint8_t *authority, const uint8_t *data,
                         size_t length)
{
    const sphinx_host_t *host = node->core.host;
    pki_directory_t header;

    if (!host->read_directory) {
        return "this build has no room for one: add the module pki_cbor";
    }
    if (!authority[0]) {
        return "no authority: name it with `sphinx pki trust` first";
    }
    const char *fault = host->read_directory(node->core.arg, authority, data, length, &header);
    return fault ? fault : _check(node, &header);
}

const char *sphinx_node_load_directory(sphinx_node_t *node, const uint8_t *data, size_t length)
{
    const sphinx_host_t *host = node->core.host;
    const char *fault = _read(node, node->authority, data, length);

    if (fault) {
        return fault;
    }
    if (host->save_directory) {
        host->save_directory(node->core.arg, node->authority, data, length);
    }
    _change(node, NULL);
    return NULL;
}

const char *sphinx_node_restore_directory(sphinx_node_t *node,
                                          const uint8_t authority[PKI_AUTHORITY_SIZE],
                                          const uint8_t *data, size_t length)
{
    const char *fault = _read(node, authority, data, length);

    if (!fault && !(fault = sphinx_node_trust(node, authority, PKI_AUTHORITY_SIZE))) {
        _change(node, NULL);
    }
    return fault;
}
