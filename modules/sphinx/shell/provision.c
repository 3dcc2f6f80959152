/* SPDX-License-Identifier: LGPL-2.1-only */

/* The commands that give a node its entropy, time, key and directory.
 *
 * Serial buffers hold 64 bytes, so anything longer comes in pieces through `sphinx data`. Each
 * piece has its offset, which shows a lost line. The command that uses the bytes wipes them. */

#include <string.h>

#include "internal.h"

#define EARLIEST_TIME 1000000000U /* in 2001; refuses a line that has lost a digit */

static const char _not_hex[] = "the data is not pairs of hex digits";

static void _unstage(sphinx_shell_t *shell)
{
    sphinx_wipe(shell->staged, shell->staged_length);
    shell->staged_length = 0;
}

/* ends a command that may have brought the last thing that the node needs */
static int _done(sphinx_shell_t *shell)
{
    sphinx_shell_autostart(shell);
    return 0;
}

static const char *_stage(sphinx_shell_t *shell, uint32_t offset, const char *bytes, size_t length)
{
    if (offset == 0) {
        _unstage(shell);
    }
    if (offset != shell->staged_length) {
        return "data out of order: a line was lost";
    }
    if (length > shell->staged_size - offset) {
        return "more data than this build has room for: see CONFIG_PKI_NODES_MAX";
    }
    memcpy(shell->staged + offset, bytes, length);
    shell->staged_length += length;
    return NULL;
}

int sphinx_shell_data(sphinx_shell_t *shell, int argc, char **argv)
{
    const char *fault = _not_hex;
    uint32_t offset;
    size_t length;

    if (argc != 2 || !sphinx_parse_number(argv[0], &offset)) {
        for (int i = 0; i < argc; i++) {
            sphinx_wipe(argv[i], strlen(argv[i]));
        }
        return SPHINX_SHELL_USAGE;
    }
    if (sphinx_parse_hex(argv[1], &length)) {
        fault = _stage(shell, offset, argv[1], length);
        sphinx_wipe(argv[1], length);
    }
    if (fault) {
        _unstage(shell);
        return sphinx_shell_fail(shell, fault, NULL);
    }
    sphinx_printf(shell, "sphinx: data: %lu bytes\n", (unsigned long)shell->staged_length);
    return 0;
}

static const char *_import_key(sphinx_shell_t *shell, bool unused)
{
    if (shell->staged_length != PKI_KEY_SIZE) {
        return "a key is 32 bytes: give them with `sphinx data` first";
    }
    int res = sphinx_node_set_key(shell->node, shell->staged, unused);
    return res ? sphinx_strerror(res) : NULL;
}

int sphinx_shell_key(sphinx_shell_t *shell, int argc, char **argv)
{
    if (argc > 0) {
        if (argc > 2 || strcmp(argv[0], "import") != 0 ||
            (argc == 2 && strcmp(argv[1], "--unused") != 0)) {
            return SPHINX_SHELL_USAGE;
        }
        const char *fault = _import_key(shell, argc == 2);
        _unstage(shell);
        if (fault) {
            return sphinx_shell_fail(shell, fault, NULL);
        }
    }
    if (!shell->node->key) {
        return sphinx_shell_fail(shell, sphinx_strerror(SPHINX_ERR_NO_KEY), NULL);
    }
    sphinx_print(shell, "sphinx: public key: ");
    sphinx_print_hex(shell, shell->node->public_key, PKI_KEY_SIZE);
    sphinx_print(shell, "\n");
    return argc > 0 ? _done(shell) : 0;
}

static const char *_trust(sphinx_shell_t *shell)
{
    if (shell->staged_length != PKI_AUTHORITY_SIZE || shell->staged[0] != 4) {
        return "an authority's key is an uncompressed P-256 point of 65 bytes";
    }
    if (shell->node->directory && shell->authority[0] &&
        memcmp(shell->authority, shell->staged, PKI_AUTHORITY_SIZE) != 0) {
        return "the node belongs to another authority until it is restarted";
    }
    memcpy(shell->authority, shell->staged, PKI_AUTHORITY_SIZE);
    return NULL;
}

