/* SPDX-License-Identifier: LGPL-2.1-only */

#pragma once

#include "bench/bench.h"
#include "continuous/state.h"
#include "rounds/format/datagram.h"

#define SPHINX_BENCH_BYTES_MAX 1024
#define SPHINX_BENCH_IV_MAX    16

#if defined(MODULE_PSA_CIPHER_AES_128_CBC) || \
    (defined(MBEDTLS_AES_C) && defined(MBEDTLS_CIPHER_MODE_CBC))
#  define SPHINX_BENCH_AES 1
#else
#  define SPHINX_BENCH_AES 0
#endif

/* One message on its way round. A single engine plays each node in turn, and all have one key. */
typedef struct {
    sphinx_core_t core;
    void *engine;
    uint64_t now;
    const uint8_t *packet; /* on the air */
    size_t length;
    const pki_node_t *to; /* who gets it */

    pki_directory_t directory;
    pki_node_t nodes[4];
    size_t used; /* bytes of memory */
    uint64_t memory[SPHINX_CONTINUOUS_ROOM(2, SPHINX_CELL_SIZE(SPHINX_PACKET_MAX), 0, 1,
                                           SPHINX_HOPS_MAX, 1, 1, 1, 1) /
                    8];
} sphinx_bench_trip_t;

/* A sensor in two rounds, the one before and the one that is measured. All hops have one key. */
typedef struct {
    sphinx_round_t round;
    uint8_t key_set[CONFIG_SPHINX_CASCADE_MAX + 1][PKI_KEY_SIZE];
    sphinx_mix_keys_t mix_keys;
    sphinx_hop_keys_t keys[2];
    uint8_t answer_key[2][SPHINX_ANSWER_KEY_SIZE];
    uint8_t upload[SPHINX_EXCHANGE_MAX];
    uint8_t response[SPHINX_EXCHANGE_MAX];
    size_t length; /* of the response */
    uint8_t reply[SPHINX_ROUND_REPLY_MAX];
} sphinx_bench_round_t;

struct sphinx_bench {
    int (*run)(sphinx_bench_t *bench);
    unsigned parameter; /* mixes, or bytes */
    unsigned suite;
    psa_key_id_t key;
    uint8_t secret[SPHINX_KEY_SIZE];
    uint8_t public_key[SPHINX_KEY_SIZE];
    union {
        sphinx_bench_trip_t trip;
        sphinx_bench_round_t round;
        struct {
            uint8_t in[SPHINX_BENCH_IV_MAX + SPHINX_BENCH_BYTES_MAX];
            uint8_t out[SPHINX_BENCH_IV_MAX + SPHINX_BENCH_BYTES_MAX];
        };
    };
};

typedef int sphinx_bench_step_t(sphinx_bench_t *bench);

/* trip.c: sphinx_bench_setup() comes first, then a create, then the hops in the path's order */
sphinx_bench_step_t sphinx_bench_setup;
sphinx_bench_step_t sphinx_bench_create;
sphinx_bench_step_t sphinx_bench_hop;
sphinx_bench_step_t sphinx_bench_acknowledge;

/* round.c */
sphinx_bench_step_t sphinx_bench_round_before;
sphinx_bench_step_t sphinx_bench_round;

/* primitives.c: each imports a key, uses it once and destroys it, as the packet format does */
sphinx_bench_step_t sphinx_bench_agreement;
sphinx_bench_step_t sphinx_bench_tabled;
sphinx_bench_step_t sphinx_bench_chacha20;
sphinx_bench_step_t sphinx_bench_hmac;
sphinx_bench_step_t sphinx_bench_aes128;

/* host_riot.c or host_posix.c, which also define sphinx_bench_info */

/* microseconds, modulo 2^32 */
uint32_t sphinx_bench_clock(void);
/* lends `use` the memory of a case; -ENOMEM if there is none */
int sphinx_bench_borrow(int (*use)(sphinx_bench_t *bench, void *arg), void *arg);
