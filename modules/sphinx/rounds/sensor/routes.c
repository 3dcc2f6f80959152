/* SPDX-License-Identifier: LGPL-2.1-only */

/* Which routes and keys hold when.
 *
 * The server and any mix can decide whether one reply is valid. So what a sensor has learnt from
 * its replies, the floor, may turn a message into a decoy. It must never change a size, a time, a
 * fetch, or whether a packet opens. */

#include <string.h>

#include "internal.h"

void sphinx_sensor_learn(sphinx_sensor_t *sensor, uint64_t now, const pki_directory_t *dir)
{
    sphinx_sensor_routes_t *newer = &sensor->newer;

    if (newer->round_s && newer->serial == dir->routes.serial) {
        return;
    }
    /* routes that are replaced before their start never come into force */
    if (newer->round_s && (!sensor->older.round_s || !sensor->clock.known ||
                           newer->start <= sphinx_sensor_time(sensor, now) / 1000)) {
        sensor->older = *newer;
    }
    *newer = (sphinx_sensor_routes_t){
        .serial = dir->routes.serial,
        .start = dir->routes.start,
        .expires = dir->routes.expires,
        .round_s = dir->params.round_s,
        .key_period_s = dir->params.key_period_s,
        .first_period = dir->routes.first_period,
        .periods = (uint16_t)dir->routes.periods,
        .mixes = (uint8_t)dir->params.max_mixes,
        .data_size = (uint8_t)dir->params.data_size,
        .tries = (uint8_t)dir->params.tries,
    };
    memcpy(newer->hash, dir->routes.hash, PKI_HASH_SIZE);
    memcpy(newer->root, dir->routes.root, PKI_HASH_SIZE);
    memcpy(newer->first_mix, pki_by_id(dir, dir->routes.cascade[0])->public_key, PKI_KEY_SIZE);
}

const sphinx_sensor_routes_t *sphinx_sensor_routes(const sphinx_sensor_t *sensor, uint32_t second)
{
    return sensor->older.round_s && second < sensor->newer.start ? &sensor->older : &sensor->newer;
}

bool sphinx_sensor_covers(const sphinx_sensor_routes_t *routes, uint32_t second)
{
    return routes->round_s && routes->start <= second && second < routes->expires &&
           second / routes->key_period_s - routes->first_period < routes->periods;
}

const sphinx_key_set_t *sphinx_sensor_key_set(const sphinx_sensor_t *sensor, uint32_t second)
{
    const sphinx_sensor_routes_t *routes = sphinx_sensor_routes(sensor, second);

    for (unsigned i = 0; i < 2 && sphinx_sensor_covers(routes, second); i++) {
        const sphinx_key_set_t *set = &sensor->key_sets[i];

        if (set->checked && set->period == second / routes->key_period_s &&
            memcmp(set->root, routes->root, sizeof(set->root)) == 0) {
            return set;
        }
    }
    return NULL;
}

int sphinx_sensor_may_carry(const sphinx_sensor_t *sensor, uint32_t second)
{
    const sphinx_sensor_routes_t *routes = sphinx_sensor_routes(sensor, second);

    /* Whoever had heard a notice ahead of the others would stand out by acting on it. */
    if (routes->serial < sensor->notice || routes->serial < sensor->floor.serial ||
        second < sensor->floor.second) {
        return SPHINX_ERR_TIME_BEHIND;
    }
    if (second >= routes->expires) {
        return SPHINX_ERR_EXPIRED;
    }
    return sphinx_sensor_key_set(sensor, second) ? 0 : SPHINX_ERR_NO_TIME;
}

void sphinx_sensor_prove(sphinx_sensor_t *sensor, const sphinx_sensor_ticket_t *ticket)
{
    const sphinx_sensor_routes_t *routes =
        ticket->serial == sensor->newer.serial ? &sensor->newer : &sensor->older;

    if (routes->serial != ticket->serial || routes->serial < sensor->floor.serial ||
        ticket->round < sensor->floor.second) {
        return;
    }
    uint32_t second = ticket->round - ticket->round % routes->key_period_s;
    if (routes->serial > sensor->floor.serial || second > sensor->floor.second) {
        sensor->floor.serial = routes->serial;
        sensor->floor.second = second > sensor->floor.second ? second : sensor->floor.second;
        sensor->unsaved = true;
    }
}
