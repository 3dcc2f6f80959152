/* SPDX-License-Identifier: LGPL-2.1-only */

/* What the simulator changes about the primitives, through the linker's --wrap: random bytes come
 * from a seed, the work is counted, and a sensor can cheat. No real node has this. */

#include "packet/crypto.h"
#include "rounds/format/member.h"

#include "psa.h"

#define WRAP(name) __typeof__(name) __real_##name, __wrap_##name
WRAP(sphinx_random);
WRAP(sphinx_agree);
WRAP(sphinx_agree_first);
WRAP(sphinx_scalarmult);
WRAP(sphinx_scalarmult_fixed);
WRAP(sphinx_hmac);
WRAP(sphinx_stream);
WRAP(sphinx_stream_xor);
WRAP(sphinx_submission_seal);

sim_work_t sim_work;
unsigned sim_tables;
unsigned sim_spoils;

static uint64_t _state;

void sim_seed(uint64_t seed)
{
    _state = seed;
}

/* SplitMix64 (Steele, Lea and Flood, 2014), of which each step gives one byte */
int __wrap_sphinx_random(void *out, size_t length)
{
    for (size_t i = 0; i < length; i++) {
        uint64_t z = _state += 0x9e3779b97f4a7c15;
        z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
        z = (z ^ z >> 27) * 0x94d049bb133111eb;
        ((uint8_t *)out)[i] = (uint8_t)(z >> 56);
    }
    return 0;
}

int __wrap_sphinx_agree(unsigned suite, psa_key_id_t key, const uint8_t point[SPHINX_KEY_SIZE],
                        uint8_t out[SPHINX_KEY_SIZE])
{
    sim_work.agreements++;
    return __real_sphinx_agree(suite, key, point, out);
}

int __wrap_sphinx_scalarmult(unsigned suite, const uint8_t scalar[SPHINX_KEY_SIZE],
                             const uint8_t point[SPHINX_KEY_SIZE], uint8_t out[SPHINX_KEY_SIZE])
{
    sim_work.agreements++;
    sim_work.tabled += point == sphinx_base_point;
    return __real_sphinx_scalarmult(suite, scalar, point, out);
}

int __wrap_sphinx_agree_first(unsigned suite, psa_key_id_t key,
                              const uint8_t point[SPHINX_KEY_SIZE], uint8_t out[SPHINX_KEY_SIZE])
{
    sim_work.agreements++;
    sim_work.hops += !sphinx_is_p256(suite);
    return __real_sphinx_agree_first(suite, key, point, out);
}

/* The building of a table is left out, as it happens once for a key. */
int __wrap_sphinx_scalarmult_fixed(unsigned suite, unsigned place,
                                   const uint8_t scalar[SPHINX_KEY_SIZE],
                                   const uint8_t point[SPHINX_KEY_SIZE],
                                   uint8_t out[SPHINX_KEY_SIZE])
{
    sim_work.agreements++;
    sim_work.tabled += !sphinx_is_p256(suite) && place < sim_tables;
    return __real_sphinx_scalarmult_fixed(suite, place, scalar, point, out);
}

int __wrap_sphinx_hmac(const uint8_t *key, size_t key_length, const uint8_t *data, size_t length,
                       uint8_t out[SPHINX_KEY_SIZE])
{
    sim_work.symmetric++;
    return __real_sphinx_hmac(key, key_length, data, length, out);
}

int __wrap_sphinx_stream(const uint8_t key[SPHINX_KEY_SIZE], uint8_t label, uint8_t *out,
                         size_t length)
{
    sim_work.symmetric++;
    return __real_sphinx_stream(key, label, out, length);
}

int __wrap_sphinx_stream_xor(const uint8_t key[SPHINX_KEY_SIZE], uint8_t label, uint8_t *data,
                             size_t length)
{
    sim_work.symmetric++;
    return __real_sphinx_stream_xor(key, label, data, length);
}

/* With a wrong key for the second mix, a submission passes the first and spoils the sum. */
int __wrap_sphinx_submission_seal(const sphinx_round_t *round, unsigned sender,
                                  const uint8_t *key_set, const sphinx_mix_keys_t *mix_keys,
                                  uint8_t *submission, sphinx_hop_keys_t *keys)
{
    sphinx_mix_keys_t used = *mix_keys;

    if (sim_spoils) {
        used.of[1][0] ^= 1;
    }
    return __real_sphinx_submission_seal(round, sender, key_set, &used, submission, keys);
}
