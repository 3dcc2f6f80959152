/* SPDX-License-Identifier: LGPL-2.1-only */

/* `sphinx key`: the node's identity. No command prints a private key. */

#include <string.h>

#include "internal.h"

const char *sphinx_suite_name(unsigned suite)
{
    return suite == PKI_SUITE_P256 ? "p256" : "x25519";
}

static int _show(const sphinx_shell_t *shell)
{
    uint8_t fingerprint[SPHINX_FINGERPRINT_SIZE];
    sphinx_status_t status;
    int res = sphinx_node_fingerprint(shell->node, fingerprint);

    if (res) {
        return sphinx_shell_error(shell, res);
    }
    sphinx_node_status(shell->node, &status);
    sphinx_print(shell, "sphinx: public key: ");
    sphinx_print_hex(shell, status.public_key, PKI_KEY_SIZE);
    sphinx_print(shell, "\nsphinx: fingerprint: ");
    for (unsigned i = 0; i < sizeof(fingerprint); i += 2) {
        sphinx_print(shell, i ? "-" : "");
        sphinx_print_hex(shell, &fingerprint[i], 2);
    }
    sphinx_printf(shell, " (%s%s%s)\n", sphinx_suite_name(status.suite),
                  status.key_place.location ? ", in the secure element" : "",
                  status.key_place.id ? ", stored"
                  : status.key_is_own ? ", lost at a reboot"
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
    const pki_bytes_t key = sphinx_shell_staged(shell);
    if (key.length != PKI_KEY_SIZE) {
        return sphinx_shell_fail(shell, "a key is 32 bytes: give them with `sphinx data` first",
                                 NULL);
    }
    int res = sphinx_node_set_key(shell->node, key.data, unused, keep);
    if (res) {
        return sphinx_shell_error(shell, res);
    }
    res = _show(shell);
    sphinx_shell_autostart(shell);
    return res;
}

static int _generate(sphinx_shell_t *shell, const char *name)
{
    unsigned suite = 0;

    if (name) {
        suite = strcmp(name, sphinx_suite_name(PKI_SUITE_P256)) == 0 ? PKI_SUITE_P256
                                                                     : PKI_SUITE_X25519;
        if (strcmp(name, sphinx_suite_name(suite)) != 0) {
            return SPHINX_SHELL_USAGE;
        }
    }
    int res = sphinx_node_generate_key(shell->node, suite);
    return res ? sphinx_shell_error(shell, res) : _show(shell);
}

static int _reset(sphinx_shell_t *shell)
{
    int res = sphinx_node_reset(shell->node);

    if (res == SPHINX_ERR_STORAGE) {
        return sphinx_shell_fail(shell, "the storage failed, and a copy of the key may be left",
                                 NULL);
    }
    if (res) {
        return sphinx_shell_error(shell, res);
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
    if (!IS_USED(MODULE_SPHINX_KEYGEN)) {
        return sphinx_shell_fail(
            shell, "this node does not make its own key: see the module sphinx_keygen", NULL);
    }
    return generate ? _generate(shell, argc == 2 ? argv[1] : NULL) : _reset(shell);
}
