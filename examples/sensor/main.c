/* SPDX-License-Identifier: LGPL-2.1-only */

/* A battery sensor. It reports the temperature in every round, and a press of its button, as SenML
 * in CBOR (RFC 8428).
 *
 * Both leave from the tick. A reading costs no more than the decoy that it replaces. And as every
 * sensor does the same, no rhythm tells the server which readings belong together. */

#include <stdio.h>
#include <string.h>

#include "button.h"
#include "nanocbor/nanocbor.h"
#include "saul_reg.h"
#include "sphinx.h"

#define SERVER   "server-1"
#define PACK_MAX 64

enum {
    SENML_BASE_NAME = -2,
    SENML_NAME = 0,
    SENML_UNIT = 1,
    SENML_VALUE = 2,
    SENML_BOOLEAN = 4,
};

/* Begins a pack of one record, which has `more` fields after its name. The base name is the zone,
 * which whole groups share. Nothing else may say where a message is from. */
static void _begin(nanocbor_encoder_t *cbor, uint8_t pack[PACK_MAX], const char *name,
                   unsigned more)
{
    const char *zone = sphinx_zone();
    char base[PKI_ZONE_MAX + 2];

    nanocbor_encoder_init(cbor, pack, PACK_MAX);
    nanocbor_fmt_array(cbor, 1);
    nanocbor_fmt_map(cbor, (*zone ? 2 : 1) + more);
    if (*zone) {
        nanocbor_fmt_int(cbor, SENML_BASE_NAME);
        nanocbor_put_tstr(cbor, strcat(strcpy(base, zone), "/"));
    }
    nanocbor_fmt_int(cbor, SENML_NAME);
    nanocbor_put_tstr(cbor, name);
}

/* The library repeats a message until it has arrived, so the result needs no callback. */
static void _send(nanocbor_encoder_t *cbor, const uint8_t pack[PACK_MAX])
{
    int res = sphinx_send(SERVER, pack, nanocbor_encoded_len(cbor), NULL, NULL);

    if (res) {
        printf("sensor: not sent: %s\n", sphinx_strerror(res));
    }
}

static void _on_round(uint32_t round, void *thermometer)
{
    phydat_t reading = { .val = { 215 }, .scale = -1 }; /* made up, for a board without one */
    static bool told_pressed;
    const bool pressed = button_was_pressed();
    nanocbor_encoder_t cbor;
    uint8_t pack[PACK_MAX];

    (void)round;                   /* the server knows each message's round */
    if (pressed || told_pressed) { /* without a false, a dashboard would show it pressed for good */
        _begin(&cbor, pack, "button", 1);
        nanocbor_fmt_int(&cbor, SENML_BOOLEAN);
        nanocbor_fmt_bool(&cbor, pressed);
        _send(&cbor, pack);
        told_pressed = pressed;
    }
    if (!thermometer || saul_reg_read(thermometer, &reading) > 0) {
        _begin(&cbor, pack, "temperature", 2);
        nanocbor_fmt_int(&cbor, SENML_UNIT);
        nanocbor_put_tstr(&cbor, "Cel");
        nanocbor_fmt_int(&cbor, SENML_VALUE);
        nanocbor_fmt_decimal_frac(&cbor, reading.scale, reading.val[0]);
        _send(&cbor, pack);
    }
}

int main(void)
{
    button_init();
    sphinx_on_round(_on_round, saul_reg_find_type(SAUL_SENSE_TEMP));
    sphinx_console();
    return 0; /* the node goes on in its own thread */
}
