/* SPDX-License-Identifier: LGPL-2.1-only */

/* The payloads and the order of the checks */

#include <string.h>

#include "cbor.h"
#include "cose.h"
#include "hash.h"
#include "periods.h"
#include "version_1.h"

#define PARAMS_MIN     19
#define MEMBERS_FIELDS 7
#define MEMBERS_PART   2
#define ROUTE_ROLES    (PKI_ROLE_MIX | PKI_ROLE_SERVER | PKI_ROLE_CLOCK)

static const char _unknown[] = "unknown format version";
static const char _strangers[] = "its signature is wrong: it is from other authorities";

/* the two sets that routes name */
typedef struct {
    pki_authorities_t own;
    pki_authorities_t previous;
} signers_t;

/* Takes the list that ends a payload as one of the file's two, and returns its count. */
static size_t _list(pki_reader_t *reader, pki_bytes_t *entries, uint32_t least)
{
    size_t count = pki_read_head(reader, PKI_ARRAY, least, PKI_ID_MAX);

    *entries = (pki_bytes_t){ reader->at, reader->left };
    return count;
}

/* Reads the entry with the lower id of the two lists' next, and returns the list that it is in. */
static unsigned _next(pki_reader_t lists[2], const pki_directory_t *dir, pki_node_t *node)
{
    uint32_t ids[2];

    if (dir->version != PKI_VERSION) {
        pki_version_1_entry(&lists[0], node);
        return 0;
    }
    for (unsigned i = 0; i < 2; i++) {
        pki_reader_t ahead = lists[i];
        pki_read_head(&ahead, PKI_ARRAY, 0, UINT32_MAX);
        ids[i] = lists[i].left ? pki_read_number(&ahead, UINT16_MAX) : UINT32_MAX;
    }
    unsigned list = ids[1] < ids[0];
    pki_read_entry(&lists[list], pki_is_rounds(dir), node);
    return list;
}

/* @p listed of the entries belong in the first list */
static const char *_check_entries(const pki_cbor_t *file, size_t listed)
{
    const pki_directory_t *dir = &file->header;
    pki_reader_t lists[2] = { pki_reader(file->entries[0]), pki_reader(file->entries[1]) };
    const char *fault = pki_check_header(dir);
    unsigned previous = 0;

    for (size_t i = 0; !fault && i < dir->count; i++) {
        pki_node_t node;
        unsigned list = _next(lists, dir, &node);
        bool misplaced = list != !(node.roles & ROUTE_ROLES);
        fault =
            lists[list].failed || misplaced ? PKI_MALFORMED : pki_check_entry(dir, &node, previous);
        previous = node.id;
        listed -= list == 0;
    }
    return !fault && (listed || lists[0].left || lists[1].left) ? PKI_MALFORMED : fault;
}

/* Reads all of the routes but their entries into @p file. */
static const char *_routes(pki_cbor_t *file, const pki_signed_t *part, signers_t *signers)
{
    pki_reader_t reader = pki_reader(part->payload);
    pki_directory_t *dir = &file->header;
    pki_routes_t *routes = &dir->routes;

    memset(file, 0, sizeof(*file));
    dir->serial = routes->serial = pki_read_routes_start(&reader, &dir->version, dir->network_id);
    if (dir->version > PKI_VERSION) {
        return _unknown;
    }
    routes->start = pki_read_number(&reader, UINT32_MAX);
    routes->expires = pki_read_head(&reader, PKI_UNSIGNED, 1, UINT32_MAX);
    pki_read_authorities(&reader, &signers->own);
    pki_read_authorities(&reader, &signers->previous);
    routes->is_link = signers->previous.threshold != 0;
    pki_read_params(&reader, PARAMS_MIN, PKI_PARAMS_MAX, &dir->params);

    bool rounds = pki_is_rounds(dir);
    uint32_t hops = pki_read_head(&reader, PKI_ARRAY, 0, PKI_CASCADE_MAX + 1);
    for (unsigned i = 0; i < hops; i++) {
        routes->cascade[i] = (uint16_t)pki_read_number(&reader, PKI_ID_MAX);
    }
    pki_read_array(&reader, 3);
    routes->first_period = pki_read_number(&reader, UINT32_MAX);
    routes->periods = pki_read_number(&reader, PKI_PERIODS_MAX);
    pki_read_copy(&reader, PKI_BYTES, routes->root, rounds * PKI_HASH_SIZE, rounds * PKI_HASH_SIZE);
    pki_read_array(&reader, 2);
    routes->notice_serial = pki_read_number(&reader, UINT32_MAX);
    routes->notice_length =
        (uint8_t)pki_read_copy(&reader, PKI_BYTES, routes->notice, 0, PKI_NOTICE_MAX);
    dir->count = _list(&reader, &file->entries[0], 1);

    bool good = !reader.failed && signers->own.threshold && routes->serial &&
                dir->params.message_size &&
                (rounds ? hops == dir->params.max_mixes + 1 && hops == dir->count : hops == 0) &&
                pki_hash(routes->hash, part->payload.data, part->payload.length, NULL, 0) &&
                pki_digest(&signers->own, routes->authorities);
    return good ? NULL : PKI_MALFORMED;
}

