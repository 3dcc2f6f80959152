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

/* Joins words with single spaces, as far as they fit. Returns the length of the whole. */
static size_t _join(uint8_t data[CONFIG_SPHINX_WORDS_MAX], int argc, char **argv)
{
    size_t length = 0;

    for (int i = 0; i < argc; i++) {
        for (const char *c = argv[i]; *c || i + 1 < argc; c++) {
            if (length < CONFIG_SPHINX_WORDS_MAX) {
                data[length] = *c ? (uint8_t)*c : ' ';
            }
            length++;
            if (!*c) {
                break;
            }
        }
    }
    return length;
}

int sphinx_shell_send(sphinx_shell_t *shell, int argc, char **argv)
{
    sphinx_node_t *node = shell->node;
    bool hex = argc > 0 && strcmp(argv[0], "--hex") == 0;
    uint8_t joined[CONFIG_SPHINX_WORDS_MAX];
    const uint8_t *data = joined;
    size_t length;
    sphinx_id_t id;

    if (hex ? argc != 3 : argc < 2) {
        return SPHINX_SHELL_USAGE;
    }
    if (!hex && argc == 2) {
        data = (const uint8_t *)argv[1];
        length = strlen(argv[1]);
    }
    else if (!hex) {
        length = _join(joined, argc - 1, argv + 1);
        if (length > sizeof(joined) && length <= sphinx_node_message_size(node)) {
            sphinx_wipe(joined, sizeof(joined));
            return sphinx_shell_fail(shell, "put a text as long as this in quotes", NULL);
        }
    }
    else if (sphinx_parse_hex(argv[2], &length)) {
        data = (const uint8_t *)argv[2];
    }
    else {
        return sphinx_shell_fail(shell, "the data is not pairs of hex digits", NULL);
    }

    const char *word = argv[hex];
    const pki_directory_t *dir = sphinx_node_directory(node);
    const pki_node_t *recipient = dir ? _find(shell, word) : NULL;
    int res = sphinx_node_send(node, recipient ? recipient->id : 0, data, length, NULL, NULL, &id);
    sphinx_wipe(joined, sizeof(joined));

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
