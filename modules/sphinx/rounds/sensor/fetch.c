/* SPDX-License-Identifier: LGPL-2.1-only */

/* What a sensor fetches, and when. A proof is checked piece by piece as it comes, so it needs no
 * buffer. Nothing here may look at messages or replies. */

#include <string.h>

#include "core/update.h"
#include "internal.h"
#include "pki/periods.h"

#define RETRY_GAP_MS    250 /* longest wait after a failed exchange */
#define MISSES_FIRST    3   /* before the join goes first, which may find another gateway */
#define ROUNDS_FIRST    2   /* likewise, as only a response tells its turn and brings a ticket */
#define PAUSE_DOUBLINGS 6

_Static_assert(PKI_KEY_SIZE == PKI_HASH_SIZE, "a proof is a row of equal pieces");

typedef struct {
    uint8_t what;    /* a fetch_t, or 0 for nothing */
    uint32_t second; /* a proof is for the round that starts then */
} need_t;

static bool _lacks_keys(const sphinx_sensor_t *sensor, uint32_t second)
{
    return sphinx_sensor_covers(sphinx_sensor_routes(sensor, second), second) &&
           !sphinx_sensor_key_set(sensor, second);
}

/* When the keys change next: with the period, or with the routes */
static uint32_t _next_change(const sphinx_sensor_t *sensor)
{
    uint32_t start = sensor->round.start;
    uint32_t period_s = sphinx_sensor_routes(sensor, start)->key_period_s;
    uint64_t change = (uint64_t)start - start % period_s + period_s;

    if (sensor->newer.start > start) {
        change = sphinx_earlier(change, sensor->newer.start);
    }
    return (uint32_t)sphinx_earlier(change, UINT32_MAX);
}

static need_t _need(const sphinx_sensor_t *sensor)
{
    const uint32_t start = sensor->round.start;
    const uint32_t change = _next_change(sensor);
    uint32_t after, offset;
    bool routes = sphinx_update_next(sensor->core, &after, &offset);
    bool proofs = !sensor->fetch.proofs.rounds;

    if (sensor->fetch.count >= SPHINX_FETCHES_MAX) {
        return (need_t){ 0 };
    }
    /* after a join, its routes may be so old that the gateway has no proofs for them */
    if (proofs && !(routes && sensor->fetch.eager) && _lacks_keys(sensor, start)) {
        return (need_t){ FETCH_PROOF, start };
    }
    bool routes_first = routes && (sensor->fetch.eager || change > sensor->round.end);
    if (proofs && !routes_first && _lacks_keys(sensor, change)) {
        return (need_t){ FETCH_PROOF, change };
    }
    return (need_t){ routes ? FETCH_ROUTES : 0, 0 };
}

static void _pause(sphinx_pause_t *pause)
{
    pause->rounds = (uint8_t)(1U << pause->failures);
    pause->failures += pause->failures < PAUSE_DOUBLINGS;
}

void sphinx_sensor_fetch_heard(sphinx_sensor_t *sensor, uint32_t serial)
{
    sensor->fetch.rounds = 0;
    if (sensor->fetch.offered != serial) {
        sensor->fetch.offered = serial;
        sensor->fetch.routes = (sphinx_pause_t){ 0 };
    }
    if (!sensor->fetch.routes.rounds) {
        sphinx_update_heard(sensor->core, serial);
    }
}

void sphinx_sensor_fetch_begin(sphinx_sensor_t *sensor, bool changed)
{
    if (changed) {
        sensor->fetch.proofs = (sphinx_pause_t){ 0 };
    }
    sensor->fetch.routes.rounds -= sensor->fetch.routes.rounds > 0;
    sensor->fetch.proofs.rounds -= sensor->fetch.proofs.rounds > 0;
    sensor->fetch.count = 0;
    sensor->fetch.rounds += sensor->fetch.rounds <= ROUNDS_FIRST;
    /* If routes are why its last ticket was no good, they still go first. */
    sensor->fetch.eager = !sphinx_sensor_key_set(sensor, sensor->round.start) ||
                          (sensor->fetch.eager && _need(sensor).what == FETCH_ROUTES);
}

bool sphinx_sensor_fetch_first(const sphinx_sensor_t *sensor)
{
    const need_t need = _need(sensor);
    const bool goes_well =
        sensor->fetch.misses < MISSES_FIRST && sensor->fetch.rounds <= ROUNDS_FIRST;

    return sensor->fetch.eager && need.what && need.second <= sensor->round.start &&
           (goes_well || sensor->link.silent == 0 || sensor->ticket.round == sensor->round.start);
}

/* What can wait keeps out of the time that others need for their repeats. */
static unsigned _turns(const sphinx_sensor_t *sensor)
{
    const need_t need = _need(sensor);
    const bool is_first = sensor->round.phase == PHASE_TICKET && sphinx_sensor_fetch_first(sensor);
    const bool is_done = sensor->round.phase == PHASE_REST ||
                         (sensor->round.phase == PHASE_TICKET && sensor->round.joined);

    if (!need.what || !sphinx_sensor_in_contact(sensor)) {
        return 0;
    }
    if (!is_first && !is_done) {
        return sensor->link.silent <= 1 ? TURN_EARLY : 0;
    }
    /* without an answer in this round, there is little hope for one now */
    if (!is_first && sensor->link.silent) {
        return 0;
    }
    if (is_first || (need.what == FETCH_PROOF && need.second <= sensor->round.end)) {
        return TURN_ANY | TURN_EARLY | TURN_OWN | TURN_SPARE;
    }
    return TURN_EARLY | TURN_OWN;
}

