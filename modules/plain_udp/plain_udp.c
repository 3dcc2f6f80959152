/* SPDX-License-Identifier: LGPL-2.1-only */

/* The experiments' reference without Sphinx: the command `plain` sends a datagram of a given size,
 * and its recipient echoes it. Nothing is encrypted. The port is closed until `plain start`.
 *
 * datagram  | 'Q' (request) or 'E' (echo) | printable text without spaces | zeros | */

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "net/ipv6/addr.h"
#include "net/sock/udp.h"
#include "shell.h"
#include "thread.h"

#define PORT         61622
#define DATAGRAM_MAX 490 /* the largest Sphinx packet */
#define REQUEST      'Q'
#define ECHO         'E'

static sock_udp_t _sock;
static bool _started;

static bool _is_plain(const char *text)
{
    while (*text > ' ' && *text <= '~') {
        text++;
    }
    return *text == '\0';
}

static void *_serve(void *arg)
{
    static char datagram[DATAGRAM_MAX + 1];
    const char *text = &datagram[1];

    (void)arg;
    for (;;) {
        sock_udp_ep_t remote;
        ssize_t size = sock_udp_recv(&_sock, datagram, DATAGRAM_MAX, SOCK_NO_TIMEOUT, &remote);

        if (size < 1) {
            continue;
        }
        datagram[size] = '\0';
        if (datagram[0] == REQUEST && _is_plain(text)) {
            printf("plain: received: %s\n", text);
            datagram[0] = ECHO;
            sock_udp_send(&_sock, datagram, (size_t)size, &remote);
        }
        else if (datagram[0] == ECHO && _is_plain(text)) {
            printf("plain: echoed: %s\n", text);
        }
    }
    return NULL;
}

static const char *_open(void)
{
    static char stack[THREAD_STACKSIZE_DEFAULT];
    const sock_udp_ep_t local = { .family = AF_INET6, .port = PORT };

    if (!_started) {
        if (sock_udp_create(&_sock, &local, NULL, 0) < 0) {
            return "the port is in use";
        }
        thread_create(stack, sizeof(stack), THREAD_PRIORITY_MAIN + 1, 0, _serve, NULL, "plain");
        _started = true;
    }
    puts("plain: started");
    return NULL;
}

static const char *_send(const char *address, const char *digits, const char *text)
{
    static char datagram[DATAGRAM_MAX];
    sock_udp_ep_t remote = { .family = AF_INET6, .port = PORT };
    char *end;
    unsigned long size = strtoul(digits, &end, 10);

    if (!_started) {
        return "not started";
    }
    if (!ipv6_addr_from_str((ipv6_addr_t *)remote.addr.ipv6, address)) {
        return "not an IPv6 address";
    }
    if (*end || size <= strlen(text) || size > sizeof(datagram)) {
        return "the size must be above the text's length, and at most 490";
    }
    memset(datagram, 0, size);
    datagram[0] = REQUEST;
    memcpy(&datagram[1], text, strlen(text));
    /* a datagram that the radio gives up is a loss like any other */
    sock_udp_send(&_sock, datagram, size, &remote);
    puts("plain: sent");
    return NULL;
}

static int _command(int argc, char **argv)
{
    const char *error = "usage: plain start | send <address> <size> <text>";

    if (argc == 2 && strcmp(argv[1], "start") == 0) {
        error = _open();
    }
    else if (argc == 5 && strcmp(argv[1], "send") == 0) {
        error = _send(argv[2], argv[3], argv[4]);
    }
    if (error) {
        printf("plain: error: %s\n", error);
    }
    return error != NULL;
}

SHELL_COMMAND(plain, "send and echo plain UDP datagrams", _command);
