/* SPDX-License-Identifier: LGPL-2.1-only */

/* A battery sensor. It reports the temperature in every round, as SenML in JSON.
 *
 * That costs no more than a decoy. And as every sensor does the same, no rhythm tells the server
 * which readings belong together. */

#include <stdio.h>

#include "fmt.h"
#include "saul_reg.h"
#include "sema.h"
#include "sphinx.h"
#include "ztimer.h"

#define IN_FLIGHT    3 /* a result takes three rounds, so this fills each one */
#define PAUSE_MAX_MS 60000

static sema_t _room = SEMA_CREATE(IN_FLIGHT);

static void _on_result(const sphinx_result_t *result, void *arg)
{
    (void)result; /* the next reading replaces a lost one */
    (void)arg;
    sema_post(&_room);
}

static int _report(saul_reg_t *thermometer)
{
    phydat_t reading = { .val = { 215 }, .scale = -1 }; /* made up, for a board without one */
    char value[16] = { 0 };
    char pack[64];

    if (thermometer && saul_reg_read(thermometer, &reading) <= 0) {
        return -EIO;
    }
    fmt_s16_dfp(value, reading.val[0], reading.scale);
    int length =
        snprintf(pack, sizeof(pack), "[{\"n\":\"temperature\",\"u\":\"Cel\",\"v\":%s}]", value);
    return sphinx_send("server-1", pack, (size_t)length, _on_result, NULL);
}

int main(void)
{
    saul_reg_t *thermometer = saul_reg_find_type(SAUL_SENSE_TEMP);

    sphinx_console();
    for (;;) {
        sema_wait(&_room);
        /* it is refused until the sensor has joined its network */
        for (uint32_t pause = 500; _report(thermometer) != 0;
             pause += pause < PAUSE_MAX_MS ? pause : 0) {
            ztimer_sleep(ZTIMER_MSEC, pause);
        }
    }
}
