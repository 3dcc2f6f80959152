/* SPDX-License-Identifier: LGPL-2.1-only */

/* Shell lines on a running node. A second passes after each. */

#define _GNU_SOURCE

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "subject.h"

static void _print(void *arg, const char *text)
{
    (void)arg;
    for (; *text; text++) {
        REQUIRE(*text == '\n' || (*text >= ' ' && *text <= '~'));
    }
}

static void _format_endpoint(void *arg, const pki_endpoint_t *endpoint, char *text)
{
    (void)arg;
    snprintf(text, SPHINX_ENDPOINT_TEXT_SIZE, "[::]:%u", endpoint->port);
}

static bool _parse_endpoint(void *arg, const char *text, pki_endpoint_t *endpoint)
{
    uint32_t port;

    (void)arg;
    if (!sphinx_parse_number(text, &port)) {
        return false;
    }
    *endpoint = (pki_endpoint_t){ .port = (uint16_t)port };
    return true;
}

static unsigned _add_entropy(void *arg, const uint8_t *data, size_t length)
{
    (void)arg;
    return sphinx_is_zero(data, length);
}

static void _print_nothing(void *arg)
{
    (void)arg;
}

static void _run_line(sphinx_shell_t *shell, char *line)
{
    char *whole;

    REQUIRE(asprintf(&whole, "sphinx %s", line) > 0);
    sphinx_shell_line(shell, whole);
    free(whole);
    subject_run(1000);
}

/* any bytes as a received message */
static void _show_as_message(sphinx_shell_t *shell, input_t input)
{
    sphinx_event_t event = { .kind = SPHINX_EVENT_RECEIVED, .length = (uint8_t)input.length };

    input_read(&input, event.data, event.length);
    sphinx_shell_event(shell, &event);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t length)
{
    static const sphinx_shell_host_t host = {
        .print = _print,
        .format_endpoint = _format_endpoint,
        .parse_endpoint = _parse_endpoint,
        .add_entropy = _add_entropy,
        .print_stats = _print_nothing,
        .print_backends = _print_nothing,
    };
    input_t input = { data, length };
    sphinx_shell_t shell;
    char *rest;

    subject_start(&input);
    sphinx_shell_init(&shell, &subject, &host, NULL);
    _show_as_message(&shell, input);
    char *text = strndup((const char *)input.data, input.length);
    REQUIRE(text);
    for (char *line = strtok_r(text, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
        _run_line(&shell, line);
    }
    free(text);
    subject_stop();
    return 0;
}
