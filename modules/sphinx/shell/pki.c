/* SPDX-License-Identifier: LGPL-2.1-only */

/* `sphinx pki`: the node's authority and directory. */

#include <string.h>

#include "internal.h"

int sphinx_shell_show_directory(const sphinx_shell_t *shell)
{
    sphinx_status_t status;

    sphinx_node_status(shell->node, &status);
    const pki_directory_t *dir = status.directory;
    if (!dir) {
        return sphinx_shell_error(shell, SPHINX_ERR_NO_DIRECTORY);
    }
    if (status.next_ms) {
        sphinx_printf(shell, "sphinx: next directory: serial %lu, from %lu\n",
                      (unsigned long)status.next_serial, (unsigned long)(status.next_ms / 1000));
    }
    sphinx_print(shell, "sphinx: directory: network ");
    sphinx_print_hex(shell, dir->network_id, PKI_NETWORK_ID_SIZE);
    sphinx_printf(shell, ", serial %lu, %lu nodes\n", (unsigned long)dir->serial,
                  (unsigned long)dir->count);
    return 0;
}

static int _trust(sphinx_shell_t *shell)
{
    const pki_bytes_t bytes = sphinx_shell_staged(shell);
    const char *fault = sphinx_node_trust(shell->node, bytes.data, bytes.length);

    sphinx_shell_unstage(shell);
    if (fault) {
        return sphinx_shell_fail(shell, "authority refused", fault);
    }
    sphinx_print(shell, "sphinx: authority set\n");
    return 0;
}

static int _load(sphinx_shell_t *shell)
{
    bool was_running = sphinx_node_running(shell->node);
    const pki_bytes_t bytes = sphinx_shell_staged(shell);
    const char *fault = sphinx_node_load_directory(shell->node, bytes.data, bytes.length);
    sphinx_status_t status;

    if (fault) {
        sphinx_shell_unstage(shell);
        return sphinx_shell_fail(shell, "directory refused", fault);
    }
    shell->staged_length = 0; /* the bytes are the node's now */
    sphinx_shell_show_directory(shell);
    sphinx_node_status(shell->node, &status);
    if (was_running && !status.running) {
        sphinx_printf(shell, "sphinx: stopped: %s\n",
                      status.self ? "the directory has changed for this node"
                                  : sphinx_strerror(SPHINX_ERR_WRONG_KEY));
    }
    /* a node that waits to be enrolled, or has been removed, has made no error */
    if (status.self) {
        sphinx_shell_autostart(shell);
    }
    return 0;
}

int sphinx_shell_pki(sphinx_shell_t *shell, int argc, char **argv)
{
    bool trust = argc == 1 && strcmp(argv[0], "trust") == 0;

    if (argc == 0) {
        return sphinx_shell_show_directory(shell);
    }
    if (!trust && !(argc == 1 && strcmp(argv[0], "load") == 0)) {
        return SPHINX_SHELL_USAGE;
    }
    return trust ? _trust(shell) : _load(shell);
}
