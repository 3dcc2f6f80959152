/* SPDX-License-Identifier: LGPL-2.1-only */

#include "pki.h"

#define DAY_S 86400U

static bool _within(uint32_t value, uint32_t low, uint32_t high)
{
    return value >= low && value <= high;
}

static const char _geometry[] = "packet geometry out of range";
static const char _timing[] = "timing parameter out of range";

static const char *_check_free_routes(const pki_params_t *p)
{
    if (p->delay_ms > 600000 || p->cover_ms > 1000 * DAY_S ||
        !_within(p->timeout_ms, 1, 1000 * DAY_S) || !_within(p->link_tries, 1, 16)) {
        return _timing;
    }
    if (1000 * p->epoch_s < 2000 * p->skew_s + p->timeout_ms) {
        return "epoch shorter than a round trip";
    }
    return NULL;
}

/* An epoch is a period. */
static const char *_check_cascade(const pki_params_t *p)
{
    if (p->min_mixes != p->max_mixes) {
        return _geometry;
    }
    if (!_within(p->phase_ms, 50, 1000 * DAY_S) || p->timeout_ms != 1000 * p->epoch_s ||
        (p->delay_ms | p->cover_ms | p->link_tries)) {
        return _timing;
    }
    if (1000 * p->epoch_s < (2 * p->max_mixes + 2) * p->phase_ms + p->answer_ms) {
        return "period shorter than its phases";
    }
    return NULL;
}

static const char *_check_continuous(const pki_directory_t *dir)
{
    const pki_params_t *p = &dir->params;

    if (!_within(p->max_mixes, PKI_MIXES_MIN, PKI_MIXES_MAX) ||
        !_within(p->min_mixes, PKI_MIXES_MIN, p->max_mixes) || p->min_batch > PKI_ID_MAX ||
        p->group > PKI_ID_MAX) {
        return _geometry;
    }
    if (!_within(p->epoch_s, 1, DAY_S) || !_within(p->skew_s, 1, 3600) || p->answer_ms > 600000 ||
        !_within(p->link_ms, 1, 60000) || p->refresh_s > 7 * DAY_S ||
        (p->key_period_s | dir->routes.periods)) {
        return _timing;
    }
    return pki_is_cascade(dir) ? _check_cascade(p) : _check_free_routes(p);
}

static const char *_check_rounds(const pki_directory_t *dir)
{
    const pki_params_t *p = &dir->params;
    const pki_routes_t *routes = &dir->routes;

    if (!_within(p->max_mixes, PKI_MIXES_MIN, PKI_CASCADE_MAX) || p->min_mixes != p->max_mixes ||
        p->min_batch > PKI_ID_MAX || !_within(p->group, 1, PKI_ID_MAX)) {
        return _geometry;
    }
    if (!_within(p->round_s, 2, DAY_S) || !_within(p->key_period_s, 1, 366 * DAY_S) ||
        p->key_period_s % p->round_s || routes->start % p->round_s ||
        p->answer_ms > 100 * p->round_s || p->timeout_ms != 3000 * p->round_s ||
        (p->epoch_s | p->skew_s | p->delay_ms | p->cover_ms | p->link_ms | p->link_tries |
         p->refresh_s | p->phase_ms)) {
        return _timing;
    }
    if (!_within(routes->periods, 1, PKI_PERIODS_MAX) || routes->first_period > UINT32_MAX / 2 ||
        routes->expires > (uint64_t)(routes->first_period + routes->periods) * p->key_period_s) {
        return "key periods out of range";
    }
    return NULL;
}

const char *pki_check_header(const pki_directory_t *dir)
{
    const pki_params_t *p = &dir->params;

    if (!_within(dir->version, 1, PKI_VERSION)) {
        return "unknown format version";
    }
    if (!_within(p->suite, PKI_SUITE_X25519, PKI_SUITE_P256)) {
        return "unknown suite";
    }
    if (!_within(p->data_size, 39, 255) ||
        !_within((uint32_t)pki_message_size(p), p->data_size, PKI_MESSAGE_MAX)) {
        return _geometry;
    }
    if (!_within(p->tries, 1, 32)) {
        return _timing;
    }
    return pki_is_rounds(dir) ? _check_rounds(dir) : _check_continuous(dir);
}

static bool _is_name(const char *name, unsigned most)
{
    for (unsigned i = 0; i <= most; i++) {
        char c = name[i];
        bool letter = (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
        if (!letter && (i == 0 || !((c >= '0' && c <= '9') || c == '-' || c == '_'))) {
            return i > 0 && c == '\0';
        }
    }
    return false;
}

const char *pki_check_node(const pki_node_t *node, unsigned previous_id)
{
    if (!_within(node->id, previous_id + 1, PKI_ID_MAX)) {
        return "node ids out of order or range";
    }
    if (!_is_name(node->name, PKI_NAME_MAX)) {
        return "bad node name";
    }
    if (node->zone[0] && !_is_name(node->zone, PKI_ZONE_MAX)) {
        return "bad zone name";
    }
    if (!_within(node->roles, 1, PKI_ROLE_GATEWAY) ||
        (node->endpoint.port == 0 && node->roles != PKI_ROLE_CLIENT)) {
        return "bad roles or port";
    }
    return NULL;
}

static bool _fits_rounds(const pki_directory_t *dir, const pki_node_t *node)
{
    const unsigned mixes = dir->params.max_mixes;
    unsigned place = 0;

    while (place <= mixes && dir->routes.cascade[place] != node->id) {
        place++;
    }
    if (place > mixes && node->roles == PKI_ROLE_CLIENT) {
        return true;
    }
    unsigned role = place < mixes    ? PKI_ROLE_MIX
                    : place == mixes ? PKI_ROLE_SERVER
                                     : PKI_ROLE_GATEWAY;
    return node->roles == role && !node->gateway;
}

const char *pki_check_entry(const pki_directory_t *dir, const pki_node_t *node,
                            unsigned previous_id)
{
    const char *fault = pki_check_node(node, previous_id);
    bool fits = pki_is_rounds(dir)
                    ? _fits_rounds(dir, node)
                    : node->roles <= PKI_ROLE_ALL && !node->gateway && node->endpoint.port;

    if (!(node->roles & PKI_ROLE_CLIENT) && (node->group || node->zone[0])) {
        fits = false;
    }
    return fault || fits ? fault : "an entry does not suit this kind of network";
}
