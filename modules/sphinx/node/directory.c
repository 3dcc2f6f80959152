/* SPDX-License-Identifier: LGPL-2.1-only */

/* Whose directories a node takes, when it changes over, and what that does to it. */

#include <string.h>

#include "internal.h"
#include "packet/packet.h"
#include "rounds/format/packet.h"
#include "rounds/wired.h"

#define BY_HAND (PKI_FORM_FILE | PKI_FORM_PAIR | PKI_FORM_EXTRACT)
#define AT_ONCE 1 /* as the time of a change-over, in which 0 means that none waits */

/* What a directory's bytes have turned out to be */
typedef struct {
    pki_directory_t header;
    unsigned form;
    pki_bytes_t bytes;
} read_t;

const char *sphinx_node_trust(sphinx_node_t *node, const uint8_t *authority, size_t length)
{
    pki_trust_t *trust = &node->core.trust;

    if (length != PKI_HASH_SIZE && (length != PKI_AUTHORITY_SIZE || authority[0] != 4)) {
        return "an authority is an uncompressed P-256 point of 65 bytes, or a digest of 32";
    }
    /* Directories have named its authorities since. One of another network will be refused. */
    if (trust->serial > 0) {
        return NULL;
    }
    if (node->core.directory && trust->length &&
        (trust->length != length || memcmp(trust->anchor, authority, length) != 0)) {
        return "the node belongs to another authority until it is reset";
    }
    memcpy(trust->anchor, authority, length);
    trust->length = (uint8_t)length;
    return NULL;
}

static const char *_fits(const pki_directory_t *next)
{
    const char *fault = pki_check_header(next);

    if (fault) {
        return fault;
    }
    if (!sphinx_has_suite(next->params.suite)) {
        return sphinx_strerror(SPHINX_ERR_SUITE);
    }
    bool fits = (pki_is_rounds(next) ? sphinx_round_fits : sphinx_format_fits)(&next->params);
    return fits ? NULL : sphinx_strerror(SPHINX_ERR_GEOMETRY);
}

static const char *_read(const sphinx_core_t *core, const pki_trust_t *trust, unsigned forms,
                         read_t *read)
{
    if (!core->host->read_directory) {
        return "this build has no room for one: add the module pki_cbor";
    }
    if (trust && !trust->length) {
        return "no authority: name it with `sphinx pki trust` first";
    }
    const char *fault = core->host->read_directory(core->arg, trust, forms, read->bytes.data,
                                                   read->bytes.length, &read->header, &read->form);
    return fault ? fault : _fits(&read->header);
}

static bool _can_go_on(const sphinx_node_t *node, const pki_node_t *self, const pki_node_t *before)
{
    const pki_directory_t *dir = node->core.directory;

    return self && self->id == before->id && self->roles == before->roles &&
           self->endpoint.port == before->endpoint.port &&
           memcmp(self->endpoint.address, before->endpoint.address,
                  sizeof(self->endpoint.address)) == 0 &&
           node->engine->serves(dir, self) &&
           sphinx_node_check_entry(node, node->engine, self) == 0;
}

/* `before` is a copy of the node's entry, as the host may have overwritten the old directory. */
static void _use(sphinx_node_t *node, const pki_directory_t *dir, const pki_node_t *before)
{
    sphinx_core_t *core = &node->core;

    core->directory = dir;
    if (!core->self) {
        return;
    }
    const pki_node_t *self = sphinx_node_self(node);
    if (_can_go_on(node, self, before)) {
        core->self = self;
        node->engine->follow(node->state, sphinx_node_now(node));
    }
    else {
        core->self = before;
        sphinx_node_stop(node);
    }
}

static pki_node_t _own_entry(const sphinx_core_t *core)
{
    return core->self ? *core->self : (pki_node_t){ 0 };
}

/* The Unix millisecond at which `self` changes over from `current` to `next` */
static uint64_t _start_of(const pki_node_t *self, const pki_directory_t *current,
                          const pki_directory_t *next)
{
    uint64_t start = 1000 * (uint64_t)next->routes.start;

    if (pki_is_rounds(next) && self->roles == PKI_ROLE_CLIENT) {
        return AT_ONCE; /* a sensor's engine keeps what it needs of the old routes */
    }
    if (pki_is_rounds(next) && pki_in_routes(self)) {
        start += sphinx_wired_change_ms(current->params.round_s, next->params.round_s);
    }
    return start;
}

/* Whether the routes of `next` have to wait, and if so, until when; else 0 */
static uint64_t _wait_of(const sphinx_node_t *node, const pki_directory_t *next)
{
    const sphinx_core_t *core = &node->core;

    if (!core->self || !core->has_time || !core->host->keep_waiting ||
        next->routes.serial == core->directory->routes.serial) {
        return 0;
    }
    uint64_t start = _start_of(core->self, core->directory, next);
    return start > sphinx_time(core, sphinx_node_now(node)) ? start : 0;
}

/* The members hold at once, and the routes from their start. `kept` is NULL if the host has only
 * read the directory. If it has no room to let the routes wait, they hold at once too. */
static void _take(sphinx_node_t *node, const pki_directory_t *header, const pki_directory_t *kept)
{
    sphinx_core_t *core = &node->core;
    const pki_node_t before = _own_entry(core);
    const uint64_t start = _wait_of(node, header);
    const pki_directory_t *dir = core->directory;

    core->next = start ? core->host->keep_waiting(core->arg, &dir) : NULL;
    core->update.start = core->next ? start : 0;
    if (!core->next) {
        dir = kept ? kept : core->host->keep_directory(core->arg);
    }
    _use(node, dir, &before);
}

