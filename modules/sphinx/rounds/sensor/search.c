/* SPDX-License-Identifier: LGPL-2.1-only */

/* Which gateway a sensor talks to. Offers are not authenticated: whether a gateway is any good
 * shows in the tickets that it gives, which only the mixes can make. */

#include <string.h>

#include "internal.h"

#define DRY_SHARE 8 /* a pause between searches is this part of the time without a ticket */

static bool _exists(const sphinx_contact_t *contact)
{
    return contact->endpoint.port != 0;
}

static bool _has_same_key(const sphinx_contact_t *a, const sphinx_contact_t *b)
{
    return memcmp(a->public_key, b->public_key, PKI_KEY_SIZE) == 0;
}

static bool _is_same(const sphinx_contact_t *a, const sphinx_contact_t *b)
{
    return _has_same_key(a, b) && a->endpoint.port == b->endpoint.port &&
           memcmp(a->endpoint.address, b->endpoint.address, sizeof(a->endpoint.address)) == 0;
}

static uint64_t _round_ms(const sphinx_sensor_t *sensor)
{
    return 1000ULL * sphinx_sensor_routes(sensor, sensor->round.start)->round_s;
}

static void _wait_anew(sphinx_sensor_t *sensor, uint64_t now)
{
    sensor->search.since = now;
    sensor->search.due =
        (sensor->link.rest > now ? sensor->link.rest : now) + SPHINX_DRY_ROUNDS * _round_ms(sensor);
    sensor->search.count = 0;
}

void sphinx_search_satisfied(sphinx_sensor_t *sensor, uint64_t now)
{
    sensor->search.good = sensor->search.current;
    _wait_anew(sensor, now);
}

bool sphinx_search_is_due(const sphinx_sensor_t *sensor, uint64_t now)
{
    return !_exists(&sensor->search.current) ||
           (now >= sensor->search.due && !sensor->search.untried);
}

static bool _is_reachable_gateway(const pki_node_t *node)
{
    return node->roles == PKI_ROLE_GATEWAY && node->endpoint.port;
}

/* Where the next seek goes, or NULL. Sensors begin at different gateways of the directory. */
static const pki_endpoint_t *_where(sphinx_sensor_t *sensor)
{
    const sphinx_core_t *core = sensor->core;
    const pki_directory_t *dir = core->directory;
    size_t count = 0;

    if (core->options.seek.port) {
        return &core->options.seek;
    }
    for (size_t i = 0; i < dir->count; i++) {
        count += _is_reachable_gateway(&dir->nodes[i]);
    }
    size_t skip = count ? ((size_t)core->self->id + sensor->search.seeks++) % count : 0;
    for (size_t i = 0; i < dir->count; i++) {
        if (_is_reachable_gateway(&dir->nodes[i]) && skip-- == 0) {
            return &dir->nodes[i].endpoint;
        }
    }
    return NULL;
}

/* Every second search goes back to the last good gateway, so that whoever makes offers cannot keep
 * a sensor away from it after an outage. */
const pki_endpoint_t *sphinx_search_step(sphinx_sensor_t *sensor, uint64_t now,
                                         sphinx_output_t *out)
{
    const uint64_t round_ms = _round_ms(sensor);
    uint64_t pause = sphinx_earlier((now - sensor->search.since) / DRY_SHARE, SPHINX_PAUSE_MAX_MS);

    /* a little less than a round, so that it ends before the next turn */
    sensor->search.due =
        now + (pause > round_ms ? pause : round_ms) - round_ms * SPHINX_SKEW / 1000;
    sensor->search.untried = true;
    if (sensor->search.count++ % 2 && _exists(&sensor->search.good) &&
        !_is_same(&sensor->search.good, &sensor->search.current)) {
        sensor->search.offered = sensor->search.good;
        return NULL;
    }
    const pki_endpoint_t *to = _where(sensor);
    if (!to || sphinx_random(sensor->search.nonce, sizeof(sensor->search.nonce))) {
        sphinx_drop(sensor->core, to ? SPHINX_DROP_crypto : SPHINX_DROP_unknown_hop, out);
        sphinx_sensor_put_off_join(sensor, now);
        return NULL;
    }
    sensor->search.offers = 0;
    sensor->core->stats.seeks++;
    sphinx_seek_write(sensor->core->directory->network_id, sensor->search.nonce, sensor->buffer);
    return to;
}

/* A sensor's first gateway is the quickest. Later it draws among the others, as the quickest may be
 * of no use. */
bool sphinx_search_hear(sphinx_sensor_t *sensor, const pki_endpoint_t *from,
                        const uint8_t *datagram, size_t length)
{
    const uint8_t *public_key = sphinx_offer_read(datagram, length, sensor->search.nonce);
    sphinx_contact_t offer = { .endpoint = *from };

    if (!public_key || !_exists(&offer)) {
        sphinx_drop(sensor->core, SPHINX_DROP_malformed, NULL);
        return false;
    }
    memcpy(offer.public_key, public_key, PKI_KEY_SIZE);
    if (!_is_same(&offer, &sensor->search.current) && sensor->search.offers < UINT8_MAX &&
        sphinx_sensor_jitter(++sensor->search.offers) == 0) {
        sensor->search.offered = offer;
    }
    return !_exists(&sensor->search.current) || !sensor->core->options.seek.port;
}

void sphinx_search_adopt(sphinx_sensor_t *sensor, uint64_t now)
{
    const sphinx_core_t *core = sensor->core;
    const sphinx_contact_t offered = sensor->search.offered;
    const bool is_first = !_exists(&sensor->search.current);

    sensor->search.offered = (sphinx_contact_t){ 0 };
    if ((is_first || !_has_same_key(&offered, &sensor->search.current)) &&
        sphinx_member_key(core->directory, SPHINX_MEMBER_GATEWAY, core->key, offered.public_key,
                          sensor->link.key)) {
        /* The key of the current one is as it was. A stranger must not get another try at once. */
        sphinx_drop(sensor->core, SPHINX_DROP_bad_alpha, NULL);
        sensor->link.join_at = is_first ? now + _round_ms(sensor) : sensor->link.join_at;
        return;
    }
    sensor->search.current = offered;
    sensor->link.silent = (uint8_t)sphinx_earlier(sensor->link.silent, SPHINX_SILENT_ROUNDS);
    /* It has no turn at this gateway yet. */
    sensor->link.until = SPHINX_NEVER;
    sensor->link.join_at = sensor->link.rest = 0;
    if (is_first) {
        _wait_anew(sensor, now);
    }
}
