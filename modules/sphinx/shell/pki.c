/* SPDX-License-Identifier: LGPL-2.1-only */

/* `sphinx pki`: the node's authority and directory. */

#include <string.h>

#include "internal.h"

static int _show(const sphinx_shell_t *shell)
{
    const pki_directory_t *dir = shell->node->directory;

    if (!dir) {
        return sphinx_shell_fail(shell, sphinx_strerror(SPHINX_ERR_NO_DIRECTORY), NULL);
    }
    sphinx_print(shell, "sphinx: directory: network ");
    sphinx_print_hex(shell, dir->network_id, PKI_NETWORK_ID_SIZE);
    sphinx_printf(shell, ", serial %lu, %lu nodes\n", (unsigned long)dir->serial,
                  (unsigned long)dir->count);
    return 0;
}

static int _trust(sphinx_shell_t *shell)
{
    static const char refused[] = "authority refused";

    if (shell->staged_length != PKI_AUTHORITY_SIZE || shell->staged[0] != 4) {
        return sphinx_shell_fail(shell, refused,
                                 "an authority's key is an uncompressed P-256 point of 65 bytes");
    }
    if (shell->node->directory && shell->authority[0] &&
        memcmp(shell->authority, shell->staged, PKI_AUTHORITY_SIZE) != 0) {
        return sphinx_shell_fail(shell, refused,
                                 "the node belongs to another authority until it is reset");
    }
    memcpy(shell->authority, shell->staged, PKI_AUTHORITY_SIZE);
    sphinx_print(shell, "sphinx: authority set\n");
    return 0;
}

const char *sphinx_shell_load(sphinx_shell_t *shell, const uint8_t *data, size_t length)
{
    sphinx_node_t *node = shell->node;
    pki_directory_t header;
    pki_node_t before = { 0 };

    if (!shell->host->read_directory) {
        return "this build has no room for one: add the module pki_cbor";
    }
    if (!shell->authority[0]) {
        return "no authority: name it with `sphinx pki trust` first";
    }
    const char *fault =
        shell->host->read_directory(node->arg, shell->authority, data, length, &header);
    if (fault || (fault = sphinx_node_check_directory(node, &header))) {
        return fault;
    }
    if (node->engine.self) {
        before = *node->engine.self;
    }
    sphinx_node_set_directory(node, shell->host->keep_directory(node->arg), &before);
    return NULL;
}

int sphinx_shell_reload(sphinx_shell_t *shell, const uint8_t *data, size_t length)
{
    bool was_running = shell->node->engine.self;
    const char *fault = sphinx_shell_load(shell, data, length);

    if (fault) {
        return sphinx_shell_fail(shell, "directory refused", fault);
    }
    _show(shell);
    if (was_running && !shell->node->engine.self) {
        sphinx_printf(shell, "sphinx: stopped: %s\n",
                      sphinx_node_self(shell->node) ? "the directory has changed for this node"
                                                    : sphinx_strerror(SPHINX_ERR_WRONG_KEY));
    }
    /* a node that waits to be enrolled, or has been removed, has made no error */
    if (sphinx_node_self(shell->node)) {
        sphinx_shell_autostart(shell);
    }
    return 0;
}

int sphinx_shell_pki(sphinx_shell_t *shell, int argc, char **argv)
{
    bool trust = argc == 1 && strcmp(argv[0], "trust") == 0;

    if (argc == 0) {
        return _show(shell);
    }
    if (!trust && !(argc == 1 && strcmp(argv[0], "load") == 0)) {
        return SPHINX_SHELL_USAGE;
    }
    int res =
        trust ? _trust(shell) : sphinx_shell_reload(shell, shell->staged, shell->staged_length);
    sphinx_shell_unstage(shell);
    return res;
}
