/* SPDX-License-Identifier: LGPL-2.1-only */

/* A node that starts with nothing, like a board: the firmware's shell and directory parser on
 * standard input, with Mbed TLS, which stores keys in the working directory. It has no network.
 *
 * The environment's DEVICE_BREAK spoils a backend. Lines that start with `test` reach the P-256
 * arithmetic, the directory's entries and the node's input. */

#include <arpa/inet.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "board/board.h"
#include "shell/shell.h"

#define STORED_KEY 7
#define WORDS_MAX  8

/* only if a test links keygen's C files in */
extern const pki_directory_t pki_static_directory __attribute__((weak));
extern const uint8_t sphinx_static_key[PKI_KEY_SIZE] __attribute__((weak));

static sphinx_node_t _node;
static unsigned _agreements;

#define WRAP(name) __typeof__(name) __real_##name, __wrap_##name
WRAP(psa_raw_key_agreement);
WRAP(psa_mac_compute);
WRAP(psa_cipher_decrypt);

static void _spoil(const char *backend, uint8_t *output)
{
    const char *broken = getenv("DEVICE_BREAK");

    if (broken && strcmp(broken, backend) == 0) {
        output[5] ^= 1;
    }
}

psa_status_t __wrap_psa_raw_key_agreement(psa_algorithm_t alg, psa_key_id_t key,
                                          const uint8_t *peer, size_t peer_length, uint8_t *output,
                                          size_t size, size_t *length)
{
    psa_status_t status =
        __real_psa_raw_key_agreement(alg, key, peer, peer_length, output, size, length);

    _agreements++;
    _spoil("agreement", output);
    return status;
}

psa_status_t __wrap_psa_mac_compute(psa_key_id_t key, psa_algorithm_t alg, const uint8_t *input,
                                    size_t input_length, uint8_t *mac, size_t size, size_t *length)
{
    psa_status_t status = __real_psa_mac_compute(key, alg, input, input_length, mac, size, length);

    _spoil("hmac", mac);
    return status;
}

psa_status_t __wrap_psa_cipher_decrypt(psa_key_id_t key, psa_algorithm_t alg, const uint8_t *input,
                                       size_t input_length, uint8_t *output, size_t size,
                                       size_t *length)
{
    psa_status_t status =
        __real_psa_cipher_decrypt(key, alg, input, input_length, output, size, length);

    _spoil("chacha20", output);
    return status;
}

static uint64_t _now(void *arg)
{
    return 1;
}

static int _open(void *arg, const pki_node_t *self)
{
    return 0;
}

static void _nothing(void *arg)
{
}

static bool _transmit(void *arg, const pki_endpoint_t *to, const uint8_t *data, size_t length)
{
    return true;
}

static void _print(void *arg, const char *text)
{
    fputs(text, stdout);
}

static void _format_endpoint(void *arg, const pki_endpoint_t *endpoint, char *text)
{
    char address[INET6_ADDRSTRLEN];

    inet_ntop(AF_INET6, endpoint->address, address, sizeof(address));
    snprintf(text, SPHINX_ENDPOINT_TEXT_SIZE, "[%s]:%u", address, endpoint->port);
}

static bool _parse_endpoint(void *arg, const char *text, pki_endpoint_t *endpoint)
{
    endpoint->port = 0;
    return inet_pton(AF_INET6, text, endpoint->address) == 1;
}

static unsigned _add_entropy(void *arg, const uint8_t *data, size_t length)
{
    return 0;
}

static void _print_agreements(void *arg)
{
    printf(",\"agreements\":%u", _agreements);
}

static size_t _unhex(uint8_t *out, size_t size, const char *text)
{
    size_t length = 0;

    while (text && length < size && sscanf(&text[2 * length], "%2hhx", &out[length]) == 1) {
        length++;
    }
    return length;
}

static void _test(const char *name, const char *first, const char *second)
{
    uint8_t a[512];
    uint8_t b[SPHINX_P256_POINT_SIZE];
    size_t length = _unhex(a, sizeof(a), first);
    size_t shown = SPHINX_KEY_SIZE;

    if (strcmp(name, "lift") == 0) {
        shown = sphinx_p256_lift(b, a) ? SPHINX_P256_POINT_SIZE : 0;
    }
    else if (strcmp(name, "blind") == 0) {
        _unhex(b, sizeof(b), second);
        sphinx_p256_blind(b, a);
    }
    else if (strcmp(name, "nodes") == 0) {
        const pki_directory_t *dir = sphinx_node_directory(&_node);
        for (size_t i = 0; i < dir->count; i++) {
            printf("node: %s\n", pki_by_id(dir, dir->nodes[i].id)->name);
        }
        shown = 0;
    }
    else {
        sphinx_node_input(&_node, &(pki_endpoint_t){}, a, length);
        while (sphinx_node_step(&_node) <= _now(NULL)) {
        }
        shown = 0;
    }
    printf("test: ");
    for (size_t i = 0; i < shown; i++) {
        printf("%02x", b[i]);
    }
    printf("\n");
}

int main(void)
{
    static const sphinx_host_t host = {
        .now = _now,
        .allocate = sphinx_fixed_allocate,
        .release = sphinx_fixed_release,
        .open = _open,
        .close = _nothing,
        .transmit = _transmit,
        .stage = sphinx_board_stage,
        .staged = sphinx_board_staged,
        .read_directory = sphinx_board_read_directory,
        .keep_directory = sphinx_board_keep_directory,
        .keep_waiting = sphinx_board_keep_waiting,
        .end_waiting = sphinx_board_end_waiting,
        .built_in = &pki_static_directory,
        .place.id = STORED_KEY,
    };
    static const sphinx_shell_host_t shell_host = {
        _print, _format_endpoint, _parse_endpoint, _add_entropy, _print_agreements, _nothing,
    };
    static sphinx_shell_t shell;
    char line[2048];

    setvbuf(stdout, NULL, _IOLBF, 0);
    sphinx_node_init(&_node, &sphinx_fixed_options, &host, NULL);
    sphinx_shell_init(&shell, &_node, &shell_host, NULL);
    int res = sphinx_static_key ? sphinx_node_set_key(&_node, sphinx_static_key, false, false)
                                : sphinx_node_restore_key(&_node);
    printf("sphinx: ready: %s\n", sphinx_strerror(res));

    while (fgets(line, sizeof(line), stdin)) {
        char *argv[WORDS_MAX] = { strtok(line, " \n") };
        int argc = 0;
        while (argv[argc] && argc + 1 < WORDS_MAX) {
            argv[++argc] = strtok(NULL, " \n");
        }
        if (argc > 2 && strcmp(argv[0], "test") == 0) {
            _test(argv[1], argv[2], argv[3]);
        }
        else if (argc > 0) {
            sphinx_shell_command(&shell, argc, argv);
        }
    }
    sphinx_node_deinit(&_node);
    return 0;
}