uint64_t sphinx_sensor_fetch_due(const sphinx_sensor_t *sensor)
{
    return sphinx_turn_next(sensor, _turns(sensor), TYPE_FETCH, sensor->fetch.due).from;
}

static void _ask_for_proof(sphinx_sensor_t *sensor, uint32_t second, sphinx_query_t *query)
{
    const sphinx_sensor_routes_t *routes = sphinx_sensor_routes(sensor, second);

    query->serial = routes->serial;
    query->period = second / routes->key_period_s;
    if (sensor->fetch.offset == 0 || query->serial != sensor->fetch.serial ||
        query->period != sensor->fetch.period) {
        /* the key set that is in use stays, and so does the next one if it is there */
        uint32_t other = second == sensor->round.start ? _next_change(sensor) : sensor->round.start;
        sensor->fetch.slot = sphinx_sensor_key_set(sensor, other) == &sensor->key_sets[0];
        sensor->fetch.serial = query->serial;
        sensor->fetch.period = query->period;
        sensor->fetch.offset = 0;
    }
    query->offset = sensor->fetch.offset;
}

bool sphinx_sensor_fetch_next(sphinx_sensor_t *sensor, uint64_t now, sphinx_query_t *query)
{
    need_t need = _need(sensor);

    sensor->fetch.due = now;
    if (sphinx_sensor_fetch_due(sensor) > now) {
        return false;
    }
    *query = (sphinx_query_t){ .type = TYPE_FETCH, .what = need.what };
    if (need.what == FETCH_PROOF) {
        _ask_for_proof(sensor, need.second, query);
    }
    else {
        uint32_t offset;
        sphinx_update_next(sensor->core, &query->serial, &offset);
        query->offset = (uint16_t)offset;
    }
    sensor->fetch.what = need.what;
    sensor->fetch.count++;
    sensor->core->stats.fetches++;
    return true;
}

void sphinx_sensor_fetch_missed(sphinx_sensor_t *sensor, uint64_t now)
{
    sensor->fetch.misses += sensor->fetch.misses < MISSES_FIRST;
    sensor->fetch.due = now + sphinx_sensor_jitter(RETRY_GAP_MS);
}

/* Takes the block's whole pieces; false if the proof is wrong */
static bool _take_proof(sphinx_sensor_t *sensor)
{
    const sphinx_sensor_routes_t *routes =
        sensor->fetch.serial == sensor->newer.serial ? &sensor->newer : &sensor->older;
    sphinx_key_set_t *set = &sensor->key_sets[sensor->fetch.slot];
    uint32_t period = sensor->fetch.period;
    size_t size = PKI_PROOF_SIZE(routes->mixes);
    size_t length = sensor->fetch.block.length / PKI_HASH_SIZE * PKI_HASH_SIZE;
    bool good = routes->serial == sensor->fetch.serial && sensor->fetch.block.size == size &&
                length > 0 && sensor->fetch.offset + length <= size;

    for (size_t at = 0; good && at < length; at += PKI_HASH_SIZE) {
        unsigned piece = sensor->fetch.offset / PKI_HASH_SIZE;

        if (piece <= routes->mixes) {
            set->checked = false;
            memcpy(set->keys + sensor->fetch.offset, sensor->fetch.buffer + at, PKI_KEY_SIZE);
        }
        if (piece == routes->mixes) {
            good = pki_hash_leaf(period, set->keys, routes->mixes, sensor->fetch.hash);
        }
        else if (piece > routes->mixes) {
            good = pki_hash_up(period - routes->first_period, piece - routes->mixes - 1,
                               sensor->fetch.buffer + at, sensor->fetch.hash);
        }
        sensor->fetch.offset += PKI_HASH_SIZE;
    }
    if (good && sensor->fetch.offset == size) {
        good = memcmp(sensor->fetch.hash, routes->root, PKI_HASH_SIZE) == 0;
        set->checked = good;
        set->period = period;
        memcpy(set->root, routes->root, sizeof(set->root));
        sensor->fetch.offset = 0;
        sensor->fetch.proofs.failures = good ? 0 : sensor->fetch.proofs.failures;
    }
    return good;
}

/* After the last block, the node checks the routes in a step of its own. The pause is set for the
 * case that it refuses them: if it takes them, it goes on to what follows without being told. */
static void _take_routes(sphinx_sensor_t *sensor)
{
    sphinx_block_t block = {
        .serial = sensor->fetch.block.serial,
        .size = sensor->fetch.block.size,
        .data = sensor->fetch.buffer,
        .length = sensor->fetch.block.length,
    };
    uint32_t after;

    sphinx_update_next(sensor->core, &after, &block.offset);
    if (sphinx_update_take(sensor->core, &block)) {
        sphinx_update_heard(sensor->core, 0);
        _pause(&sensor->fetch.routes);
    }
    else if (block.offset + block.length == block.size) {
        _pause(&sensor->fetch.routes);
    }
}

void sphinx_sensor_fetch_take(sphinx_sensor_t *sensor, uint64_t now, sphinx_output_t *out)
{
    sensor->fetch.block.waits = false;
    sensor->fetch.misses -= sensor->fetch.misses > 0;
    sensor->fetch.due = now;
    if (sensor->fetch.what == FETCH_ROUTES) {
        _take_routes(sensor);
    }
    else if (!_take_proof(sensor)) {
        sensor->fetch.offset = 0;
        _pause(&sensor->fetch.proofs);
        if (sensor->fetch.block.size) {
            sphinx_drop(sensor->core, SPHINX_DROP_bad_proof, out);
        }
    }
}
