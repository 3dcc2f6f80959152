/* SPDX-License-Identifier: LGPL-2.1-only */

/* modules/pki as a node uses it. A request is a line with a verb, two numbers and a length, and
 * then that many bytes. Each gets one line:
 *
 *   trust SERIAL 0         forgets the directory, and takes this anchor
 *   offer FORMS NOW        the verdict, and the serials that the node then has
 *   dump 0 0               the directory's struct and entries
 *   serve SERIAL 0         pki_serve()
 *   proof PERIOD 0         pki_make_proof(), if that leads to the root
 *   head SENSOR 0          pki_cbor_extract_head()
 */

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "pki/cbor.h"
#include "pki/periods.h"
#include "pki/serve.h"
#include "psa/crypto.h"

static pki_trust_t _trust;
static pki_directory_t _dir;
static pki_node_t _nodes[CONFIG_PKI_NODES_MAX];
static uint8_t *_kept;

static void _print(const void *data, size_t length)
{
    for (size_t i = 0; i < length; i++) {
        printf("%02x", ((const uint8_t *)data)[i]);
    }
}

static void _offer(unsigned forms, unsigned now, uint8_t **data, size_t length)
{
    pki_cbor_t file;
    pki_verdict_t verdict = PKI_REFUSED;
    const char *fault = pki_cbor_open(&file, &_trust, forms, *data, length);

    if (!fault) {
        verdict = pki_judge(&_trust, _kept ? &_dir : NULL, &file.header, file.form, now, &fault);
    }
    if (verdict == PKI_ACCEPTED) {
        pki_cbor_copy(&file, &_dir, _nodes);
        _dir.file = (pki_bytes_t){ *data, length };
        free(_kept);
        _kept = *data;
        *data = NULL;
    }
    printf("%s; serial %u, trust %u",
           fault                 ? fault
           : verdict == PKI_LINK ? "link"
                                 : "accepted",
           _dir.serial, _trust.serial);
}

static void _proof(uint32_t period)
{
    const unsigned mixes = _dir.params.max_mixes;
    uint8_t proof[PKI_PROOF_SIZE(PKI_CASCADE_MAX)];
    uint8_t hash[PKI_HASH_SIZE];
    bool good = pki_make_proof(&_dir, period, proof) && pki_hash_leaf(period, proof, mixes, hash);

    for (unsigned level = 0; good && level < PKI_TREE_DEPTH; level++) {
        const uint8_t *sibling = proof + PKI_KEY_SET_SIZE(mixes) + level * PKI_HASH_SIZE;
        good = pki_hash_up(period - _dir.routes.first_period, level, sibling, hash);
    }
    _print(proof,
           good && !memcmp(hash, _dir.routes.root, sizeof(hash)) ? PKI_PROOF_SIZE(mixes) : 0);
}

static void _run(const char *verb, unsigned a, unsigned b, uint8_t **data, size_t length)
{
    if (!strcmp(verb, "trust")) {
        _trust = (pki_trust_t){ .length = (uint8_t)length, .serial = a };
        memcpy(_trust.anchor, *data, length);
        _dir.serial = 0;
        free(_kept);
        _kept = NULL;
    }
    else if (!strcmp(verb, "offer")) {
        _offer(a, b, data, length);
    }
    else if (!strcmp(verb, "dump")) {
        _print(&_dir.params, sizeof(_dir.params));
        _print(&_dir.routes, sizeof(_dir.routes));
        _print(_nodes, _dir.count * sizeof(_nodes[0]));
    }
    else if (!strcmp(verb, "serve")) {
        pki_bytes_t served = pki_serve(&_dir, a);
        _print(served.data, served.length);
    }
    else if (!strcmp(verb, "proof")) {
        _proof(a);
    }
    else {
        uint8_t head[PKI_EXTRACT_HEAD_MAX];
        const pki_node_t *self = pki_by_id(&_dir, a);
        _print(head, pki_cbor_extract_head(head, &_dir, self));
    }
}

int main(void)
{
    char verb[8];
    unsigned a, b;
    size_t length;

    if (psa_crypto_init()) {
        return 1;
    }
    while (scanf("%7s %u %u %zu", verb, &a, &b, &length) == 4 && getchar() == '\n') {
        uint8_t *data = malloc(length); /* of the exact size, so that ASan sees a read past it */
        if (fread(data, 1, length, stdin) == length) {
            _run(verb, a, b, &data, length);
        }
        free(data);
        puts("");
        fflush(stdout);
    }
    free(_kept);
    return 0;
}
