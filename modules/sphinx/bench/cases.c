/* SPDX-License-Identifier: LGPL-2.1-only */

/* The list of cases, and what leads up to each. */

#include <string.h>

#include "internal.h"

typedef struct {
    const char *label;
    sphinx_bench_step_t *run;
    uint16_t parameter;
    uint8_t steps_before; /* on a trip: the set-up, the create, and the hops so far */
    uint8_t suite;
    bool untabled;
} case_t;

/* An image with no tables in RAM can still have its directory's in flash. It gets both figures. */
#if defined(CONFIG_PSA_ECDH_TABLES) && CONFIG_PSA_ECDH_TABLES == 0
#  define ONLY_FLASH_TABLES true
#else
#  define ONLY_FLASH_TABLES false
#endif

/* The private key whose public key is the base point, and thus has a table in flash */
static const uint8_t _unit[SPHINX_KEY_SIZE] = {
    0xa0, 0x23, 0xcd, 0xd0, 0x83, 0xef, 0x5b, 0xb8, 0x2f, 0x10, 0xd6, 0x2e, 0x59, 0xe1, 0x5a, 0x68,
    0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x50,
};

#if defined(MODULE_SPHINX_CLIENT) && defined(MODULE_SPHINX_MIX) && defined(MODULE_SPHINX_SERVER)
#  define ROUND_TRIP
#endif

/* clang-format off */
#define X25519(label, run, parameter, steps) { label, run, parameter, steps, PKI_SUITE_X25519, false },
#define P256(label, run, parameter, steps) { "p256_" label, run, parameter, steps, PKI_SUITE_P256, false },
#define UNTABLED(label, run, parameter, steps) { label, run, parameter, steps, PKI_SUITE_X25519, true },

#define CREATE(mixes) X25519("create mixes=" #mixes, sphinx_bench_create, mixes, 1)
#define ACKNOWLEDGE(mixes) \
    X25519("acknowledge mixes=" #mixes, sphinx_bench_acknowledge, mixes, 2 + 2 * (mixes) + 1)

#if CONFIG_SPHINX_MIXES_MAX == 2
#  define EACH_LENGTH(CASE) CASE(2)
#elif CONFIG_SPHINX_MIXES_MAX == 3
#  define EACH_LENGTH(CASE) CASE(2) CASE(3)
#else
#  define EACH_LENGTH(CASE) CASE(2) CASE(3) CASE(4)
#endif

#define SIZED(name, bytes) X25519(#name " bytes=" #bytes, sphinx_bench_##name, bytes, 0)
#define EACH_SIZE(name)    SIZED(name, 128) SIZED(name, 256) SIZED(name, 512) SIZED(name, 1024)

static const case_t _cases[] = {
#ifdef MODULE_SPHINX_CLIENT
    EACH_LENGTH(CREATE)
#endif
#ifdef ROUND_TRIP
    X25519("forward", sphinx_bench_hop, 2, 2)
    X25519("reply", sphinx_bench_hop, 2, 2 + 2)
    EACH_LENGTH(ACKNOWLEDGE)
#endif
#if CONFIG_SPHINX_CASCADE_MAX >= 3
    X25519("round mixes=3", sphinx_bench_round, 3, 0)
#endif
#if ONLY_FLASH_TABLES && defined(MODULE_SPHINX_CLIENT)
    UNTABLED("create_untabled mixes=2", sphinx_bench_create, 2, 1)
#endif
#if ONLY_FLASH_TABLES && CONFIG_SPHINX_CASCADE_MAX >= 3
    UNTABLED("round_untabled mixes=3", sphinx_bench_round, 3, 0)
#endif
    UNTABLED("agreement", sphinx_bench_agreement, 0, 0)
    X25519("agreement_fixed", sphinx_bench_tabled, 0, 0)
#ifdef MODULE_SPHINX_P256
#  ifdef MODULE_SPHINX_CLIENT
    P256("create mixes=2", sphinx_bench_create, 2, 1)
#  endif
#  ifdef ROUND_TRIP
    P256("forward", sphinx_bench_hop, 2, 2)
#  endif
    P256("agreement", sphinx_bench_agreement, 0, 0)
#endif
    EACH_SIZE(chacha20)
    EACH_SIZE(hmac)
#if SPHINX_BENCH_AES
    EACH_SIZE(aes128)
#endif
};
/* clang-format on */

const char *sphinx_bench_label(unsigned index)
{
    return index < sizeof(_cases) / sizeof(_cases[0]) ? _cases[index].label : NULL;
}

static int _make_key(sphinx_bench_t *bench, bool untabled)
{
    unsigned suite = bench->suite;
    int res = sphinx_crypto_init();

    if (res == 0) {
        res = sphinx_random(bench->secret, sizeof(bench->secret));
    }
    if (res == 0) {
        bench->secret[0] &= 0x7f; /* below P-256's order */
        bool unit = ONLY_FLASH_TABLES && !untabled && !sphinx_is_p256(suite);
        res = sphinx_key_import(suite, unit ? _unit : bench->secret, &bench->key);
    }
    return res ? res : sphinx_agree(suite, bench->key, sphinx_base_of(suite), bench->public_key);
}

int sphinx_bench_prepare(sphinx_bench_t *bench, unsigned index)
{
    const case_t *chosen = &_cases[index];

    memset(bench, 0, sizeof(*bench));
    bench->run = chosen->run;
    bench->parameter = chosen->parameter;
    bench->suite = chosen->suite;

    int res = _make_key(bench, chosen->untabled);
    /* One table serves all nodes here, where a real sender has one for each, from earlier packets.
     */
    if (res == 0 && (chosen->steps_before > 0 || chosen->run == sphinx_bench_tabled)) {
        res = sphinx_bench_tabled(bench);
        sphinx_wipe(bench->out, SPHINX_KEY_SIZE); /* a trip starts from zeros */
    }
    if (res == 0 && chosen->run == sphinx_bench_round) {
        res = sphinx_bench_round_before(bench);
    }
    for (unsigned i = 0; IS_USED(MODULE_SPHINX_CLIENT) && res == 0 && i < chosen->steps_before;
         i++) {
        res = i == 0   ? sphinx_bench_setup(bench)
              : i == 1 ? sphinx_bench_create(bench)
                       : sphinx_bench_hop(bench);
    }
    return res;
}

int sphinx_bench_run(sphinx_bench_t *bench)
{
    return bench->run(bench);
}

void sphinx_bench_finish(sphinx_bench_t *bench)
{
    sphinx_key_destroy(bench->key);
    sphinx_wipe(bench, sizeof(*bench));
}
