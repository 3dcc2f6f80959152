/* SPDX-License-Identifier: LGPL-2.1-only */

/* What a board stores. A directory's signatures are checked again at each boot.
 *
 * directory  | 2 | the anchor's length (1) | anchor (65) | its serial (4) | the signed directory |
 * or         | 1 | the authority's key (65) | the signed directory |, which is only read
 * history    | 1 | network id (16) | facts of 16 bytes | */

#include <errno.h>
#include <string.h>

#include "board.h"

#define DIRECTORY_VERSION 2
#define HISTORY_VERSION   1
#define HISTORY_HEAD      (1 + PKI_NETWORK_ID_SIZE)
#define FACTS_MAX         20

typedef struct {
    sphinx_fact_t facts[FACTS_MAX];
    size_t count;
} history_t;

static history_t *_exporting;
static bool _changed;

/* 0, -ENOENT or another negative errno */
static int _load_directory(pki_trust_t *trust, pki_bytes_t *bytes)
{
    int res = sphinx_storage_load(SPHINX_STORED_DIRECTORY, bytes);
    const uint8_t *head = bytes->data;
    size_t size;

    if (res) {
        return res;
    }
    if (bytes->length > SPHINX_BOARD_HEAD_MAX && head[0] == 1) {
        *trust = (pki_trust_t){ .length = PKI_AUTHORITY_SIZE };
        memcpy(trust->anchor, head + 1, PKI_AUTHORITY_SIZE);
        size = 1 + PKI_AUTHORITY_SIZE;
    }
    else if (bytes->length > SPHINX_BOARD_HEAD_MAX && head[0] == DIRECTORY_VERSION &&
             (head[1] == PKI_AUTHORITY_SIZE || head[1] == PKI_HASH_SIZE)) {
        trust->length = head[1];
        memcpy(trust->anchor, head + 2, PKI_AUTHORITY_SIZE);
        trust->serial = (uint32_t)sphinx_get(head + 2 + PKI_AUTHORITY_SIZE, 4);
        size = SPHINX_BOARD_HEAD_MAX;
    }
    else {
        return -EBADMSG;
    }
    *bytes = (pki_bytes_t){ head + size, bytes->length - size };
    return 0;
}

bool sphinx_board_save_directory(const pki_trust_t *trust, const uint8_t *data, size_t length)
{
    uint8_t head[SPHINX_BOARD_HEAD_MAX] = { DIRECTORY_VERSION, trust->length };
    pki_bytes_t parts[] = { { head, sizeof(head) }, { data, length } };
    pki_trust_t old;

    memcpy(head + 2, trust->anchor, trust->length);
    sphinx_put(head + 2 + PKI_AUTHORITY_SIZE, trust->serial, 4);
    int res = data ? 0 : _load_directory(&old, &parts[1]);
    return res ? res == -ENOENT : sphinx_storage_save(SPHINX_STORED_DIRECTORY, parts, 2);
}

const uint8_t *sphinx_board_stored_directory(void *arg, size_t *length)
{
    (void)arg;
    pki_trust_t trust;
    pki_bytes_t bytes;

    if (_load_directory(&trust, &bytes)) {
        return NULL;
    }
    *length = bytes.length;
    return bytes.data;
}

const char *sphinx_board_restore_directory(sphinx_node_t *node)
{
    pki_trust_t trust;
    pki_bytes_t bytes;
    int res = _load_directory(&trust, &bytes);

    if (res) {
        return res == -ENOENT ? NULL : "it cannot be read";
    }
    return sphinx_node_restore_directory(node, &trust, bytes.data, bytes.length);
}

/* The history of a continuous node changes with each packet, which no flash would stand. */
static bool _is_sensor(const sphinx_node_t *node)
{
    return IS_USED(MODULE_SPHINX_SENSOR) && sphinx_node_directory(node) &&
           pki_is_rounds(sphinx_node_directory(node));
}

void sphinx_board_remember(void *arg, const sphinx_fact_t *fact)
{
    (void)arg;
    if (!_exporting) {
        _changed = true;
    }
    else if (_exporting->count++ < FACTS_MAX) {
        _exporting->facts[_exporting->count - 1] = *fact;
    }
}

bool sphinx_board_save_history(const sphinx_node_t *node)
{
    const uint8_t version = HISTORY_VERSION;
    history_t history;

    if (!_changed || !_is_sensor(node)) {
        return true;
    }
    _changed = false;
    history.count = 0;
    _exporting = &history;
    sphinx_node_export_history(node);
    _exporting = NULL;

    const pki_bytes_t parts[] = {
        { &version, 1 },
        { sphinx_node_directory(node)->network_id, PKI_NETWORK_ID_SIZE },
        { (const uint8_t *)history.facts, history.count * sizeof(sphinx_fact_t) },
    };
    return history.count <= FACTS_MAX && sphinx_storage_save(SPHINX_STORED_HISTORY, parts, 3);
}

void sphinx_board_restore_history(sphinx_node_t *node)
{
    pki_bytes_t bytes;

    /* an image with another network compiled in may have left it */
    if (_is_sensor(node) && sphinx_storage_load(SPHINX_STORED_HISTORY, &bytes) == 0 &&
        bytes.length >= HISTORY_HEAD && bytes.data[0] == HISTORY_VERSION &&
        memcmp(bytes.data + 1, sphinx_node_directory(node)->network_id, PKI_NETWORK_ID_SIZE) == 0) {
        sphinx_node_import_history(node, (const sphinx_fact_t *)(bytes.data + HISTORY_HEAD),
                                   (bytes.length - HISTORY_HEAD) / sizeof(sphinx_fact_t), true);
    }
}