static bool _has_digest(const pki_authorities_t *set, const uint8_t trusted[PKI_HASH_SIZE])
{
    uint8_t digest[PKI_HASH_SIZE];

    return set->threshold && pki_digest(set, digest) && !memcmp(digest, trusted, sizeof(digest));
}

static const char *_check_routes(const pki_signed_t *part, const signers_t *signers,
                                 const uint8_t trusted[PKI_HASH_SIZE])
{
    const char *fault = NULL;

    if (!_has_digest(&signers->own, trusted)) {
        bool is_link = _has_digest(&signers->previous, trusted);
        fault = is_link ? pki_check_sign(part, &signers->previous) : _strangers;
    }
    return fault ? fault : pki_check_sign(part, &signers->own);
}

/* Gives the digest to which the chain leads from @p trust. @p scratch saves the stack a header. */
static const char *_follow(const pki_parts_t *parts, const pki_trust_t *trust,
                           uint8_t trusted[PKI_HASH_SIZE], pki_cbor_t *scratch)
{
    const pki_authorities_t alone = { 1, { trust->anchor, PKI_AUTHORITY_SIZE } };
    pki_reader_t routes = pki_reader(parts->routes.payload);
    uint8_t network_id[PKI_NETWORK_ID_SIZE] = { 0 };
    uint32_t serial = trust->serial;

    if (trust->length == PKI_HASH_SIZE) {
        memcpy(trusted, trust->anchor, PKI_HASH_SIZE);
    }
    else if (trust->length != PKI_AUTHORITY_SIZE || !pki_digest(&alone, trusted)) {
        return _strangers;
    }
    pki_read_routes_start(&routes, NULL, network_id);
    for (pki_reader_t chain = pki_reader(parts->chain); chain.left;) {
        const pki_directory_t *dir = &scratch->header;
        pki_signed_t link;
        signers_t signers;
        pki_read_sign(&chain, &link);
        const char *fault = _routes(scratch, &link, &signers);
        if (!fault && dir->serial > serial && _has_digest(&signers.previous, trusted) &&
            !memcmp(dir->network_id, network_id, sizeof(network_id))) {
            fault = _check_routes(&link, &signers, trusted);
            memcpy(trusted, dir->routes.authorities, PKI_HASH_SIZE);
            serial = dir->serial;
        }
        if (fault) {
            return fault;
        }
    }
    return NULL;
}

static const char *_members(pki_cbor_t *file, const pki_parts_t *parts,
                            const pki_authorities_t *set)
{
    const pki_signed_t *part = &parts->members;
    pki_reader_t reader = pki_reader(part->payload);
    pki_directory_t *dir = &file->header;
    const uint32_t names = (uint32_t)(set->keys.length / PKI_AUTHORITY_SIZE);

    pki_read_array(&reader, MEMBERS_FIELDS);
    pki_read_head(&reader, PKI_UNSIGNED, PKI_VERSION, PKI_VERSION);
    pki_read_head(&reader, PKI_UNSIGNED, MEMBERS_PART, MEMBERS_PART);
    pki_bytes_t hash = pki_read_string(&reader, PKI_BYTES, PKI_HASH_SIZE, PKI_HASH_SIZE);
    if (hash.data && memcmp(hash.data, dir->routes.hash, PKI_HASH_SIZE) != 0) {
        return "its members belong to other routes";
    }
    dir->serial = pki_read_head(&reader, PKI_UNSIGNED, dir->routes.serial, UINT32_MAX);
    uint32_t links = pki_read_number(&reader, UINT32_MAX);
    if (!reader.failed && parts->form == PKI_FORM_FILE && links != parts->links) {
        return "its chain of authorities is broken";
    }
    pki_read_array(&reader, names);
    for (unsigned i = 0; i < names; i++) {
        pki_read_string(&reader, PKI_TEXT, 1, PKI_NAME_MAX);
    }
    dir->count += _list(&reader, &file->entries[1], 0);
    return reader.failed ? PKI_MALFORMED : pki_check_sign(part, set);
}

