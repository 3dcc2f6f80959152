/* SPDX-License-Identifier: LGPL-2.1-only */

/* What a sensor keeps over a power cut. The host stores only its newest routes, which may not have
 * started, so those in force are kept here.
 *
 * sensor  | serial of the last valid ticket's routes (4) | unused (4) | notice's serial (4) |
 * routes  | index (1) | 14 bytes |, as many times as it takes to join to
 *         | serial, start, expires, round_s, key_period_s, first_period (4 each) | periods (2) |
 *         | mixes | data_size | unused | hash (32) | root (32) | first mix's key (32) | unused |
 *         | terms (8) | message_size (2) | has groups (1) | each later mix's key (32) |
 *
 * Version 0.2 stored nine pieces, which end before the terms. What they lack is taken from the
 * newest routes: if that is wrong, no ticket is valid until those start. */

#include <string.h>

#include "internal.h"

#define PIECE_SIZE 14
#define NUMBERS    6

enum {
    PERIODS = 4 * NUMBERS,
    MIXES = PERIODS + 2,
    DATA_SIZE,
    HASH = DATA_SIZE + 2,
    ROOT = HASH + PKI_HASH_SIZE,
    FIRST_MIX = ROOT + PKI_HASH_SIZE,
    TERMS = FIRST_MIX + PKI_KEY_SIZE + 1,
    MESSAGE_SIZE = TERMS + SPHINX_TERMS_SIZE,
    HAS_GROUPS = MESSAGE_SIZE + 2,
    LATER_MIXES,
};

#define PIECES(mixes) ((LATER_MIXES + ((mixes) - 1U) * PKI_KEY_SIZE + PIECE_SIZE - 1) / PIECE_SIZE)
#define PIECES_MIN    (TERMS / PIECE_SIZE)
#define PIECES_MAX    PIECES(CONFIG_SPHINX_CASCADE_MAX)

_Static_assert(PIECES_MAX *PIECE_SIZE <= SPHINX_STORED_ROUTES_MAX, "the buffer joins the pieces");

static void _encode(const sphinx_sensor_routes_t *routes, uint8_t out[SPHINX_STORED_ROUTES_MAX])
{
    const uint32_t numbers[NUMBERS] = {
        routes->serial,  routes->start,        routes->expires,
        routes->round_s, routes->key_period_s, routes->first_period
    };

    memset(out, 0, SPHINX_STORED_ROUTES_MAX);
    for (unsigned i = 0; i < NUMBERS; i++) {
        sphinx_put(out + 4 * i, numbers[i], 4);
    }
    sphinx_put(out + PERIODS, routes->periods, 2);
    out[MIXES] = routes->mixes;
    out[DATA_SIZE] = routes->data_size;
    memcpy(out + HASH, routes->hash, PKI_HASH_SIZE);
    memcpy(out + ROOT, routes->root, PKI_HASH_SIZE);
    memcpy(out + FIRST_MIX, routes->identities[0], PKI_KEY_SIZE);
    memcpy(out + TERMS, routes->terms, SPHINX_TERMS_SIZE);
    sphinx_put(out + MESSAGE_SIZE, routes->message_size, 2);
    out[HAS_GROUPS] = routes->has_groups;
    memcpy(out + LATER_MIXES, routes->identities + 1, sizeof(routes->identities) - PKI_KEY_SIZE);
}

static bool _decode(const uint8_t in[SPHINX_STORED_ROUTES_MAX], sphinx_sensor_routes_t *routes)
{
    uint32_t *const numbers[NUMBERS] = { &routes->serial,       &routes->start,
                                         &routes->expires,      &routes->round_s,
                                         &routes->key_period_s, &routes->first_period };

    for (unsigned i = 0; i < NUMBERS; i++) {
        *numbers[i] = (uint32_t)sphinx_get(in + 4 * i, 4);
    }
    routes->notice = 0;
    routes->periods = (uint16_t)sphinx_get(in + PERIODS, 2);
    routes->mixes = in[MIXES];
    routes->data_size = in[DATA_SIZE];
    memcpy(routes->hash, in + HASH, PKI_HASH_SIZE);
    memcpy(routes->root, in + ROOT, PKI_HASH_SIZE);
    memcpy(routes->identities[0], in + FIRST_MIX, PKI_KEY_SIZE);
    memcpy(routes->terms, in + TERMS, SPHINX_TERMS_SIZE);
    routes->message_size = (uint16_t)sphinx_get(in + MESSAGE_SIZE, 2);
    routes->has_groups = in[HAS_GROUPS];
    memcpy(routes->identities + 1, in + LATER_MIXES, sizeof(routes->identities) - PKI_KEY_SIZE);

    const pki_params_t sizes = { .max_mixes = routes->mixes, .data_size = routes->data_size };
    return routes->round_s && routes->round_s <= SPHINX_ROUND_S_MAX && routes->key_period_s &&
           routes->mixes >= PKI_MIXES_MIN && routes->data_size >= SPHINX_DATA_MIN &&
           sphinx_round_fits(&sizes);
}

static void _import_piece(sphinx_sensor_t *sensor, unsigned index, const uint8_t *piece)
{
    const pki_directory_t *dir = sensor->core->directory;
    sphinx_sensor_routes_t routes;

    /* only an unbroken run of pieces counts */
    if (index >= PIECES_MAX || (index != 0 && index != sensor->pieces)) {
        sensor->pieces = 0;
        return;
    }
    if (index == 0) {
        sphinx_sensor_describe(dir, &routes);
        memset(routes.terms, 0, sizeof(routes.terms));
        _encode(&routes, sensor->buffer);
    }
    sensor->pieces = (uint8_t)(index + 1);
    memcpy(sensor->buffer + index * PIECE_SIZE, piece, PIECE_SIZE);
    if (sensor->pieces < PIECES_MIN || !_decode(sensor->buffer, &routes)) {
        return;
    }
    sensor->saved = routes.serial;
    if (routes.serial >= sensor->older.serial && routes.serial < dir->routes.serial) {
        sensor->older = routes;
    }
}

void sphinx_sensor_import(void *state, const sphinx_fact_t *fact)
{
    sphinx_sensor_t *sensor = state;

    if (fact->kind == SPHINX_FACT_SENSOR) {
        sphinx_high_water(&sensor->floor, (uint32_t)sphinx_get(fact->value, 4));
        sphinx_high_water(&sensor->notice, (uint32_t)sphinx_get(fact->value + 8, 4));
    }
    else if (fact->kind == SPHINX_FACT_ROUTES) {
        _import_piece(sensor, fact->value[0], fact->value + 1);
    }
}

void sphinx_sensor_export(const void *state)
{
    const sphinx_sensor_t *sensor = state;
    const sphinx_sensor_routes_t *routes =
        sensor->saved == sensor->newer.serial ? &sensor->newer : &sensor->older;
    sphinx_fact_t fact = { .kind = SPHINX_FACT_SENSOR };
    uint8_t bytes[SPHINX_STORED_ROUTES_MAX];

    sphinx_put(fact.value, sensor->floor, 4);
    sphinx_put(fact.value + 8, sensor->notice, 4);
    sphinx_remember(sensor->core, &fact);

    _encode(routes, bytes);
    fact.kind = SPHINX_FACT_ROUTES;
    for (unsigned index = 0; routes->round_s && index < PIECES(routes->mixes); index++) {
        fact.value[0] = (uint8_t)index;
        memcpy(fact.value + 1, bytes + index * PIECE_SIZE, PIECE_SIZE);
        sphinx_remember(sensor->core, &fact);
    }
}
