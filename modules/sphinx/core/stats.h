/* SPDX-License-Identifier: LGPL-2.1-only */

#pragma once

/**
 * @ingroup     sphinx
 * @{
 * @file
 * @brief       What a node counts. docs/reference/shell.md explains each name
 */

#include <stdint.h>

/* clang-format off */

/** @brief  Counters of normal work, then high-water marks, then round-trip times */
#define SPHINX_COUNTERS(X) \
    X(accepted) X(refused) X(sent) X(retransmitted) X(acknowledged) X(discarded) X(late_replies) \
    X(decoys_sent) X(decoys_acknowledged) \
    X(taken) X(repeats) X(transmitted) X(resent) X(receipts) X(late_receipts) \
    X(forwarded) X(delivered) X(copies) X(decoys_received) X(answers_missed) \
    X(parts_refused) X(parts_expired) \
    X(times_told) X(times_learnt) X(directories_taken) X(directories_refused) X(blocks_served) \
    X(rounds) X(rounds_missed) X(seeks) X(joins) X(fetches) X(rests) X(starts) \
    X(overwritten) X(radio_ms) X(pool_max) X(tags_max) X(in_flight_max) \
    X(rtt_min_ms) X(rtt_mean_ms) X(rtt_max_ms)

/** @brief  Every reason to drop a datagram */
#define SPHINX_DROPS(X) \
    X(malformed) X(no_time) X(pool_full) X(wrong_role) X(bad_alpha) X(bad_mac) X(wrong_epoch) \
    X(restarted) X(replay) X(tags_full) X(unknown_hop) X(bad_payload) X(unknown_kind) \
    X(bad_reply) X(bad_ticket) X(no_receipt) X(send_failed) X(stopped) X(crypto) \
    X(clock_busy) X(unknown_asker) X(bad_time) X(slow_time) X(time_step) X(id_clash) \
    X(wrong_phase) X(second_upload) X(held_back) X(incomplete) \
    X(stray_reply) X(stray_receipt) X(stray_block) X(wrong_round) X(not_member) X(bad_proof)

/** @cond */
#define SPHINX_AS_FIELD(name) uint32_t name;
#define SPHINX_AS_DROP(name)  SPHINX_DROP_##name,
/** @endcond */

/** @brief  Why a datagram was dropped */
typedef enum {
    SPHINX_DROPS(SPHINX_AS_DROP)
    SPHINX_DROP_COUNT, /**< how many reasons there are */
} sphinx_drop_t;

/** @brief  The counters; they wrap at 2^32, and only a reboot resets them */
typedef struct {
    SPHINX_COUNTERS(SPHINX_AS_FIELD)
    uint32_t dropped[SPHINX_DROP_COUNT]; /**< by reason */
    uint64_t rtt_total_ms;               /**< of all acknowledged messages */
} sphinx_stats_t;

/* clang-format on */

/** @} */
