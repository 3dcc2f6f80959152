/* SPDX-License-Identifier: LGPL-2.1-only */

/* sphinx send [--hex] <dest> <data> */

#include <string.h>

#include "internal.h"

static const pki_node_t *_find(const sphinx_shell_t *shell, const char *word)
{
    const pki_directory_t *dir = sphinx_node_directory(shell->node);
    const pki_node_t *named = pki_by_name(dir, word);
    pki_endpoint_t endpoint;
    uint32_t id;

    if (named) {
        return named;
    }
    if (sphinx_parse_number(word, &id)) {
        return pki_by_id(dir, id);
    }
    if (shell->host->parse_endpoint(shell->arg, word, &endpoint)) {
        return pki_by_endpoint(dir, &endpoint);
    }
    return NULL;
}

int sphinx_shell_send(sphinx_shell_t *shell, int argc, char **argv)
{
    sphinx_node_t *node = shell->node;
    bool hex = argc > 0 && strcmp(argv[0], "--hex") == 0;
    sphinx_id_t id;

    if (argc != (hex ? 3 : 2)) {
        return SPHINX_SHELL_USAGE;
    }
    char *text = argv[argc - 1];
    const uint8_t *data = (const uint8_t *)text;
    size_t length = strlen(text);
    if (hex && !sphinx_parse_hex(text, &length)) {
        return sphinx_shell_fail(shell, "the data is not pairs of hex digits", NULL);
    }

    const char *word = argv[hex];
    const pki_directory_t *dir = sphinx_node_directory(node);
    const pki_node_t *recipient = dir ? _find(shell, word) : NULL;
    if (recipient && shell->host->take_message &&
        shell->host->take_message(shell->arg, recipient->id, data, length)) {
        return 0;
    }
    int res = sphinx_node_send(node, recipient ? recipient->id : 0, data, length, NULL, NULL, &id);

    if (res == SPHINX_ERR_TOO_LONG) {
        sphinx_printf(shell, "sphinx: error: %s: %lu bytes, and the limit is %lu\n",
                      sphinx_strerror(res), (unsigned long)length,
                      (unsigned long)sphinx_node_message_size(node));
        return 1;
    }
    if (res) {
        bool about_word = res == SPHINX_ERR_DESTINATION || res == SPHINX_ERR_NOT_SERVER;
        return sphinx_shell_fail(shell, sphinx_strerror(res), about_word ? word : NULL);
    }
    sphinx_print_id(shell, &id);
    sphinx_print(shell, "message queued\n");
    return 0;
}
