/* SPDX-License-Identifier: LGPL-2.1-only */

/* What a sensor keeps over a power cut. The host stores only its newest routes, which may not have
 * started, so those in force are kept here.
 *
 * floor   | serial (4) | second (4) | notice's serial (4) |
 * routes  | index (1) | 14 bytes |, nine times, which join to
 *         | serial, start, expires, round_s, key_period_s, first_period (4 each) | periods (2) |
 *         | mixes | data_size | tries | hash (32) | root (32) | first mix's key (32) | zero | */

#include <string.h>

#include "internal.h"

#define PIECE_SIZE 14
#define PIECES     9
#define NUMBERS    6
#define SMALL      (4 * NUMBERS)
#define KEYS       (SMALL + 5)

_Static_assert(KEYS + 3 * PKI_HASH_SIZE <= PIECES * PIECE_SIZE, "the pieces hold the routes");
_Static_assert(PIECES *PIECE_SIZE <= SPHINX_EXCHANGE_MAX, "the buffer joins the pieces");

static void _encode(const sphinx_sensor_routes_t *routes, uint8_t *out)
{
    const uint32_t numbers[NUMBERS] = {
        routes->serial,  routes->start,        routes->expires,
        routes->round_s, routes->key_period_s, routes->first_period
    };

    for (unsigned i = 0; i < NUMBERS; i++) {
        sphinx_put(out + 4 * i, numbers[i], 4);
    }
    sphinx_put(out + SMALL, routes->periods, 2);
    out[SMALL + 2] = routes->mixes;
    out[SMALL + 3] = routes->data_size;
    out[SMALL + 4] = routes->tries;
    memcpy(out + KEYS, routes->hash, PKI_HASH_SIZE);
    memcpy(out + KEYS + PKI_HASH_SIZE, routes->root, PKI_HASH_SIZE);
    memcpy(out + KEYS + 2 * PKI_HASH_SIZE, routes->first_mix, PKI_KEY_SIZE);
}

static bool _decode(const uint8_t *in, sphinx_sensor_routes_t *routes)
{
    uint32_t *const numbers[NUMBERS] = { &routes->serial,       &routes->start,
                                         &routes->expires,      &routes->round_s,
                                         &routes->key_period_s, &routes->first_period };

    for (unsigned i = 0; i < NUMBERS; i++) {
        *numbers[i] = (uint32_t)sphinx_get(in + 4 * i, 4);
    }
    routes->periods = (uint16_t)sphinx_get(in + SMALL, 2);
    routes->mixes = in[SMALL + 2];
    routes->data_size = in[SMALL + 3];
    routes->tries = in[SMALL + 4];
    memcpy(routes->hash, in + KEYS, PKI_HASH_SIZE);
    memcpy(routes->root, in + KEYS + PKI_HASH_SIZE, PKI_HASH_SIZE);
    memcpy(routes->first_mix, in + KEYS + 2 * PKI_HASH_SIZE, PKI_KEY_SIZE);

    const pki_params_t sizes = { .max_mixes = routes->mixes, .data_size = routes->data_size };
    return routes->round_s && routes->round_s <= SPHINX_ROUND_S_MAX && routes->key_period_s &&
           routes->mixes >= PKI_MIXES_MIN && routes->data_size >= SPHINX_DATA_MIN &&
           sphinx_round_fits(&sizes);
}

static void _raise(uint32_t *value, const uint8_t *stored)
{
    sphinx_high_water(value, (uint32_t)sphinx_get(stored, 4));
}

void sphinx_sensor_import(void *state, const sphinx_fact_t *fact)
{
    sphinx_sensor_t *sensor = state;
    sphinx_sensor_routes_t routes;

    if (fact->kind == SPHINX_FACT_SENSOR) {
        _raise(&sensor->floor.serial, fact->value);
        _raise(&sensor->floor.second, fact->value + 4);
        _raise(&sensor->notice, fact->value + 8);
    }
    if (fact->kind != SPHINX_FACT_ROUTES) {
        return;
    }
    /* only a whole run of pieces counts */
    unsigned index = fact->value[0];
    if (index >= PIECES || (index != 0 && index != sensor->pieces)) {
        sensor->pieces = 0;
        return;
    }
    sensor->pieces = (uint8_t)(index + 1);
    memcpy(sensor->buffer + index * PIECE_SIZE, fact->value + 1, PIECE_SIZE);
    if (sensor->pieces < PIECES || !_decode(sensor->buffer, &routes)) {
        return;
    }
    sensor->saved = routes.serial;
    if (routes.serial > sensor->older.serial &&
        routes.serial < sensor->core->directory->routes.serial) {
        sensor->older = routes;
    }
}

void sphinx_sensor_export(const void *state)
{
    const sphinx_sensor_t *sensor = state;
    const sphinx_sensor_routes_t *routes =
        sensor->saved == sensor->newer.serial ? &sensor->newer : &sensor->older;
    sphinx_fact_t fact = { .kind = SPHINX_FACT_SENSOR };
    uint8_t bytes[PIECES * PIECE_SIZE] = { 0 };

    sphinx_put(fact.value, sensor->floor.serial, 4);
    sphinx_put(fact.value + 4, sensor->floor.second, 4);
    sphinx_put(fact.value + 8, sensor->notice, 4);
    sphinx_remember(sensor->core, &fact);

    _encode(routes, bytes);
    fact.kind = SPHINX_FACT_ROUTES;
    for (unsigned index = 0; routes->round_s && index < PIECES; index++) {
        fact.value[0] = (uint8_t)index;
        memcpy(fact.value + 1, bytes + index * PIECE_SIZE, PIECE_SIZE);
        sphinx_remember(sensor->core, &fact);
    }
}
