/* SPDX-License-Identifier: LGPL-2.1-only */

/* A directory in blocks: gathered in the host's staging area, or served from the node's own. */

#include "core/update.h"
#include "internal.h"
#include "pki/cbor.h"
#include "pki/serve.h"

bool sphinx_stage(sphinx_core_t *core, size_t offset, const uint8_t *data, size_t length)
{
    sphinx_update_t *update = &core->update;

    if (offset == 0) {
        update->file = (pki_bytes_t){ 0 };
        update->size = 0;
        update->staged = 0;
    }
    if (offset != update->staged || !core->host->stage ||
        !core->host->stage(core->arg, offset, data, length)) {
        return false;
    }
    update->staged += (uint32_t)length;
    return true;
}

uint32_t sphinx_update_serial(const sphinx_core_t *core)
{
    const pki_directory_t *dir = core->next ? core->next : core->directory;

    return pki_is_rounds(dir) ? dir->routes.serial : dir->serial;
}

unsigned sphinx_update_forms(const sphinx_core_t *core)
{
    if (pki_is_rounds(core->directory)) {
        return PKI_FORM_EXTRACT;
    }
    return core->options.keeps_files || (core->self->roles & PKI_ROLE_CLOCK)
               ? PKI_FORM_FILE
               : PKI_FORM_PAIR | PKI_FORM_ROUTES;
}

/* A clock whose bytes have been staged over needs its own directory again, to serve it. */
static bool _is_news(const sphinx_core_t *core, uint32_t serial)
{
    const bool lacks_bytes = SPHINX_PLAYS(core, PKI_ROLE_CLOCK) && !core->directory->file.data &&
                             !core->update.file.data;

    return serial > sphinx_update_serial(core) ||
           (lacks_bytes && serial == sphinx_update_serial(core));
}

void sphinx_update_heard(sphinx_core_t *core, uint32_t serial)
{
    core->update.wanted = core->host->read_directory ? serial : 0;
}

bool sphinx_update_next(const sphinx_core_t *core, uint32_t *after, uint32_t *offset)
{
    *after = sphinx_update_forms(core) == PKI_FORM_FILE ? SPHINX_UPDATE_WHOLE : core->trust.serial;
    *offset = core->update.size ? core->update.received : 0;
    return _is_news(core, core->update.wanted) && !sphinx_update_is_whole(core);
}

/* A sensor stores its own entry and those of its gateways before the routes. */
static bool _begin(sphinx_core_t *core, const sphinx_block_t *block)
{
    uint8_t head[PKI_EXTRACT_HEAD_MAX];
    size_t length = 0;

#ifdef MODULE_PKI_CBOR
    if (pki_is_rounds(core->directory)) {
        length = pki_cbor_extract_head(head, core->directory, core->self);
    }
#endif
    return !(core->options.staged_bytes && block->size > core->options.staged_bytes - length) &&
           sphinx_stage(core, 0, length ? head : NULL, length);
}

int sphinx_update_take(sphinx_core_t *core, const sphinx_block_t *block)
{
    sphinx_update_t *update = &core->update;
    uint32_t after, offset;

    if (!sphinx_update_next(core, &after, &offset) || block->offset != offset ||
        !_is_news(core, block->serial)) {
        return -EAGAIN;
    }
    if (offset > 0 && (block->serial != update->serial || block->size != update->size)) {
        update->size = 0;
        return -EAGAIN;
    }
    if (block->length == 0 || block->length > block->size - offset) {
        return -EAGAIN;
    }
    if ((offset == 0 && !_begin(core, block)) ||
        !sphinx_stage(core, update->staged, block->data, block->length)) {
        update->size = update->wanted = 0;
        update->too_large = true;
        return -EFBIG;
    }
    update->serial = block->serial;
    update->size = block->size;
    update->received = offset + (uint32_t)block->length;
    return 0;
}

void sphinx_update_serve(const sphinx_core_t *core, uint32_t after, uint32_t offset, size_t room,
                         sphinx_block_t *block)
{
    pki_directory_t newest = *(core->next ? core->next : core->directory);

    if (core->update.file.data) {
        newest.file = core->update.file;
    }
    else if (!newest.file.data && core->host->stored_directory) {
        /* a fetch or a load that has broken off may have left no other copy in the network */
        newest.file.data = core->host->stored_directory(core->arg, &newest.file.length);
    }
    pki_bytes_t whole = pki_serve(&newest, after);
    if (whole.data && after == SPHINX_UPDATE_WHOLE) {
        whole = newest.file;
    }
    *block =
        (sphinx_block_t){ sphinx_update_serial(core), (uint32_t)whole.length, offset, NULL, 0 };
    if (offset < whole.length) {
        block->data = whole.data + offset;
        block->length = whole.length - offset < room ? whole.length - offset : room;
    }
}
