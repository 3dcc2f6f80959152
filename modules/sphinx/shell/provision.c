/* SPDX-License-Identifier: LGPL-2.1-only */

/* The commands that give a node its entropy and time, and bring the bytes of its key and directory.
 *
 * Serial buffers hold 64 bytes, so anything longer comes in pieces through `sphinx data`. Each
 * piece has its offset, which shows a lost line. The command that uses the bytes wipes them. */

#include <string.h>

#include "internal.h"

#define EARLIEST_TIME 1000000000U /* in 2001; refuses a line that has lost a digit */

static const char _not_hex[] = "the data is not pairs of hex digits";

pki_bytes_t sphinx_shell_staged(sphinx_shell_t *shell)
{
    pki_bytes_t bytes = { (const uint8_t *)"", 0 };
    size_t length = 0;

    if (shell->staged_length && sphinx_node_stage(shell->node, shell->staged_length, NULL, 0)) {
        const uint8_t *data = sphinx_node_staged(shell->node, &length);
        bytes = data ? (pki_bytes_t){ data, length } : bytes;
    }
    return bytes;
}

void sphinx_shell_unstage(sphinx_shell_t *shell)
{
    if (shell->staged_length) {
        sphinx_node_stage(shell->node, 0, NULL, 0);
    }
    shell->staged_length = 0;
}

static const char *_stage(sphinx_shell_t *shell, uint32_t offset, const char *bytes, size_t length)
{
    if (offset != 0 && offset != shell->staged_length) {
        return "data out of order: a line was lost";
    }
    if (offset != 0 && !sphinx_node_stage(shell->node, offset, NULL, 0)) {
        return "an update over the air came in between: begin again";
    }
    if (!sphinx_node_stage(shell->node, offset, (const uint8_t *)bytes, length)) {
        return "more data than this build has room for: see CONFIG_PKI_NODES_MAX";
    }
    shell->staged_length = offset + length;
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
        sphinx_shell_unstage(shell);
        return sphinx_shell_fail(shell, fault, NULL);
    }
    sphinx_printf(shell, "sphinx: data: %lu bytes\n", (unsigned long)shell->staged_length);
    return 0;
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
    unsigned missing = shell->host->add_entropy(shell->arg, (uint8_t *)argv[0], length);
    sphinx_wipe(argv[0], length);
    sphinx_printf(shell, "sphinx: entropy: %u bits missing\n", missing);
    sphinx_shell_autostart(shell);
    return 0;
}

int sphinx_shell_time(sphinx_shell_t *shell, int argc, char **argv)
{
    sphinx_node_t *node = shell->node;
    sphinx_status_t status;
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
            return sphinx_shell_error(shell, res);
        }
    }
    sphinx_node_status(node, &status);
    if (!status.has_time) {
        return sphinx_shell_error(shell, SPHINX_ERR_NO_TIME);
    }
    sphinx_printf(shell, "sphinx: time: %lu\n", (unsigned long)(status.unix_ms / 1000));
    if (argc == 1) {
        sphinx_shell_autostart(shell);
    }
    return 0;
}
