/* SPDX-License-Identifier: LGPL-2.1-only */

/* SHA-256 (FIPS 180-4) on whole messages, which needs no context and no buffer of bytes: each block
 * is read straight into the start of the message schedule. */

#include "sha256_arch.h"
#include "symmetric.h"

#define BLOCK_SIZE  64
#define BLOCK_WORDS 16
#define STATE_WORDS 8
#define ROUNDS      64

#define INNER_PAD 0x36363636U
#define OUTER_PAD 0x5c5c5c5cU

/* the fractions of the square roots of the first 8 primes */
static const uint32_t _initial[STATE_WORDS] = {
    0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a, 0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19,
};

/* and of the cube roots of the first 64 */
static const uint32_t _constants[ROUNDS] = {
    0x428a2f98, 0x71374491, 0xb5c0fbcf, 0xe9b5dba5, 0x3956c25b, 0x59f111f1, 0x923f82a4, 0xab1c5ed5,
    0xd807aa98, 0x12835b01, 0x243185be, 0x550c7dc3, 0x72be5d74, 0x80deb1fe, 0x9bdc06a7, 0xc19bf174,
    0xe49b69c1, 0xefbe4786, 0x0fc19dc6, 0x240ca1cc, 0x2de92c6f, 0x4a7484aa, 0x5cb0a9dc, 0x76f988da,
    0x983e5152, 0xa831c66d, 0xb00327c8, 0xbf597fc7, 0xc6e00bf3, 0xd5a79147, 0x06ca6351, 0x14292967,
    0x27b70a85, 0x2e1b2138, 0x4d2c6dfc, 0x53380d13, 0x650a7354, 0x766a0abb, 0x81c2c92e, 0x92722c85,
    0xa2bfe8a1, 0xa81a664b, 0xc24b8b70, 0xc76c51a3, 0xd192e819, 0xd6990624, 0xf40e3585, 0x106aa070,
    0x19a4c116, 0x1e376c08, 0x2748774c, 0x34b0bcb5, 0x391c0cb3, 0x4ed8aa4a, 0x5b9cca4f, 0x682e6ff3,
    0x748f82ee, 0x78a5636f, 0x84c87814, 0x8cc70208, 0x90befffa, 0xa4506ceb, 0xbef9a3f7, 0xc67178f2,
};

#ifdef SHA256_ARM

void symmetric_sha256_compress(uint32_t state[STATE_WORDS], uint32_t schedule[ROUNDS],
                               const uint32_t constants[ROUNDS]);

#  define _compress(state, schedule) symmetric_sha256_compress(state, schedule, _constants)

#else

#  define ROTATE(x, n) ((x) >> (n) | (x) << (32 - (n)))

/* The rotations are nested, which needs one register less than side by side. */
#  define SUM0(x)      ROTATE((x) ^ ROTATE((x) ^ ROTATE(x, 9), 11), 2)
#  define SUM1(x)      ROTATE((x) ^ ROTATE((x) ^ ROTATE(x, 14), 5), 6)
#  define SIGMA0(x)    (ROTATE((x) ^ ROTATE(x, 11), 7) ^ (x) >> 3)
#  define SIGMA1(x)    (ROTATE((x) ^ ROTATE(x, 2), 17) ^ (x) >> 10)

/* Eight rounds in a row rename the variables in place of moving them. */
#  define ROUND(a, b, c, d, e, f, g, h)                     \
      do {                                                  \
          h += *w++ + *k++ + SUM1(e) + (g ^ (e & (f ^ g))); \
          d += h;                                           \
          h += SUM0(a) + (b ^ ((a ^ b) & (b ^ c)));         \
      } while (0)

/* The block is the first 16 words of the schedule, which stay as they are. */
static void _compress(uint32_t state[STATE_WORDS], uint32_t schedule[ROUNDS])
{
    uint32_t *next = schedule;
    do {
        next[16] = next[0] + SIGMA0(next[1]) + next[9] + SIGMA1(next[14]);
    } while (++next != schedule + ROUNDS - BLOCK_WORDS);

    const uint32_t *w = schedule;
    const uint32_t *k = _constants;
    uint32_t a = state[0], b = state[1], c = state[2], d = state[3];
    uint32_t e = state[4], f = state[5], g = state[6], h = state[7];
    do {
        ROUND(a, b, c, d, e, f, g, h);
        ROUND(h, a, b, c, d, e, f, g);
        ROUND(g, h, a, b, c, d, e, f);
        ROUND(f, g, h, a, b, c, d, e);
        ROUND(e, f, g, h, a, b, c, d);
        ROUND(d, e, f, g, h, a, b, c);
        ROUND(c, d, e, f, g, h, a, b);
        ROUND(b, c, d, e, f, g, h, a);
    } while (k != _constants + ROUNDS);

    state[0] += a;
    state[1] += b;
    state[2] += c;
    state[3] += d;
    state[4] += e;
    state[5] += f;
    state[6] += g;
    state[7] += h;
}

