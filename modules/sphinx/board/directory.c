/* SPDX-License-Identifier: LGPL-2.1-only */

/* A loaded directory in RAM.
 *
 * There is no room for a second one, and the staging area is for whatever comes next. So of a
 * directory that waits for its start, only the header and the entries that differ are kept:
 *
 *     _nodes  | the entries in use, by rising id | those that come at the start | free | */

#include <string.h>

#include "board.h"

static pki_cbor_t _file;
static pki_directory_t _in_use;
static pki_directory_t _waiting;
static pki_node_t _nodes[CONFIG_PKI_NODES_MAX];
static bool _stays[CONFIG_PKI_NODES_MAX]; /* for each entry in use, at the next _keep_stayers() */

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
    pki_cbor_copy(&_file, &_in_use, _nodes);
    return &_in_use;
}

static void _keep_stayers(const pki_directory_t *dir)
{
    size_t count = 0;

    for (size_t i = 0; i < dir->count; i++) {
        if (_stays[i]) {
            _nodes[count++] = dir->nodes[i];
        }
    }
    _in_use.nodes = _nodes;
    _in_use.count = count;
    _in_use.index = (pki_index_t){ 0 };
}

static void _insert(pki_node_t node)
{
    size_t place = _in_use.count++;

    for (; place > 0 && _nodes[place - 1].id > node.id; place--) {
        _nodes[place] = _nodes[place - 1];
    }
    _nodes[place] = node;
}

/* Marks the entries of `dir` that hold until the start: those of its routes, and the members that
 * only then move into the routes. Returns the room that these and the file's need together. */
static size_t _mark_until_start(const pki_directory_t *dir)
{
    pki_bytes_t rest[2] = { _file.entries[0], _file.entries[1] };
    pki_node_t node;
    size_t room = 0;

    for (size_t i = 0; i < dir->count; i++) {
        _stays[i] = pki_in_routes(&dir->nodes[i]);
        room += _stays[i];
    }
    while (pki_cbor_entry(&_file, rest, &node)) {
        const pki_node_t *old = pki_by_id(dir, node.id);

        if (old && !pki_in_routes(old) && pki_in_routes(&node)) {
            _stays[old - dir->nodes] = true;
            room++;
        }
        if (!old || !pki_in_routes(old) || memcmp(old, &node, sizeof(node)) != 0) {
            room++;
        }
    }
    return room;
}

static void _add_members(void)
{
    pki_bytes_t rest[2] = { _file.entries[0], _file.entries[1] };
    pki_node_t node;

    while (pki_cbor_entry(&_file, rest, &node)) {
        if (!pki_in_routes(&node) && !pki_by_id(&_in_use, node.id)) {
            _insert(node);
        }
    }
}

/* Marks the entries in use that the file has too, and keeps its others. */
static void _keep_differences(void)
{
    pki_bytes_t rest[2] = { _file.entries[0], _file.entries[1] };
    pki_node_t node;

    memset(_stays, 0, sizeof(_stays));
    _waiting = _file.header;
    _waiting.nodes = _nodes + _in_use.count;
    _waiting.count = 0;
    while (pki_cbor_entry(&_file, rest, &node)) {
        const pki_node_t *old = pki_by_id(&_in_use, node.id);

        if (old && memcmp(old, &node, sizeof(node)) == 0) {
            _stays[old - _nodes] = true;
        }
        else {
            _nodes[_in_use.count + _waiting.count++] = node;
        }
    }
}

const pki_directory_t *sphinx_board_keep_waiting(void *arg, const pki_directory_t **in_use)
{
    (void)arg;
    const pki_directory_t *dir = *in_use; /* it may be the built-in one */

    if (dir->count > CONFIG_PKI_NODES_MAX || _mark_until_start(dir) > CONFIG_PKI_NODES_MAX) {
        return NULL;
    }
    if (dir != &_in_use) {
        _in_use = *dir;
    }
    _keep_stayers(dir);
    _in_use.serial = _file.header.serial;
    _add_members();
    _keep_differences();
    *in_use = &_in_use;
    return &_waiting;
}

const pki_directory_t *sphinx_board_end_waiting(void *arg)
{
    (void)arg;
    _keep_stayers(&_in_use);
    for (size_t i = 0; i < _waiting.count; i++) {
        _insert(_waiting.nodes[i]);
    }
    const size_t count = _in_use.count;
    _in_use = _waiting;
    _in_use.nodes = _nodes;
    _in_use.count = count;
    return &_in_use;
}
