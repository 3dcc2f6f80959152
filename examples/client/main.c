/* SPDX-License-Identifier: LGPL-2.1-only */

/* Reports the temperature in SenML. In a cascade all clients do so at the same ticks. With free
 * routes there is no tick, and each reports as often as the server's answers say. */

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

#define TICKED_INTERVAL_S 30 /* leaves most periods free, to make up for one that fails */

static atomic_uint _interval_s = 5;
static atomic_bool _has_ticks;

static void _on_result(const sphinx_result_t *result, void *arg)
{
    (void)arg;
    nanocbor_value_t answer;
    uint16_t seconds;

    nanocbor_decoder_init(&answer, result->answer, result->answer_length);
    if (!_has_ticks && nanocbor_get_uint16(&answer, &seconds) > 0 && seconds > 0) {
        _interval_s = seconds;
        printf("sensor: reporting every %u s\n", seconds);
    }
}

static void _report(saul_reg_t *thermometer)
{
    phydat_t reading = { .val = { 215 }, .scale = -1 }; /* made up, for a board without one */
    nanocbor_encoder_t cbor;
    uint8_t pack[32];

    if (thermometer && saul_reg_read(thermometer, &reading) <= 0) {
        return;
    }
    nanocbor_encoder_init(&cbor, pack, sizeof(pack));
    nanocbor_fmt_array(&cbor, 1);
    nanocbor_fmt_map(&cbor, 3);
    nanocbor_fmt_int(&cbor, SENML_NAME);
    nanocbor_put_tstr(&cbor, "temperature");
    nanocbor_fmt_int(&cbor, SENML_UNIT);
    nanocbor_put_tstr(&cbor, "Cel");
    nanocbor_fmt_int(&cbor, SENML_VALUE);
    nanocbor_fmt_decimal_frac(&cbor, reading.scale, reading.val[0]);

    int res = sphinx_send("server-1", pack, nanocbor_encoded_len(&cbor), _on_result, NULL);
    if (res) {
        printf("sensor: not sent: %s\n", sphinx_strerror(res));
    }
}

/* It goes by the network's time, as a count of ticks would show which client has restarted. */
static void _on_period(uint32_t second, void *thermometer)
{
    static uint32_t previous;

    _has_ticks = true;
    if (previous && second / TICKED_INTERVAL_S != previous / TICKED_INTERVAL_S) {
        _report(thermometer);
    }
    previous = second;
}

static void *_report_without_ticks(void *thermometer)
{
    for (;;) {
        /* here a fixed rhythm would tell the server which readings belong together */
        ztimer_sleep(ZTIMER_MSEC, random_uint32_range(500, 1500) * _interval_s);
        if (!_has_ticks) {
            _report(thermometer);
        }
    }
    return NULL;
}

int main(void)
{
    static char stack[THREAD_STACKSIZE_MAIN];
    char line[SHELL_DEFAULT_BUFSIZE];
    saul_reg_t *thermometer = saul_reg_find_type(SAUL_SENSE_TEMP);

    sphinx_on_round(_on_period, thermometer);
    thread_create(stack, sizeof(stack), THREAD_PRIORITY_MAIN - 1, 0, _report_without_ticks,
                  thermometer, "sensor");
    puts("sphinx: ready");
    shell_run(NULL, line, sizeof(line)); /* for `sphinxnet provision` */
    return 0;
}
