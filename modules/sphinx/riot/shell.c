/* SPDX-License-Identifier: LGPL-2.1-only */

/* What the node's shell needs from RIOT. */

#include <stdio.h>
#include <string.h>

#include "internal.h"
#include "net/ipv6/addr.h"
#include "psa_ecdh.h"
#include "psa_rng.h"
#include "riot_fixes.h"
#include "shell/shell.h"
#include "sphinx.h"

#define BACKEND_OF(module)                                   \
    (IS_USED(MODULE_##module##_BACKEND_BUILTIN)  ? "builtin" \
     : IS_USED(MODULE_##module##_BACKEND_RIOT)   ? "riot"    \
     : IS_USED(MODULE_##module##_BACKEND_PERIPH) ? "periph"  \
                                                 : "custom")

sphinx_shell_t sphinx_riot_shell;

static volatile bool _terse;

static void _print(void *arg, const char *text)
{
    (void)arg;
    printf("%s", text);
}

static void _format_endpoint(void *arg, const pki_endpoint_t *endpoint, char *text)
{
    (void)arg;
    char buffer[IPV6_ADDR_MAX_STR_LEN];
    ipv6_addr_t address;

    memcpy(&address, endpoint->address, sizeof(address));
    snprintf(text, SPHINX_ENDPOINT_TEXT_SIZE, "[%s]:%u",
             ipv6_addr_to_str(buffer, &address, sizeof(buffer)), endpoint->port);
}

static bool _parse_endpoint(void *arg, const char *text, pki_endpoint_t *endpoint)
{
    (void)arg;
    const char *end = text[0] == '[' ? strstr(text, "]:") : NULL;
    ipv6_addr_t address;
    uint32_t port = 0;

    if (end ? !ipv6_addr_from_buf(&address, text + 1, (size_t)(end - text - 1)) ||
                  !sphinx_parse_number(end + 2, &port) || port > UINT16_MAX
            : !ipv6_addr_from_str(&address, text)) {
        return false;
    }
    memcpy(endpoint->address, &address, sizeof(address));
    endpoint->port = (uint16_t)port;
    return true;
}

static unsigned _add_entropy(void *arg, const uint8_t *data, size_t length)
{
    (void)arg;
    return psa_rng_add_entropy(data, length, 8 * length);
}

static void _print_counter(const char *name, unsigned value)
{
    printf(",\"%s\":%u", name, value);
}

static void _print_stats(void *arg)
{
    (void)arg;
    riot_fixes_report_drops(_print_counter);
    if (IS_USED(MODULE_SPHINX_SENSOR)) {
        sphinx_radio_report(_print_counter);
    }
    _print_counter("stack_max", sphinx_thread_stack_peak());
}

static void _print_backends(void *arg)
{
    (void)arg;
    printf("x25519 %s, ", psa_ecdh_x25519_backend);
    if (IS_USED(MODULE_PSA_ECDH_P256)) {
        printf("p256 %s, ", psa_ecdh_p256_backend);
    }
    if (IS_USED(MODULE_PSA_ECDH_SE)) {
        printf("element %s, ", psa_ecdh_se_backend);
    }
    printf("hmac %s, chacha20 %s", BACKEND_OF(PSA_MAC_HMAC_SHA_256),
           BACKEND_OF(PSA_CIPHER_CHACHA20));
}

void sphinx_riot_shell_boot(void)
{
    static const sphinx_shell_host_t host = {
        .print = _print,
        .format_endpoint = _format_endpoint,
        .parse_endpoint = _parse_endpoint,
        .add_entropy = _add_entropy,
        .print_stats = _print_stats,
        .print_backends = _print_backends,
    };

    sphinx_shell_init(&sphinx_riot_shell, &sphinx_riot_node, &host, NULL);
    sphinx_shell_autostart(&sphinx_riot_shell);
}

void sphinx_riot_shell_event(void *arg, const sphinx_event_t *event)
{
    (void)arg;
    bool routine = event->kind == SPHINX_EVENT_SENT || event->kind == SPHINX_EVENT_RETRANSMITTED ||
                   event->kind == SPHINX_EVENT_ACKNOWLEDGED;

    if (!routine || !_terse) {
        sphinx_shell_event(&sphinx_riot_shell, event);
    }
}

void sphinx_riot_shell_be_terse(void)
{
    _terse = true;
}
