/* SPDX-License-Identifier: LGPL-2.1-only */

/* The table of commands. */

#include <string.h>

#include "internal.h"

void sphinx_shell_init(sphinx_shell_t *shell, sphinx_node_t *node, const sphinx_shell_host_t *host,
                       void *arg)
{
    memset(shell, 0, sizeof(*shell));
    shell->node = node;
    shell->host = host;
    shell->arg = arg;
}

static const struct {
    const char *name;
    const char *arguments; /* empty if it takes none */
    sphinx_shell_handler_t *run;
} _commands[] = {
    { "start", "", sphinx_shell_start },
    { "stop", "", sphinx_shell_stop },
    { "net", "", sphinx_shell_net },
    { "send", " [--hex] <dest> <data>", sphinx_shell_send },
    { "status", "", sphinx_shell_status },
    { "stats", "", sphinx_shell_stats },
    { "time", " [<unix seconds>]", sphinx_shell_time },
    { "entropy", " <hex>", sphinx_shell_entropy },
    { "data", " <offset> <hex>", sphinx_shell_data },
    { "key", " [import [--unused] [--keep] | generate [x25519|p256] | reset]", sphinx_shell_key },
    { "pki", " [trust | load]", sphinx_shell_pki },
#ifdef MODULE_SPHINX_BENCH
    { "bench", "", sphinx_shell_bench },
#endif
};

#define COMMAND_COUNT (sizeof(_commands) / sizeof(_commands[0]))

int sphinx_shell_command(sphinx_shell_t *shell, int argc, char **argv)
{
    bool help = argc < 2 || strcmp(argv[1], "help") == 0;

    for (unsigned i = 0; i < COMMAND_COUNT; i++) {
        if (help) {
            sphinx_printf(shell, "sphinx %s%s\n", _commands[i].name, _commands[i].arguments);
        }
        else if (strcmp(argv[1], _commands[i].name) == 0) {
            int res = argc > 2 && !*_commands[i].arguments
                          ? SPHINX_SHELL_USAGE
                          : _commands[i].run(shell, argc - 2, argv + 2);
            if (res == SPHINX_SHELL_USAGE) {
                sphinx_printf(shell, "sphinx: error: usage: sphinx %s%s\n", _commands[i].name,
                              _commands[i].arguments);
            }
            return res != 0;
        }
    }
    /* the word is not shown: after a lost character, it may be part of a key */
    return help ? 0 : sphinx_shell_fail(shell, "unknown command: see `sphinx help`", NULL);
}
