/* SPDX-License-Identifier: LGPL-2.1-only */

/* `sphinx key`: the node's identity. No command prints a private key. */

#include <string.h>

#include "internal.h"

#define FINGERPRINT_SIZE 12

const char *sphinx_suite_name(unsigned suite)
{
    return suite == PKI_SUITE_P256 ? "p256" : "x25519";
}

static int _fail(const sphinx_shell_t *shell, int error)
{
    return sphinx_shell_fail(shell, sphinx_strerror(error), NULL);
}

static int _show(const sphinx_shell_t *shell)
{
    static const uint8_t label[] = "sphinx fingerprint";
    const sphinx_node_t *node = shell->node;
    uint8_t input[1 + PKI_KEY_SIZE] = { node->suite };
    uint8_t fingerprint[SPHINX_KEY_SIZE];

    if (!node->key) {
        return _fail(shell, SPHINX_ERR_NO_KEY);
    }
    memcpy(&input[1], node->public_key, PKI_KEY_SIZE);
    if (sphinx_hmac(label, sizeof(label) - 1, input, sizeof(input), fingerprint)) {
        return _fail(shell, SPHINX_ERR_CRYPTO);
    }
    sphinx_print(shell, "sphinx: public key: ");
    sphinx_print_hex(shell, node->public_key, PKI_KEY_SIZE);
    sphinx_print(shell, "\nsphinx: fingerprint: ");
    for (unsigned i = 0; i < FINGERPRINT_SIZE; i += 2) {
        sphinx_print(shell, i ? "-" : "");
        sphinx_print_hex(shell, &fingerprint[i], 2);
    }
    sphinx_printf(shell, " (%s%s%s)\n", sphinx_suite_name(node->suite),
                  node->place.location ? ", in the secure element" : "",
                  node->place.id     ? ", stored"
                  : node->key_is_own ? ", lost at a reboot"
                                     : "");
    return 0;
}

static int _import(sphinx_shell_t *shell, int argc, char **argv)
{
    bool unused = false;
    bool keep = false;

    for (int i = 0; i < argc; i++) {
        if (strcmp(argv[i], "--unused") == 0) {
            unused = true;
        }
        else if (strcmp(argv[i], "--keep") == 0) {
            keep = true;
        }
        else {
            return SPHINX_SHELL_USAGE;
        }
    }
    if (shell->staged_length != PKI_KEY_SIZE) {
        return sphinx_shell_fail(shell, "a key is 32 bytes: give them with `sphinx data` first",
                                 NULL);
    }
    if (keep && !shell->host->place.id) {
        return sphinx_shell_fail(
            shell, "this node cannot store a key: see the module sphinx_storage", NULL);
    }
    int res = sphinx_node_import_key(shell->node, shell->staged, unused,
                                     keep ? shell->host->place.id : 0);
    if (res) {
        return _fail(shell, res);
    }
    res = _show(shell);
    sphinx_shell_autostart(shell);
    return res;
}

static int _generate(sphinx_shell_t *shell, const char *name)
{
    const pki_directory_t *dir = shell->node->directory;
    sphinx_key_place_t place = shell->host->place;
    unsigned suite = dir ? dir->params.suite : place.location ? PKI_SUITE_P256 : PKI_SUITE_X25519;

    if (name) {
        suite = strcmp(name, sphinx_suite_name(PKI_SUITE_P256)) == 0 ? PKI_SUITE_P256
                                                                     : PKI_SUITE_X25519;
        if (strcmp(name, sphinx_suite_name(suite)) != 0) {
            return SPHINX_SHELL_USAGE;
        }
    }
    if (suite != PKI_SUITE_P256) {
        place.location = PSA_KEY_LOCATION_LOCAL_STORAGE; /* the element has no other curve */
    }
    int res = sphinx_node_generate_key(shell->node, suite, place);
    return res ? _fail(shell, res) : _show(shell);
}

static int _reset(sphinx_shell_t *shell)
{
    sphinx_node_t *node = shell->node;

    sphinx_node_stop(node);
    int res = sphinx_node_destroy_key(node);
    if (res == SPHINX_ERR_RUNNING) { /* a result callback has started it again */
        return _fail(shell, res);
    }
    memset(shell->authority, 0, sizeof(shell->authority));
    if (!shell->host->erase(node->arg) || res) {
        return sphinx_shell_fail(shell, "the storage failed, and a copy of the key may be left",
                                 NULL);
    }
    if (shell->host->place.id) {
        sphinx_print(shell, "sphinx: flash keeps deleted files: erase it before disposal\n");
    }
    sphinx_print(shell, "sphinx: key destroyed\n");
    return 0;
}

int sphinx_shell_key(sphinx_shell_t *shell, int argc, char **argv)
{
    if (argc == 0) {
        return _show(shell);
    }
    if (strcmp(argv[0], "import") == 0) {
        int res = _import(shell, argc - 1, argv + 1);
        sphinx_shell_unstage(shell);
        return res;
    }
    bool generate = argc <= 2 && strcmp(argv[0], "generate") == 0;
    if (!generate && !(argc == 1 && strcmp(argv[0], "reset") == 0)) {
        return SPHINX_SHELL_USAGE;
    }
    if (!SPHINX_BUILT_KEYGEN) {
        return sphinx_shell_fail(
            shell, "this node does not make its own key: see the module sphinx_keygen", NULL);
    }
    return generate ? _generate(shell, argc == 2 ? argv[1] : NULL) : _reset(shell);
}
