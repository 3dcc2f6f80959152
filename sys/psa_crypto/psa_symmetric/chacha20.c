/* SPDX-License-Identifier: LGPL-2.1-only */

#include "symmetric.h"

#define WORDS   16
#define COUNTER 12

#define ROTATE(x, n) ((x) << (n) | (x) >> (32 - (n)))

/* Compilers make one access of these where the core allows an unaligned one. */
#define LOAD(p) ((p)[0] | (uint32_t)(p)[1] << 8 | (uint32_t)(p)[2] << 16 | (uint32_t)(p)[3] << 24)

#define QUARTER_ROUND(a, b, c, d)       \
    do {                                \
        x[a] += x[b];                   \
        x[d] = ROTATE(x[d] ^ x[a], 16); \
        x[c] += x[d];                   \
        x[b] = ROTATE(x[b] ^ x[c], 12); \
        x[a] += x[b];                   \
        x[d] = ROTATE(x[d] ^ x[a], 8);  \
        x[c] += x[d];                   \
        x[b] = ROTATE(x[b] ^ x[c], 7);  \
    } while (0)

/* Not inlined, so that the rounds have all the registers. */
__attribute__((noinline)) static void _permute(uint32_t x[WORDS])
{
    for (unsigned i = 0; i < 10; i++) {
        QUARTER_ROUND(0, 4, 8, 12);
        QUARTER_ROUND(1, 5, 9, 13);
        QUARTER_ROUND(2, 6, 10, 14);
        QUARTER_ROUND(3, 7, 11, 15);
        QUARTER_ROUND(0, 5, 10, 15);
        QUARTER_ROUND(1, 6, 11, 12);
        QUARTER_ROUND(2, 7, 8, 13);
        QUARTER_ROUND(3, 4, 9, 14);
    }
}

void symmetric_chacha20(uint8_t *out, const uint8_t key[SYMMETRIC_KEY_SIZE],
                        const uint8_t nonce[SYMMETRIC_NONCE_SIZE], const uint8_t *in, size_t length)
{
    uint32_t state[WORDS];
    uint32_t x[WORDS];

    state[0] = 0x61707865; /* "expand 32-byte k" */
    state[1] = 0x3320646e;
    state[2] = 0x79622d32;
    state[3] = 0x6b206574;
    for (unsigned i = 4; i < COUNTER; i++, key += 4) {
        state[i] = LOAD(key);
    }
    for (unsigned i = COUNTER + 1; i < WORDS; i++, nonce += 4) {
        state[i] = LOAD(nonce);
    }

    for (state[COUNTER] = 0; length > 0; state[COUNTER]++) {
        for (unsigned i = 0; i < WORDS; i++) {
            x[i] = state[i];
        }
        _permute(x);
        for (unsigned i = 0; i < WORDS && length > 0; i++) {
            uint32_t word = x[i] + state[i];
            if (length < 4) {
                for (; length > 0; length--, word >>= 8) {
                    *out++ = *in++ ^ (uint8_t)word;
                }
                break;
            }
            word ^= LOAD(in);
            out[0] = (uint8_t)word;
            out[1] = (uint8_t)(word >> 8);
            out[2] = (uint8_t)(word >> 16);
            out[3] = (uint8_t)(word >> 24);
            in += 4;
            out += 4;
            length -= 4;
        }
    }
    SYMMETRIC_WIPE(state);
    SYMMETRIC_WIPE(x);
}
