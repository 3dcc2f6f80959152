/* SPDX-License-Identifier: LGPL-2.1-only */

/* Runs its arguments on one generator: `add HEX BITS`, `read LENGTH` or `check HEX`. */

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "generator.h"

#define DATA_MAX 256

static size_t _from_hex(const char *text, uint8_t data[DATA_MAX])
{
    size_t length = 0;

    while (length < DATA_MAX && sscanf(text + 2 * length, "%2hhx", &data[length]) == 1) {
        length++;
    }
    return length;
}

static void _read(psa_rng_t *rng, size_t length)
{
    uint8_t *out = malloc(length);

    if (psa_rng_read(rng, out, length) == PSA_ERROR_INSUFFICIENT_ENTROPY) {
        printf("unseeded");
        length = 0;
    }
    for (size_t i = 0; i < length; i++) {
        printf("%02x", out[i]);
    }
    printf("\n");
    free(out);
}

int main(int argc, char **argv)
{
    psa_rng_t rng = { 0 };
    uint8_t data[DATA_MAX] = { 0 };

    if (psa_crypto_init()) {
        return 1;
    }
    for (int i = 1; i + 1 < argc; i += 2) {
        if (strcmp(argv[i], "read") == 0) {
            _read(&rng, strtoul(argv[i + 1], NULL, 10));
            continue;
        }
        size_t length = _from_hex(argv[i + 1], data);
        if (strcmp(argv[i], "check") == 0) {
            puts(psa_rng_sample_is_healthy(data) ? "healthy" : "broken");
        }
        else if (psa_rng_add(&rng, data, length, (unsigned)atoi(argv[++i + 1]))) {
            return 1;
        }
    }
    return 0;
}
