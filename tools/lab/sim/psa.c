/* SPDX-License-Identifier: LGPL-2.1-only */

/* What the simulator changes about Mbed TLS, through the linker's --wrap. No real node has this.
 *
 * Random bytes come from a seed. Key pairs are kept here, as Mbed TLS has 32 slots for the whole
 * process. X25519 is the firmware's, which is faster. The work is counted. */

#include <stdlib.h>
#include <string.h>

#include "psa/crypto.h"
#include "x25519.h"

#include "psa.h"

#define KEY_SIZE 32
#define FIRST_ID 1 /* Mbed TLS gives its volatile keys ids from 2^30 up */

typedef struct {
    psa_key_attributes_t attributes;
    uint8_t bytes[KEY_SIZE];
    size_t next_free;
} pair_t;

sim_work_t sim_work;

static uint64_t _state;
static pair_t *_pairs;
static size_t _count;
static size_t _first_free; /* _count if there is none */

#define WRAP(name) __typeof__(name) __real_##name, __wrap_##name
WRAP(psa_generate_random);
WRAP(psa_import_key);
WRAP(psa_destroy_key);
WRAP(psa_raw_key_agreement);
WRAP(psa_mac_compute);
WRAP(psa_cipher_decrypt);

void sim_seed(uint64_t seed)
{
    _state = seed;
}

/* SplitMix64 (Steele, Lea and Flood, 2014), of which each step gives one byte */
psa_status_t __wrap_psa_generate_random(uint8_t *output, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        uint64_t z = _state += 0x9e3779b97f4a7c15;
        z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
        z = (z ^ z >> 27) * 0x94d049bb133111eb;
        output[i] = (uint8_t)(z >> 56);
    }
    return PSA_SUCCESS;
}

static pair_t *_find(psa_key_id_t key)
{
    return key >= FIRST_ID && key - FIRST_ID < _count ? &_pairs[key - FIRST_ID] : NULL;
}

psa_status_t __wrap_psa_import_key(const psa_key_attributes_t *attributes, const uint8_t *data,
                                   size_t length, psa_key_id_t *key)
{
    if (!PSA_KEY_TYPE_IS_ECC_KEY_PAIR(psa_get_key_type(attributes)) || length != KEY_SIZE) {
        return __real_psa_import_key(attributes, data, length, key);
    }
    if (_first_free == _count) {
        pair_t *grown = realloc(_pairs, (_count + 1) * sizeof(*_pairs));
        if (!grown) {
            return PSA_ERROR_INSUFFICIENT_MEMORY;
        }
        _pairs = grown;
        _pairs[_count].next_free = _count + 1;
        _count++;
    }
    pair_t *pair = &_pairs[_first_free];
    *key = (psa_key_id_t)(FIRST_ID + _first_free);
    _first_free = pair->next_free;
    pair->attributes = *attributes;
    memcpy(pair->bytes, data, KEY_SIZE);
    return PSA_SUCCESS;
}

psa_status_t __wrap_psa_destroy_key(psa_key_id_t key)
{
    pair_t *pair = _find(key);

    if (!pair) {
        return __real_psa_destroy_key(key);
    }
    *pair = (pair_t){ .next_free = _first_free };
    _first_free = key - FIRST_ID;
    return PSA_SUCCESS;
}

psa_status_t __wrap_psa_raw_key_agreement(psa_algorithm_t alg, psa_key_id_t key,
                                          const uint8_t *peer, size_t peer_length, uint8_t *output,
                                          size_t size, size_t *length)
{
    const pair_t *pair = _find(key);
    psa_key_id_t real;

    if (!pair) {
        return PSA_ERROR_INVALID_HANDLE;
    }
    sim_work.agreements++;
    if (PSA_KEY_TYPE_ECC_GET_FAMILY(psa_get_key_type(&pair->attributes)) ==
            PSA_ECC_FAMILY_MONTGOMERY &&
        peer_length == KEY_SIZE && size >= KEY_SIZE) {
        x25519_scalarmult(output, pair->bytes, peer);
        *length = KEY_SIZE;
        return PSA_SUCCESS;
    }
    psa_status_t status = __real_psa_import_key(&pair->attributes, pair->bytes, KEY_SIZE, &real);
    if (status == PSA_SUCCESS) {
        status = __real_psa_raw_key_agreement(alg, real, peer, peer_length, output, size, length);
        __real_psa_destroy_key(real);
    }
    return status;
}

psa_status_t __wrap_psa_mac_compute(psa_key_id_t key, psa_algorithm_t alg, const uint8_t *input,
                                    size_t input_length, uint8_t *mac, size_t size, size_t *length)
{
    sim_work.symmetric++;
    return __real_psa_mac_compute(key, alg, input, input_length, mac, size, length);
}

psa_status_t __wrap_psa_cipher_decrypt(psa_key_id_t key, psa_algorithm_t alg, const uint8_t *input,
                                       size_t input_length, uint8_t *output, size_t size,
                                       size_t *length)
{
    sim_work.symmetric++;
    return __real_psa_cipher_decrypt(key, alg, input, input_length, output, size, length);
}