/* An extract has one sensor's entry. pki_check_entry() sees to it that the others are gateways. */
static const char *_own_entries(pki_cbor_t *file, pki_bytes_t own)
{
    unsigned sensors = 0;

    for (pki_reader_t reader = pki_reader(own); reader.left && !reader.failed;) {
        pki_node_t node;
        pki_read_entry(&reader, false, &node);
        sensors += node.roles == PKI_ROLE_CLIENT;
        file->header.count++;
    }
    file->entries[1] = own;
    return sensors == 1 && pki_is_rounds(&file->header) ? NULL : PKI_MALFORMED;
}

static const char *_open_parts(pki_cbor_t *file, const pki_parts_t *parts, const pki_trust_t *trust)
{
    const pki_directory_t *dir = &file->header;
    uint8_t trusted[PKI_HASH_SIZE];
    signers_t signers;
    const char *fault = trust ? _follow(parts, trust, trusted, file) : NULL;

    if (fault || (fault = _routes(file, &parts->routes, &signers))) {
        return fault;
    }
    if (pki_is_rounds(dir) && parts->routes.whole.length > PKI_ROUTES_SIZE_MAX) {
        return "its routes have more than 1536 bytes";
    }
    size_t listed = dir->count;
    size_t key_sets_size = dir->routes.periods * PKI_KEY_SET_SIZE(dir->params.max_mixes);
    if (parts->form == PKI_FORM_FILE && parts->key_sets.length != key_sets_size) {
        return PKI_MALFORMED;
    }
    file->form = parts->form;
    fault = _check_routes(&parts->routes, &signers, trust ? trusted : dir->routes.authorities);
    if (!fault && parts->pair.data) {
        fault = _members(file, parts, &signers.own);
    }
    if (!fault && parts->own.data) {
        fault = _own_entries(file, parts->own);
    }
    return fault ? fault : _check_entries(file, listed);
}

const char *pki_cbor_open(pki_cbor_t *file, const pki_trust_t *trust, unsigned forms,
                          const uint8_t *data, size_t length)
{
    const pki_bytes_t bytes = { data, length };
    const char *fault = PKI_DAMAGED;
    pki_parts_t parts;

    memset(file, 0, sizeof(*file));
    if (pki_is_version_1(bytes) && (forms & PKI_FORM_FILE)) {
        fault = pki_version_1_open(file, trust, bytes);
    }
    else if (pki_read_parts(bytes, &parts) && (parts.form & forms)) {
        fault = _open_parts(file, &parts, trust);
    }
    else if (length >= 2 && data[0] >> 5 == PKI_ARRAY && data[1] > PKI_VERSION && data[1] < 24) {
        fault = _unknown;
    }
    if (!fault && file->header.count > CONFIG_PKI_NODES_MAX) {
        fault = "it has more nodes than CONFIG_PKI_NODES_MAX";
    }
    return fault;
}

bool pki_cbor_entry(const pki_cbor_t *file, pki_bytes_t rest[2], pki_node_t *node)
{
    pki_reader_t lists[2] = { pki_reader(rest[0]), pki_reader(rest[1]) };

    if (!lists[0].left && !lists[1].left) {
        return false;
    }
    unsigned list = _next(lists, &file->header, node);
    rest[list].data += rest[list].length - lists[list].left;
    rest[list].length = lists[list].left;
    return true;
}

void pki_cbor_copy(const pki_cbor_t *file, pki_directory_t *dir,
                   pki_node_t nodes[CONFIG_PKI_NODES_MAX])
{
    pki_reader_t lists[2] = { pki_reader(file->entries[0]), pki_reader(file->entries[1]) };

    *dir = file->header;
    dir->nodes = nodes;
    for (size_t i = 0; i < dir->count; i++) {
        _next(lists, dir, &nodes[i]);
    }
}
