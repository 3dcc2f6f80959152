/* SPDX-License-Identifier: LGPL-2.1-only */

/* A node from its set-up to its end: time, start, stop and history. */

#include <string.h>

#include "internal.h"
#include "parts/parts.h"

void sphinx_node_forget_directory(sphinx_node_t *node)
{
    sphinx_core_t *core = &node->core;
    const char *fault;

    core->directory = core->host->built_in;
    core->next = NULL;
    core->update = (sphinx_update_t){ 0 };
    core->trust = (pki_trust_t){ 0 };
    if (core->directory) {
        /* version 2 names those who sign its successor; a start finds any fault */
        pki_judge(&core->trust, NULL, core->directory, PKI_FORM_FILE, 0, &fault);
    }
}

void sphinx_node_init(sphinx_node_t *node, const sphinx_options_t *options,
                      const sphinx_host_t *host, void *arg)
{
    memset(node, 0, sizeof(*node));
    node->core.host = host;
    node->core.arg = arg;
    node->core.options = node->options = *options;
    sphinx_node_forget_directory(node);
}

void sphinx_node_release(sphinx_node_t *node)
{
    if (node->engine && node->engine->destroy) {
        node->engine->destroy(node->state);
    }
    node->core.host->release(node->core.arg);
    node->engine = NULL;
    node->state = NULL;
    node->parts = (sphinx_parts_t){ 0 };
}

void sphinx_node_deinit(sphinx_node_t *node)
{
    sphinx_node_stop(node);
    sphinx_node_release(node);
    if (!node->place.id) {
        sphinx_key_destroy(node->core.key);
    }
    node->core.key = 0;
}

int sphinx_node_set_time(sphinx_node_t *node, uint64_t unix_ms)
{
    sphinx_core_t *core = &node->core;
    uint64_t now = sphinx_node_now(node);

    if (!node->engine) {
        core->has_time = false; /* it has never run, so nothing rests on the old time */
    }
    return sphinx_adjust_time(core, now, unix_ms) ? 0 : SPHINX_ERR_TIME_STEP;
}

int sphinx_node_missing(const sphinx_node_t *node)
{
    const sphinx_core_t *core = &node->core;
    const pki_node_t *self = sphinx_node_self(node);
    uint8_t random;
    int res = sphinx_crypto_init();

    if (res || (res = sphinx_random(&random, sizeof(random)))) {
        return res;
    }
    if (!core->directory) {
        return SPHINX_ERR_NO_DIRECTORY;
    }
    if (!sphinx_has_suite(core->directory->params.suite)) {
        return SPHINX_ERR_SUITE;
    }
    if (!core->key) {
        return SPHINX_ERR_NO_KEY;
    }
    if (pki_is_rounds(core->directory) && (!self || self->roles == PKI_ROLE_CLIENT)) {
        return 0; /* a sensor has the time from its gateway */
    }
    /* in a cascade, a clock that has restarted gets its time back from a mix */
    bool can_ask = pki_count(core->directory, PKI_ROLE_CLOCK) > 0 &&
                   (pki_is_cascade(core->directory) ||
                    (core->options.ask_clocks && !(self && (self->roles & PKI_ROLE_CLOCK))));
    return core->has_time || can_ask ? 0 : SPHINX_ERR_NO_TIME;
}

int sphinx_node_check_entry(const sphinx_node_t *node, const sphinx_engine_t *engine,
                            const pki_node_t *self)
{
    const pki_directory_t *dir = node->core.directory;
    sphinx_options_t options = node->options;
    int res = engine->check(dir, self);

    if (res == 0 && engine->fit && !engine->fit(&options, dir, self)) {
        return SPHINX_ERR_TABLES;
    }
    return res;
}

static int _check(const sphinx_node_t *node, const pki_node_t *self)
{
    const pki_directory_t *dir = node->core.directory;

    if (pki_check_header(dir)) {
        return SPHINX_ERR_BAD_DIRECTORY;
    }
    for (size_t i = 0; i < dir->count; i++) {
        if (pki_check_node(&dir->nodes[i], i ? dir->nodes[i - 1].id : 0)) {
            return SPHINX_ERR_BAD_DIRECTORY;
        }
    }
    if (!self) {
        return SPHINX_ERR_WRONG_KEY;
    }
    const sphinx_engine_t *engine = sphinx_engine_for(dir, self);
    return engine ? sphinx_node_check_entry(node, engine, self) : SPHINX_ERR_ROLES;
}

/* An engine stays over a stop, and so does what it knows. */
static int _create(sphinx_node_t *node, const sphinx_engine_t *engine, const pki_node_t *self)
{
    if (node->engine == engine) {
        return 0;
    }
    node->core.history_lost |= node->engine != NULL;
    sphinx_node_release(node);
    node->core.options = node->options;
    if (engine->fit) {
        engine->fit(&node->core.options, node->core.directory, self);
    }
    node->state = engine->create(&node->core);
    if (!node->state) {
        return SPHINX_ERR_MEMORY;
    }
    node->engine = engine;
    return 0;
}

int sphinx_node_start(sphinx_node_t *node)
{
    sphinx_core_t *core = &node->core;
    const pki_node_t *self = sphinx_node_self(node);
    int res;

    if (core->self) {
        return 0;
    }
    /* the self-test comes before the checks, as a wrong backend makes the key look wrong too */
    if ((res = sphinx_node_missing(node)) || (res = sphinx_self_test(node->suite)) ||
        (res = _check(node, self)) ||
        (res = _create(node, sphinx_engine_for(core->directory, self), self)) ||
        (res = core->host->open(core->arg, self))) {
        return res;
    }
    core->self = self;
    node->radio_off = false;
    node->engine->start(node->state, sphinx_node_now(node));
    sphinx_node_switch_radio(node);
    return 0;
}

void sphinx_node_stop(sphinx_node_t *node)
{
    sphinx_core_t *core = &node->core;

    if (!core->self) {
        return;
    }
    node->engine->stop(node->state);
    core->self = NULL;
    sphinx_parts_stop(node);
    core->host->close(core->arg);
    /* a result callback may start the node again */
    while (!core->self && sphinx_work_step(node) != SPHINX_NEVER) {
    }
}

void sphinx_node_import_history(sphinx_node_t *node, const sphinx_fact_t *facts, size_t count,
                                bool complete)
{
    node->core.history_lost = !complete;
    for (size_t i = 0; node->engine->import_fact && i < count; i++) {
        node->engine->import_fact(node->state, &facts[i]);
    }
}

bool sphinx_node_export_history(const sphinx_node_t *node)
{
    if (node->engine && node->engine->export_history) {
        node->engine->export_history(node->state);
    }
    return !node->core.history_lost;
}
