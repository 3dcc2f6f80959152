/* SPDX-License-Identifier: LGPL-2.1-only */

/* A sensor for tests/apps/test_bridges.py. It asks a CoAP service, and then sends readings at the
 * interval that the notice names. */

#include <stdio.h>
#include <string.h>

#include "fmt.h"
#include "sphinx/coap.h"
#include "ztimer.h"

#define SERVER "server-1"

static uint8_t _buffer[640];
static volatile uint32_t _interval_s = 20;

static void _on_notice(const uint8_t *notice, size_t length, void *arg)
{
    static const char key[] = "interval=";
    const size_t skip = sizeof(key) - 1;

    (void)arg;
    if (length > skip && memcmp(notice, key, skip) == 0) {
        _interval_s = scn_u32_dec((const char *)notice + skip, length - skip);
        printf("bridges: interval %u\n", (unsigned)_interval_s);
    }
}

static ssize_t _get(const char *path, size_t size)
{
    ssize_t res;

    while ((res = sphinx_coap_get(SERVER, path, _buffer, size)) == SPHINX_ERR_NO_TIME ||
           res == -ETIMEDOUT) {
        ztimer_sleep(ZTIMER_MSEC, 200);
    }
    printf("bridges: get %s %d\n", path, (int)res);
    return res;
}

static void _put(void)
{
    coap_pkt_t pkt;
    ssize_t res;

    do {
        res = coap_build_udp_hdr(_buffer, sizeof(_buffer), COAP_TYPE_CON, "token", 5,
                                 COAP_METHOD_PUT, 7);
        coap_pkt_init(&pkt, _buffer, sizeof(_buffer), res);
        coap_opt_add_uri_path(&pkt, "/log");
        coap_opt_finish(&pkt, COAP_OPT_FINISH_PAYLOAD);
        memset(pkt.payload, 'x', pkt.payload_len = 200);
    } while ((res = sphinx_coap_request(SERVER, &pkt, sizeof(_buffer))) == -ETIMEDOUT);
    printf("bridges: put %d\n", res < 0 ? (int)res : (int)coap_get_code_class(&pkt));
}

int main(void)
{
    sphinx_on_notice(_on_notice, NULL);
    sphinx_console();

    ssize_t length = _get("/settings", sizeof(_buffer));
    printf("bridges: settings %.*s\n", length > 0 ? (int)length : 0, (const char *)_buffer);
    _get("/missing", sizeof(_buffer));
    _get("/short", 16);
    _put();

    for (;;) {
        sphinx_send(SERVER, "21.5", 4, NULL, NULL);
        ztimer_sleep(ZTIMER_MSEC, 1000 * _interval_s);
    }
}