#endif

/* Up to 64 bytes as big-endian words, filled up with zeros. */
static void _load(uint32_t block[BLOCK_WORDS], const uint8_t *data, size_t length)
{
    uint32_t *word = block;

    for (; length >= 4; length -= 4, data += 4) {
        *word++ =
            (uint32_t)data[0] << 24 | (uint32_t)data[1] << 16 | (uint32_t)data[2] << 8 | data[3];
    }
    uint32_t last = 0;
    for (size_t i = 0; i < length; i++) {
        last |= (uint32_t)data[i] << (24 - 8 * i);
    }
    /* volatile, or the compiler calls memset(), which goes byte by byte on a board */
    for (volatile uint32_t *rest = word; rest != block + BLOCK_WORDS; rest++, last = 0) {
        *rest = last;
    }
}

/* Hashes the rest of a message, of which `before` bytes in whole blocks have been hashed. */
static void _finish(uint32_t state[STATE_WORDS], uint32_t schedule[ROUNDS], size_t before,
                    const uint8_t *data, size_t length)
{
    uint64_t bits = ((uint64_t)before + length) << 3;

    for (; length >= BLOCK_SIZE; length -= BLOCK_SIZE, data += BLOCK_SIZE) {
        _load(schedule, data, BLOCK_SIZE);
        _compress(state, schedule);
    }
    _load(schedule, data, length);
    schedule[length / 4] |= UINT32_C(0x80000000) >> 8 * (length % 4);
    if (length >= BLOCK_SIZE - 8) {
        _compress(state, schedule);
        _load(schedule, data, 0);
    }
    schedule[14] = (uint32_t)(bits >> 32);
    schedule[15] = (uint32_t)bits;
    _compress(state, schedule);
}

static void _copy(uint32_t to[STATE_WORDS], const uint32_t from[STATE_WORDS])
{
    for (unsigned i = 0; i < STATE_WORDS; i++) {
        to[i] = from[i];
    }
}

/* Starts a hash with the block that the schedule holds, after XORing `pad` into it. */
static void _start(uint32_t state[STATE_WORDS], uint32_t schedule[ROUNDS], uint32_t pad)
{
    for (unsigned i = 0; i < BLOCK_WORDS; i++) {
        schedule[i] ^= pad;
    }
    _copy(state, _initial);
    _compress(state, schedule);
}

void symmetric_hmac_sha256(uint8_t mac[SYMMETRIC_MAC_SIZE], const uint8_t *key, size_t key_length,
                           const uint8_t *data, size_t length)
{
    uint32_t inner[STATE_WORDS];
    uint32_t outer[STATE_WORDS];
    uint32_t schedule[ROUNDS];

    if (key_length > BLOCK_SIZE) {
        _copy(inner, _initial);
        _finish(inner, schedule, 0, key, key_length);
        _load(schedule, key, 0);
        _copy(schedule, inner);
    }
    else {
        _load(schedule, key, key_length);
    }
    _start(inner, schedule, INNER_PAD);
    _start(outer, schedule, INNER_PAD ^ OUTER_PAD);
    _finish(inner, schedule, BLOCK_SIZE, data, length);

    _load(schedule, key, 0);
    _copy(schedule, inner);
    schedule[STATE_WORDS] = 0x80000000;
    schedule[15] = 8 * (BLOCK_SIZE + SYMMETRIC_MAC_SIZE);
    _compress(outer, schedule);

    for (unsigned i = 0; i < STATE_WORDS; i++, mac += 4) {
        uint32_t word = outer[i];
        mac[0] = (uint8_t)(word >> 24);
        mac[1] = (uint8_t)(word >> 16);
        mac[2] = (uint8_t)(word >> 8);
        mac[3] = (uint8_t)word;
    }
    SYMMETRIC_WIPE(inner);
    SYMMETRIC_WIPE(outer);
    SYMMETRIC_WIPE(schedule);
}