static const char *_load(sphinx_shell_t *shell)
{
    sphinx_node_t *node = shell->node;
    pki_directory_t header;

    if (!shell->host->read_directory) {
        return "this build has no room for one: add the module pki_cbor";
    }
    if (node->engine.self) {
        return sphinx_strerror(SPHINX_ERR_RUNNING);
    }
    if (!shell->authority[0]) {
        return "no authority: name it with `sphinx pki trust` first";
    }
    const char *fault = shell->host->read_directory(node->arg, shell->authority, shell->staged,
                                                    shell->staged_length, &header);
    if (!fault && !(fault = sphinx_node_check_directory(node, &header))) {
        node->directory = shell->host->keep_directory(node->arg);
    }
    return fault;
}

int sphinx_shell_pki(sphinx_shell_t *shell, int argc, char **argv)
{
    bool trust = argc == 1 && strcmp(argv[0], "trust") == 0;
    bool load = argc == 1 && strcmp(argv[0], "load") == 0;

    if (trust || load) {
        const char *fault = trust ? _trust(shell) : _load(shell);
        _unstage(shell);
        if (fault) {
            return sphinx_shell_fail(shell, trust ? "authority refused" : "directory refused",
                                     fault);
        }
    }
    else if (argc > 0) {
        return SPHINX_SHELL_USAGE;
    }
    if (trust) {
        sphinx_print(shell, "sphinx: authority set\n");
        return 0;
    }

    const pki_directory_t *dir = shell->node->directory;
    if (!dir) {
        return sphinx_shell_fail(shell, sphinx_strerror(SPHINX_ERR_NO_DIRECTORY), NULL);
    }
    sphinx_print(shell, "sphinx: directory: network ");
    sphinx_print_hex(shell, dir->network_id, PKI_NETWORK_ID_SIZE);
    sphinx_printf(shell, ", serial %lu, %lu nodes\n", (unsigned long)dir->serial,
                  (unsigned long)dir->count);
    return load ? _done(shell) : 0;
}

int sphinx_shell_entropy(sphinx_shell_t *shell, int argc, char **argv)
{
    size_t length;

    if (argc != 1) {
        return SPHINX_SHELL_USAGE;
    }
    if (!sphinx_parse_hex(argv[0], &length)) {
        return sphinx_shell_fail(shell, _not_hex, NULL);
    }
    unsigned missing = shell->host->add_entropy(shell->node->arg, (uint8_t *)argv[0], length);
    sphinx_wipe(argv[0], length);
    sphinx_printf(shell, "sphinx: entropy: %u bits missing\n", missing);
    return _done(shell);
}

int sphinx_shell_time(sphinx_shell_t *shell, int argc, char **argv)
{
    sphinx_node_t *node = shell->node;
    uint32_t seconds;

    if (argc > 1) {
        return SPHINX_SHELL_USAGE;
    }
    if (argc == 1) {
        if (!sphinx_parse_number(argv[0], &seconds) || seconds < EARLIEST_TIME) {
            return sphinx_shell_fail(shell, "not a time in Unix seconds", argv[0]);
        }
        int res = sphinx_node_set_time(node, (uint64_t)seconds * 1000);
        if (res) {
            return sphinx_shell_fail(shell, sphinx_strerror(res), NULL);
        }
    }
    if (!node->engine.clock.known) {
        return sphinx_shell_fail(shell, sphinx_strerror(SPHINX_ERR_NO_TIME), NULL);
    }
    sphinx_printf(shell, "sphinx: time: %lu\n",
                  (unsigned long)(sphinx_engine_time(&node->engine, sphinx_node_now(node)) / 1000));
    return argc == 1 ? _done(shell) : 0;
}
