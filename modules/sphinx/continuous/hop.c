/* SPDX-License-Identifier: LGPL-2.1-only */

/* What mixes and servers do alike: authenticate a packet, check for a replay, and unwrap it. */

#include "internal.h"

/* The current epoch and the one before are accepted. Their neighbours are tried as well, so that a
 * late packet or a wrong clock is not counted as a forgery. */
static const int8_t _epoch_offsets[] = { 0, -1, -2, 1 };

static sphinx_drop_t _find_epoch(const sphinx_continuous_t *engine, const uint8_t *key,
                                 const uint8_t *packet, uint32_t *epoch)
{
    sphinx_drop_t verdict = SPHINX_DROP_bad_mac;
    uint8_t mac[SPHINX_MAC_SIZE];

    for (unsigned i = 0; verdict == SPHINX_DROP_bad_mac && i < sizeof(_epoch_offsets); i++) {
        *epoch = engine->replay.epoch + (uint32_t)_epoch_offsets[i];
        if (sphinx_header_mac(&engine->format, key, *epoch, packet, mac)) {
            verdict = SPHINX_DROP_crypto;
        }
        else if (sphinx_equal(mac, packet + SPHINX_GAMMA, SPHINX_MAC_SIZE)) {
            verdict = SPHINX_ACCEPTED;
        }
    }
    sphinx_wipe(mac, sizeof(mac));
    return verdict;
}

static sphinx_drop_t _check_replay(sphinx_continuous_t *engine, const uint8_t *key, uint32_t epoch)
{
    uint8_t tag[4];

    if (sphinx_stream(key, SPHINX_LABEL_TAG, tag, sizeof(tag))) {
        return SPHINX_DROP_crypto;
    }
    switch (sphinx_replay_add(&engine->replay, epoch, (uint32_t)sphinx_get(tag, sizeof(tag)))) {
    case 0:
        return SPHINX_ACCEPTED;
    case -EALREADY:
        return SPHINX_DROP_replay;
    case -ENOSPC:
        return SPHINX_DROP_tags_full;
    case -EPERM:
        return SPHINX_DROP_restarted;
    default:
        return SPHINX_DROP_wrong_epoch;
    }
}

static sphinx_drop_t _unwrap(sphinx_continuous_t *engine, uint8_t *packet, uint8_t *key,
                             uint16_t *route)
{
    uint32_t epoch;
    int res = sphinx_agree_first(engine->format.suite, engine->core->key, packet, key);

    if (res == -EINVAL) {
        return SPHINX_DROP_bad_alpha;
    }
    if (res || sphinx_derive(&engine->format, SPHINX_PURPOSE_HOP, key)) {
        return SPHINX_DROP_crypto;
    }
    sphinx_drop_t verdict = _find_epoch(engine, key, packet, &epoch);
    if (verdict == SPHINX_ACCEPTED) {
        verdict = _check_replay(engine, key, epoch);
    }
    if (verdict == SPHINX_ACCEPTED && sphinx_packet_unwrap(&engine->format, key, packet, route)) {
        verdict = SPHINX_DROP_crypto;
    }
    return verdict;
}

void sphinx_hop_process(sphinx_continuous_t *engine, uint64_t now, sphinx_cell_t *cell,
                        sphinx_permits_t permits, sphinx_output_t *out)
{
    uint8_t key[SPHINX_KEY_SIZE];
    uint16_t route = 0;
    sphinx_drop_t verdict = _unwrap(engine, cell->packet, key, &route);
    const pki_node_t *next = pki_by_id(engine->core->directory, route & PKI_ID_MAX);

    cell->next = route & PKI_ID_MAX;
    if (verdict != SPHINX_ACCEPTED) {
        sphinx_pool_drop(engine, cell, verdict, out);
    }
    else if (!next || !permits(engine, next, route & SPHINX_DELIVER)) {
        sphinx_pool_drop(engine, cell, SPHINX_DROP_unknown_hop, out);
    }
    else if ((route & SPHINX_DELIVER) && SPHINX_PLAYS(engine->core, PKI_ROLE_SERVER)) {
        sphinx_trace(engine, cell, out);
        sphinx_server_deliver(engine, now, cell, key, out);
    }
    else if (!(route & SPHINX_DELIVER) && SPHINX_PLAYS(engine->core, PKI_ROLE_MIX)) {
        engine->core->stats.forwarded++;
        out->event.kind = engine->core->options.trace ? SPHINX_EVENT_FORWARDED : SPHINX_EVENT_NONE;
        sphinx_trace(engine, cell, out);
        sphinx_pool_move(engine, cell, SPHINX_CELL_PROCESSED, 0);
    }
    else {
        sphinx_pool_drop(engine, cell, SPHINX_DROP_wrong_role, out);
    }
    sphinx_wipe(key, sizeof(key));
}
