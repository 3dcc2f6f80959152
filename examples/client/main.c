/* SPDX-License-Identifier: LGPL-2.1-only */

/* Reports the temperature in SenML, as often as the server's answers say. */

#include <stdatomic.h>
#include <stdio.h>

#include "nanocbor/nanocbor.h"
#include "random.h"
#include "saul_reg.h"
#include "shell.h"
#include "sphinx.h"
#include "thread.h"
#include "ztimer.h"

enum {
    SENML_NAME,
    SENML_UNIT,
    SENML_VALUE
};

static atomic_uint _interval_s = 5;

static void _on_result(const sphinx_result_t *result, void *arg)
{
    (void)arg;
    nanocbor_value_t answer;
    uint16_t seconds;

    nanocbor_decoder_init(&answer, result->answer, result->answer_length);
    if (nanocbor_get_uint16(&answer, &seconds) > 0 && seconds > 0) {
        _interval_s = seconds;
        printf("sensor: reporting every %u s\n", seconds);
    }
}

static void _report(const phydat_t *reading)
{
    nanocbor_encoder_t cbor;
    uint8_t pack[32];

    nanocbor_encoder_init(&cbor, pack, sizeof(pack));
    nanocbor_fmt_array(&cbor, 1);
    nanocbor_fmt_map(&cbor, 3);
    nanocbor_fmt_int(&cbor, SENML_NAME);
    nanocbor_put_tstr(&cbor, "temperature");
    nanocbor_fmt_int(&cbor, SENML_UNIT);
    nanocbor_put_tstr(&cbor, "Cel");
    nanocbor_fmt_int(&cbor, SENML_VALUE);
    nanocbor_fmt_decimal_frac(&cbor, reading->scale, reading->val[0]);

    int res = sphinx_send("server-1", pack, nanocbor_encoded_len(&cbor), _on_result, NULL);
    if (res) {
        printf("sensor: not sent: %s\n", sphinx_strerror(res));
    }
}

static void *_measure(void *thermometer)
{
    phydat_t reading = { .val = { 215 }, .scale = -1 }; /* made up, for a board without one */

    for (;;) {
        /* a fixed rhythm would tell the server which readings belong together */
        ztimer_sleep(ZTIMER_MSEC, random_uint32_range(500, 1500) * _interval_s);
        if (!thermometer || saul_reg_read(thermometer, &reading) > 0) {
            _report(&reading);
        }
    }
    return NULL;
}

int main(void)
{
    static char stack[THREAD_STACKSIZE_MAIN];
    char line[SHELL_DEFAULT_BUFSIZE];

    thread_create(stack, sizeof(stack), THREAD_PRIORITY_MAIN - 1, 0, _measure,
                  saul_reg_find_type(SAUL_SENSE_TEMP), "sensor");
    puts("sphinx: ready");
    shell_run(NULL, line, sizeof(line)); /* for `sphinxnet provision` */
    return 0;
}
