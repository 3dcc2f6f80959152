/* SPDX-License-Identifier: LGPL-2.1-only */

/* The room that a cascade takes. Free routes make do with any tables, but here a full one would
 * fail every period. */

#include "internal.h"

/* A board has one memory for either routing. node/fixed.c repeats these sizes. */
static void _size_for_clients(sphinx_options_t *options)
{
    if (options->tags > 0) {
        options->pool = options->clients + 1;
        options->recent = options->clients;
        options->tags = SPHINX_TAGS_A_CLIENT * options->clients;
    }
    if (options->ids > 0) {
        options->ids = SPHINX_IDS_A_CLIENT * options->clients;
    }
    if (options->reply_keys > 0) {
        options->messages = SPHINX_BACKLOG;
        options->reply_keys = SPHINX_CASCADE_REPLY_KEYS;
    }
}

bool sphinx_cascade_fit(sphinx_options_t *options, const pki_directory_t *dir,
                        const pki_node_t *self)
{
    const size_t clients = pki_count(dir, PKI_ROLE_CLIENT);
    bool is_hop = self->roles & PKI_ROLE_SERVER;

    if (options->clients > 0) {
        _size_for_clients(options);
    }
    for (unsigned place = 0; place < dir->params.max_mixes; place++) {
        is_hop |= sphinx_mix_at(dir, place) == self;
    }
    /* A hop holds a packet for each client, and a note. */
    const size_t cells = sphinx_pool_capacity(options, dir);
    if (is_hop && (cells <= clients || options->recent < clients ||
                   options->tags < SPHINX_TAGS_A_CLIENT * clients)) {
        return false;
    }
    /* A copy can come for `tries` periods, in each of which every client may send a message. */
    if ((self->roles & PKI_ROLE_SERVER) && options->ids < clients * dir->params.tries) {
        return false;
    }
    return !(self->roles & PKI_ROLE_CLIENT) ||
           (cells > 0 && options->messages >= SPHINX_BACKLOG && options->reply_keys >= 2);
}
