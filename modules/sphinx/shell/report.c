/* SPDX-License-Identifier: LGPL-2.1-only */

/* The commands that only show something. */

#include <stddef.h>

#include "internal.h"

#define AS_NAME(name)    #name,
#define AS_COUNTER(name) { #name, offsetof(sphinx_stats_t, name) },

const char *const sphinx_drop_names[SPHINX_DROP_COUNT] = { SPHINX_DROPS(AS_NAME) };

static const struct {
    const char *name;
    size_t offset;
} _counters[] = { SPHINX_COUNTERS(AS_COUNTER) };

static void _print_node(const sphinx_shell_t *shell, const pki_node_t *node)
{
    static const char *const roles[] = { "client", "mix", "server", "clock" };
    char endpoint[SPHINX_ENDPOINT_TEXT_SIZE];
    const char *separator = " ";

    shell->host->format_endpoint(shell->node->arg, &node->endpoint, endpoint);
    sphinx_printf(shell, "%u %s %s", node->id, node->name, endpoint);
    for (unsigned i = 0; i < sizeof(roles) / sizeof(roles[0]); i++) {
        if (node->roles & (1U << i)) {
            sphinx_printf(shell, "%s%s", separator, roles[i]);
            separator = ",";
        }
    }
    sphinx_print(shell, "\n");
}

int sphinx_shell_net(sphinx_shell_t *shell, int argc, char **argv)
{
    const pki_directory_t *dir = shell->node->directory;

    for (size_t i = 0; dir && i < dir->count; i++) {
        sphinx_print(shell, "sphinx: node: ");
        _print_node(shell, &dir->nodes[i]);
    }
    return sphinx_shell_pki(shell, argc, argv);
}

void sphinx_print_waiting(const sphinx_shell_t *shell)
{
    const sphinx_engine_t *engine = &shell->node->engine;
    uint64_t wait_ms = sphinx_engine_wait(engine, sphinx_node_now(shell->node));

    if (!engine->clock.known) {
        sphinx_print(shell, ", waiting for the time from a clock");
    }
    else if (wait_ms > 0) {
        sphinx_printf(shell, ", refusing packets for %lu s, as they could be replays",
                      (unsigned long)((wait_ms + 999) / 1000));
    }
    sphinx_print(shell, "\n");
}

int sphinx_shell_status(sphinx_shell_t *shell, int argc, char **argv)
{
    const sphinx_node_t *node = shell->node;
    const pki_node_t *self = sphinx_node_self(node);

    if (self) {
        sphinx_print(shell, "sphinx: identity: ");
        _print_node(shell, self);
    }
    if (node->key) {
        sphinx_shell_key(shell, argc, argv);
    }
    if (node->directory) {
        const pki_params_t *params = &node->directory->params;
        sphinx_shell_pki(shell, argc, argv);
        sphinx_printf(shell, "sphinx: packets: %s, %u to %u mixes a leg, %u bytes of data, ",
                      sphinx_suite_name(params->suite), (unsigned)params->min_mixes,
                      (unsigned)params->max_mixes, (unsigned)params->data_size);
        sphinx_printf(shell, "delay %lu ms, cover %lu ms, epoch %lu s\n",
                      (unsigned long)params->delay_ms, (unsigned long)params->cover_ms,
                      (unsigned long)params->epoch_s);
    }
    sphinx_print(shell, "sphinx: backends: ");
    shell->host->print_backends(node->arg);
    sphinx_print(shell, "\n");
    if (node->engine.clock.known) {
        sphinx_shell_time(shell, argc, argv);
    }

    if (node->engine.self) {
        sphinx_print(shell, "sphinx: state: running");
        sphinx_print_waiting(shell);
        return 0;
    }
    int missing = sphinx_node_missing(node);
    if (!missing && !self) {
        missing = SPHINX_ERR_WRONG_KEY;
    }
    sphinx_printf(shell, "sphinx: state: stopped%s%s\n", missing ? ", " : "",
                  missing ? sphinx_strerror(missing) : "");
    return 0;
}

int sphinx_shell_stats(sphinx_shell_t *shell, int argc, char **argv)
{
    (void)argc;
    (void)argv;
    const sphinx_stats_t *stats = &shell->node->engine.stats;

    sphinx_print(shell, "{\"version\":1");
    for (unsigned i = 0; i < sizeof(_counters) / sizeof(_counters[0]); i++) {
        const void *counter = (const uint8_t *)stats + _counters[i].offset;
        sphinx_printf(shell, ",\"%s\":%lu", _counters[i].name,
                      (unsigned long)*(const uint32_t *)counter);
    }
    for (unsigned i = 0; i < SPHINX_DROP_COUNT; i++) {
        sphinx_printf(shell, ",\"drop_%s\":%lu", sphinx_drop_names[i],
                      (unsigned long)stats->dropped[i]);
    }
    shell->host->print_stats(shell->node->arg);
    sphinx_print(shell, "}\n");
    return 0;
}
