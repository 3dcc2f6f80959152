/* SPDX-License-Identifier: LGPL-2.1-only */

#include <ctype.h>
#include <string.h>

#include "pki.h"

const pki_node_t *pki_by_id(const pki_directory_t *dir, unsigned id)
{
    size_t low = 0;
    size_t high = dir->count;

    while (low < high) {
        size_t middle = (low + high) / 2;
        if (dir->nodes[middle].id == id) {
            return &dir->nodes[middle];
        }
        if (dir->nodes[middle].id < id) {
            low = middle + 1;
        }
        else {
            high = middle;
        }
    }
    return NULL;
}

/* below 0 if the node sorts before what is wanted, and 0 if it matches */
typedef int (*compare_t)(const pki_node_t *node, const void *wanted);

static const pki_node_t *_at(const pki_directory_t *dir, const uint16_t *index, size_t place)
{
    return &dir->nodes[index ? index[place] : place];
}

/* the first place from @p low on whose entry matches, or `dir->count` */
static size_t _find(const pki_directory_t *dir, const uint16_t *index, size_t low,
                    compare_t compare, const void *wanted)
{
    if (!index) {
        while (low < dir->count && compare(&dir->nodes[low], wanted) != 0) {
            low++;
        }
        return low;
    }
    for (size_t high = dir->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (compare(_at(dir, index, middle), wanted) < 0) {
            low = middle + 1;
        }
        else {
            high = middle;
        }
    }
    return low < dir->count && compare(_at(dir, index, low), wanted) == 0 ? low : dir->count;
}

static const pki_node_t *_only(const pki_directory_t *dir, const uint16_t *index, compare_t compare,
                               const void *wanted)
{
    size_t place = _find(dir, index, 0, compare, wanted);

    if (place == dir->count || _find(dir, index, place + 1, compare, wanted) != dir->count) {
        return NULL;
    }
    return _at(dir, index, place);
}

static int _compare_name(const pki_node_t *node, const void *wanted)
{
    const unsigned char *a = (const unsigned char *)node->name;
    const unsigned char *b = wanted;

    for (; *a && tolower(*a) == tolower(*b); a++, b++) {
    }
    return tolower(*a) - tolower(*b);
}

static int _compare_key(const pki_node_t *node, const void *wanted)
{
    return memcmp(node->public_key, wanted, PKI_KEY_SIZE);
}

static int _compare_endpoint(const pki_node_t *node, const void *wanted)
{
    const pki_endpoint_t *endpoint = wanted;
    int order = memcmp(node->endpoint.address, endpoint->address, sizeof(endpoint->address));

    return order || endpoint->port == 0 ? order : (int)node->endpoint.port - endpoint->port;
}

const pki_node_t *pki_by_name(const pki_directory_t *dir, const char *name)
{
    return _only(dir, dir->index.names, _compare_name, name);
}

const pki_node_t *pki_by_key(const pki_directory_t *dir, const uint8_t key[PKI_KEY_SIZE])
{
    return _only(dir, dir->index.keys, _compare_key, key);
}

const pki_node_t *pki_by_endpoint(const pki_directory_t *dir, const pki_endpoint_t *endpoint)
{
    return _only(dir, dir->index.endpoints, _compare_endpoint, endpoint);
}

const pki_node_t *pki_first(const pki_directory_t *dir, unsigned role)
{
    for (size_t i = 0; i < dir->count; i++) {
        if (dir->nodes[i].roles & role) {
            return &dir->nodes[i];
        }
    }
    return NULL;
}

size_t pki_count(const pki_directory_t *dir, unsigned role)
{
    size_t count = 0;

    for (size_t i = 0; i < dir->count; i++) {
        count += (dir->nodes[i].roles & role) != 0;
    }
    return count;
}

uint32_t pki_min_batch(const pki_directory_t *dir)
{
    if (dir->params.min_batch) {
        return dir->params.min_batch;
    }
    uint32_t clients = (uint32_t)pki_count(dir, PKI_ROLE_CLIENT);
    if (clients < 2) {
        return 1;
    }
    return clients <= 4 ? 2 : (clients + 3) / 4;
}
