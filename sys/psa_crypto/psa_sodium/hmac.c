/* SPDX-License-Identifier: LGPL-2.1-only */

#include <sodium.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <string.h>

#include "hmac.h"

#ifdef __x86_64__
#  include <cpuid.h>
#  include <immintrin.h>

#  define TARGET     __attribute__((target("sha,ssse3")))
#  define BLOCK_SIZE 64

static atomic_bool _has_instructions;

/* The eight words of FIPS 180-4, in the order that the instructions want: a is the highest. */
typedef struct {
    __m128i abef;
    __m128i cdgh;
} state_t;

static const uint32_t _constants[64] = {
    0x428a2f98, 0x71374491, 0xb5c0fbcf, 0xe9b5dba5, 0x3956c25b, 0x59f111f1, 0x923f82a4, 0xab1c5ed5,
    0xd807aa98, 0x12835b01, 0x243185be, 0x550c7dc3, 0x72be5d74, 0x80deb1fe, 0x9bdc06a7, 0xc19bf174,
    0xe49b69c1, 0xefbe4786, 0x0fc19dc6, 0x240ca1cc, 0x2de92c6f, 0x4a7484aa, 0x5cb0a9dc, 0x76f988da,
    0x983e5152, 0xa831c66d, 0xb00327c8, 0xbf597fc7, 0xc6e00bf3, 0xd5a79147, 0x06ca6351, 0x14292967,
    0x27b70a85, 0x2e1b2138, 0x4d2c6dfc, 0x53380d13, 0x650a7354, 0x766a0abb, 0x81c2c92e, 0x92722c85,
    0xa2bfe8a1, 0xa81a664b, 0xc24b8b70, 0xc76c51a3, 0xd192e819, 0xd6990624, 0xf40e3585, 0x106aa070,
    0x19a4c116, 0x1e376c08, 0x2748774c, 0x34b0bcb5, 0x391c0cb3, 0x4ed8aa4a, 0x5b9cca4f, 0x682e6ff3,
    0x748f82ee, 0x78a5636f, 0x84c87814, 0x8cc70208, 0x90befffa, 0xa4506ceb, 0xbef9a3f7, 0xc67178f2,
};

TARGET static inline __m128i _load(const void *bytes)
{
    return _mm_loadu_si128(bytes);
}

/* Between big-endian bytes and four words */
TARGET static inline __m128i _swap(__m128i words)
{
    return _mm_shuffle_epi8(words, _mm_set_epi64x(0x0c0d0e0f08090a0b, 0x0405060700010203));
}

/* `words` holds the latest sixteen of the schedule. Each pass makes four rounds. */
TARGET static void _compress(state_t *state, const uint8_t block[BLOCK_SIZE])
{
    __m128i abef = state->abef;
    __m128i cdgh = state->cdgh;
    __m128i words[4];

#  pragma GCC unroll 16
    for (unsigned i = 0; i < 16; i++) {
        if (i < 4) {
            words[i] = _swap(_load(block + 16 * i));
        }
        else {
            const __m128i last = words[(i + 3) % 4];
            __m128i sum = _mm_sha256msg1_epu32(words[i % 4], words[(i + 1) % 4]);

            sum = _mm_add_epi32(sum, _mm_alignr_epi8(last, words[(i + 2) % 4], 4));
            words[i % 4] = _mm_sha256msg2_epu32(sum, last);
        }
        const __m128i keyed = _mm_add_epi32(words[i % 4], _load(_constants + 4 * i));
        cdgh = _mm_sha256rnds2_epu32(cdgh, abef, keyed);
        abef = _mm_sha256rnds2_epu32(abef, cdgh, _mm_srli_si128(keyed, 8));
    }
    state->abef = _mm_add_epi32(state->abef, abef);
    state->cdgh = _mm_add_epi32(state->cdgh, cdgh);
}

/* SHA-256 of the padded key, each byte XOR `pad`, and then the input */
TARGET static void _hash(const uint8_t *key, size_t key_length, uint8_t pad, const uint8_t *input,
                         size_t length, uint8_t digest[PSA_SODIUM_MAC_SIZE])
{
    const uint64_t bits = __builtin_bswap64(8 * (BLOCK_SIZE + (uint64_t)length));
    struct {
        state_t state;
        uint8_t blocks[2 * BLOCK_SIZE];
    } work = {
        .state.abef = _mm_set_epi32(0x6a09e667, (int)0xbb67ae85, 0x510e527f, (int)0x9b05688c),
        .state.cdgh = _mm_set_epi32(0x3c6ef372, (int)0xa54ff53a, 0x1f83d9ab, 0x5be0cd19),
    };

    memcpy(work.blocks, key, key_length);
    for (size_t i = 0; i < BLOCK_SIZE; i++) {
        work.blocks[i] ^= pad;
    }
    _compress(&work.state, work.blocks);
    for (; length >= BLOCK_SIZE; input += BLOCK_SIZE, length -= BLOCK_SIZE) {
        _compress(&work.state, input);
    }
    const size_t end = length + 1 + sizeof(bits) > BLOCK_SIZE ? 2 * BLOCK_SIZE : BLOCK_SIZE;
    memset(work.blocks, 0, BLOCK_SIZE);
    if (length > 0) {
        memcpy(work.blocks, input, length);
    }
    work.blocks[length] = 0x80;
    memcpy(work.blocks + end - sizeof(bits), &bits, sizeof(bits));
    for (size_t at = 0; at < end; at += BLOCK_SIZE) {
        _compress(&work.state, work.blocks + at);
    }
    /* Reversing all bytes of "d c b a" gives a b c d, big-endian. */
    const __m128i reverse = _mm_set_epi64x(0x0001020304050607, 0x08090a0b0c0d0e0f);
    const __m128i halves[2] = {
        _mm_shuffle_epi8(_mm_unpackhi_epi64(work.state.cdgh, work.state.abef), reverse),
        _mm_shuffle_epi8(_mm_unpacklo_epi64(work.state.cdgh, work.state.abef), reverse),
    };
    _mm_storeu_si128((void *)digest, halves[0]);
    _mm_storeu_si128((void *)(digest + 16), halves[1]);
    sodium_memzero(&work, sizeof(work));
}
#endif

void psa_sodium_hmac_init(void)
{
#ifdef __x86_64__
    unsigned a, b, c, d;

    _has_instructions = __get_cpuid_count(7, 0, &a, &b, &c, &d) && (b & bit_SHA);
#endif
}

void psa_sodium_hmac(const uint8_t *key, size_t key_length, const uint8_t *input, size_t length,
                     uint8_t mac[PSA_SODIUM_MAC_SIZE])
{
#ifdef __x86_64__
    if (_has_instructions) {
        uint8_t inner[PSA_SODIUM_MAC_SIZE];

        _hash(key, key_length, 0x36, input, length, inner);
        _hash(key, key_length, 0x5c, inner, sizeof(inner), mac);
        sodium_memzero(inner, sizeof(inner));
        return;
    }
#endif
    crypto_auth_hmacsha256_state state; /* its last step wipes it */

    crypto_auth_hmacsha256_init(&state, key, key_length);
    crypto_auth_hmacsha256_update(&state, input, length);
    crypto_auth_hmacsha256_final(&state, mac);
}
