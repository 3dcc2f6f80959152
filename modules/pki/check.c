/* SPDX-License-Identifier: LGPL-2.1-only */

#include <string.h>

#include "pki.h"

#define DAY_S 86400U

static bool _within(uint32_t value, uint32_t low, uint32_t high)
{
    return value >= low && value <= high;
}

const char *pki_check_header(const pki_directory_t *dir)
{
    const pki_params_t *p = &dir->params;

    if (dir->version != PKI_VERSION) {
        return "unknown format version";
    }
    if (!_within(p->suite, PKI_SUITE_X25519, PKI_SUITE_P256)) {
        return "unknown suite";
    }
    if (!_within(p->max_mixes, PKI_MIXES_MIN, PKI_MIXES_MAX) ||
        !_within(p->min_mixes, PKI_MIXES_MIN, p->max_mixes) || !_within(p->data_size, 39, 255)) {
        return "packet geometry out of range";
    }
    if (!_within(p->epoch_s, 1, DAY_S) || !_within(p->skew_s, 1, 3600) || p->delay_ms > 600000 ||
        p->cover_ms > 1000 * DAY_S || p->answer_ms > 600000 ||
        !_within(p->timeout_ms, 1, 1000 * DAY_S) || !_within(p->tries, 1, 32) ||
        !_within(p->link_ms, 1, 60000) || !_within(p->link_tries, 1, 16)) {
        return "timing parameter out of range";
    }
    if (1000 * p->epoch_s < 2000 * p->skew_s + p->timeout_ms) {
        return "epoch shorter than a round trip";
    }
    return NULL;
}

static bool _is_name(const char name[PKI_NAME_MAX + 1])
{
    for (unsigned i = 0; i <= PKI_NAME_MAX; i++) {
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
    if (!_is_name(node->name)) {
        return "bad node name";
    }
    if (!_within(node->roles, 1, PKI_ROLE_ALL) || node->endpoint.port == 0) {
        return "bad roles or port";
    }
    return NULL;
}

const char *pki_check_successor(const pki_directory_t *current, const pki_directory_t *next)
{
    if (memcmp(current->network_id, next->network_id, PKI_NETWORK_ID_SIZE) != 0) {
        return "it is for another network";
    }
    if (next->serial < current->serial) {
        return "its serial is older";
    }
    if (next->params.suite != current->params.suite ||
        next->params.max_mixes != current->params.max_mixes ||
        next->params.data_size != current->params.data_size ||
        next->params.epoch_s != current->params.epoch_s) {
        return "its packet format or epoch length differs";
    }
    return NULL;
}
