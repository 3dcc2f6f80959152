/* SPDX-License-Identifier: LGPL-2.1-only */

/* Which routes and keys hold when. */

#include <string.h>

#include "internal.h"

void sphinx_sensor_describe(const pki_directory_t *dir, sphinx_sensor_routes_t *routes)
{
    uint8_t notice[4];
    uint8_t terms[SPHINX_KEY_SIZE];

    *routes = (sphinx_sensor_routes_t){
        .serial = dir->routes.serial,
        .start = dir->routes.start,
        .expires = dir->routes.expires,
        .round_s = dir->params.round_s,
        .key_period_s = dir->params.key_period_s,
        .first_period = dir->routes.first_period,
        .notice = dir->routes.notice_serial,
        .periods = (uint16_t)dir->routes.periods,
        .message_size = (uint16_t)pki_message_size(&dir->params),
        .mixes = (uint8_t)dir->params.max_mixes,
        .data_size = (uint8_t)dir->params.data_size,
        .has_groups = dir->params.group > 1,
    };
    memcpy(routes->hash, dir->routes.hash, PKI_HASH_SIZE);
    memcpy(routes->root, dir->routes.root, PKI_HASH_SIZE);
    for (unsigned place = 0; place < routes->mixes; place++) {
        const pki_node_t *mix = pki_by_id(dir, dir->routes.cascade[place]);
        memcpy(routes->identities[place], mix->public_key, PKI_KEY_SIZE);
    }
    /* If this fails, the routes count as having other terms than any, which is safe. */
    sphinx_put(notice, dir->routes.notice_serial, sizeof(notice));
    bool failed = sphinx_hmac(notice, sizeof(notice), (const uint8_t *)&dir->params,
                              sizeof(dir->params), terms);
    memcpy(routes->terms, failed ? routes->hash : terms, sizeof(routes->terms));
}

void sphinx_sensor_learn(sphinx_sensor_t *sensor, uint64_t now)
{
    const pki_directory_t *dir = sensor->core->directory;
    sphinx_sensor_routes_t *newer = &sensor->newer;

    if (newer->round_s && newer->serial == dir->routes.serial) {
        return;
    }
    /* Routes that are replaced before their start never come into force. Under those whose notice
     * is replaced unheard, the application would differ from its peers. */
    bool has_started = !sensor->older.round_s || !sensor->clock.known ||
                       newer->start <= sphinx_sensor_time(sensor, now) / 1000;
    bool loses_notice =
        newer->notice > sensor->notice && newer->notice != dir->routes.notice_serial;
    if (newer->round_s && has_started && !loses_notice) {
        sensor->older = *newer;
    }
    sphinx_sensor_describe(dir, newer);
}

const sphinx_sensor_routes_t *sphinx_sensor_routes(const sphinx_sensor_t *sensor, uint32_t second)
{
    return sensor->older.round_s && second < sensor->newer.start ? &sensor->older : &sensor->newer;
}

uint32_t sphinx_sensor_round_after(const sphinx_sensor_t *sensor, uint32_t second)
{
    const sphinx_sensor_routes_t *routes = sphinx_sensor_routes(sensor, second);

    return sphinx_round_after(second, routes->round_s,
                              routes == &sensor->older ? sensor->newer.start : 0);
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