static void _take_read(sphinx_node_t *node, const read_t *read)
{
    const bool can_serve = !node->core.options.keeps_files && read->form == PKI_FORM_FILE;

    node->core.update.file = can_serve ? read->bytes : (pki_bytes_t){ 0 };
    _take(node, &read->header, NULL);
}

static pki_verdict_t _judge(const sphinx_core_t *core, pki_trust_t *trust,
                            const pki_directory_t *next, unsigned form, uint64_t now,
                            const char **fault)
{
    return pki_judge(trust, core->next ? core->next : core->directory, next, form, now, fault);
}

/* An expired directory is taken, as a node needs one to ask for the next. */
const char *sphinx_node_set_directory(sphinx_node_t *node, const pki_directory_t *next)
{
    const char *fault = _fits(next);

    if (!fault && _judge(&node->core, &node->core.trust, next, PKI_FORM_FILE, 0, &fault)) {
        node->core.update.file = (pki_bytes_t){ 0 };
        _take(node, next, next);
    }
    return fault;
}

const char *sphinx_node_set_interim(sphinx_node_t *node, const pki_directory_t *interim,
                                    unsigned id)
{
    sphinx_core_t *core = &node->core;
    const pki_directory_t *latest = core->next ? core->next : core->directory;
    const pki_node_t *self = pki_by_id(interim, id);
    const pki_node_t before = _own_entry(core);
    const char *fault = _fits(interim);

    if (fault || (fault = pki_check_successor(interim, latest))) {
        return fault;
    }
    if (interim->routes.serial == latest->routes.serial || interim->serial != latest->serial) {
        return "its routes are not earlier, or its members not the latest";
    }
    if (!self) {
        return sphinx_strerror(SPHINX_ERR_WRONG_KEY);
    }
    core->next = latest;
    core->update.start = _start_of(self, interim, latest);
    _use(node, interim, &before);
    return NULL;
}

const char *sphinx_node_restore_directory(sphinx_node_t *node, const pki_trust_t *trust,
                                          const uint8_t *data, size_t length)
{
    read_t read = { .bytes = { data, length } };
    pki_trust_t own = { 0 };
    /* after a link, the trust is ahead of the directory */
    const char *fault = _read(&node->core, trust->serial ? NULL : trust, BY_HAND, &read);

    if (!fault && _judge(&node->core, &own, &read.header, read.form, 0, &fault)) {
        node->core.trust = own.serial > trust->serial ? own : *trust;
        _take_read(node, &read);
    }
    return fault;
}

static const char *_load(sphinx_node_t *node, const uint8_t *data, size_t length, unsigned forms)
{
    sphinx_core_t *core = &node->core;
    read_t read = { .bytes = { data, length } };
    const char *fault = _read(core, &core->trust, forms, &read);
    pki_verdict_t verdict = PKI_REFUSED;

    if (!fault) {
        /* of an extract from the air, only the routes have come */
        unsigned form = forms == PKI_FORM_EXTRACT ? PKI_FORM_ROUTES : read.form;
        uint64_t now = sphinx_time(core, sphinx_node_now(node)) / 1000;
        verdict = _judge(core, &core->trust, &read.header, form, now, &fault);
    }
    if (verdict == PKI_REFUSED) {
        core->stats.directories_refused++;
        return fault;
    }
    if (core->host->save_directory) {
        core->host->save_directory(core->arg, &core->trust, verdict == PKI_LINK ? NULL : data,
                                   verdict == PKI_LINK ? 0 : length);
    }
    if (verdict == PKI_ACCEPTED) {
        core->stats.directories_taken++;
        _take_read(node, &read);
    }
    return NULL;
}

const char *sphinx_node_load_directory(sphinx_node_t *node, const uint8_t *data, size_t length)
{
    sphinx_core_t *core = &node->core;
    const char *fault = _load(node, data, length, BY_HAND);
    size_t staged_length;

    /* The bytes are the caller's, so a clock serves a copy. One that has no room serves none. */
    if (!fault && core->update.file.data == data &&
        data != sphinx_node_staged(node, &staged_length)) {
        core->update.file = (pki_bytes_t){ 0 };
        if (IS_USED(MODULE_SPHINX_CLOCK) && sphinx_stage(core, 0, data, length)) {
            core->update.file.data = sphinx_node_staged(node, &core->update.file.length);
        }
    }
    return fault;
}

const char *sphinx_directory_load_fetched(sphinx_node_t *node)
{
    size_t length;
    const uint8_t *data = sphinx_node_staged(node, &length);

    if (!data) {
        node->core.stats.directories_refused++;
        return "it could not be gathered";
    }
    return _load(node, data, length, sphinx_update_forms(&node->core));
}

void sphinx_directory_change_over(sphinx_node_t *node)
{
    sphinx_core_t *core = &node->core;
    const pki_node_t before = _own_entry(core);
    const pki_directory_t *dir = core->host->end_waiting(core->arg);

    core->next = NULL;
    core->update.start = 0;
    _use(node, dir, &before);
}

bool sphinx_node_stage(sphinx_node_t *node, size_t offset, const uint8_t *data, size_t length)
{
    /* what is there may be a fetch, which has taken the place of the caller's bytes */
    return (offset == 0 || node->core.update.size == 0) &&
           sphinx_stage(&node->core, offset, data, length);
}

const uint8_t *sphinx_node_staged(const sphinx_node_t *node, size_t *length)
{
    const sphinx_core_t *core = &node->core;
    const uint8_t *data = core->host->staged ? core->host->staged(core->arg) : NULL;

    *length = data ? core->update.staged : 0;
    return data;
}
