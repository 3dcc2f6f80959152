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

static bool _same_name(const char *a, const char *b)
{
    for (; *a && tolower((unsigned char)*a) == tolower((unsigned char)*b); a++, b++) {
    }
    return !*a && !*b;
}

const pki_node_t *pki_by_name(const pki_directory_t *dir, const char *name)
{
    for (size_t i = 0; i < dir->count; i++) {
        if (_same_name(dir->nodes[i].name, name)) {
            return &dir->nodes[i];
        }
    }
    return NULL;
}

const pki_node_t *pki_by_key(const pki_directory_t *dir, const uint8_t key[PKI_KEY_SIZE])
{
    for (size_t i = 0; i < dir->count; i++) {
        if (memcmp(dir->nodes[i].public_key, key, PKI_KEY_SIZE) == 0) {
            return &dir->nodes[i];
        }
    }
    return NULL;
}

const pki_node_t *pki_by_endpoint(const pki_directory_t *dir, const pki_endpoint_t *endpoint)
{
    const pki_node_t *found = NULL;

    for (size_t i = 0; i < dir->count; i++) {
        const pki_endpoint_t *own = &dir->nodes[i].endpoint;
        if (memcmp(own->address, endpoint->address, sizeof(own->address)) == 0 &&
            (endpoint->port == 0 || endpoint->port == own->port)) {
            if (found) {
                return NULL;
            }
            found = &dir->nodes[i];
        }
    }
    return found;
}

size_t pki_count(const pki_directory_t *dir, unsigned role)
{
    size_t count = 0;

    for (size_t i = 0; i < dir->count; i++) {
        count += (dir->nodes[i].roles & role) != 0;
    }
    return count;
}
