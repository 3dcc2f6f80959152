/* SPDX-License-Identifier: LGPL-2.1-only */

/* Answers the requests on standard input: the operation, an offset, then the key and the data, each
 * after its length. Every buffer ends where its contents do, so that the sanitizer sees an overrun.
 */

#include <stdio.h>
#include <stdlib.h>

#include "symmetric.h"

static size_t _number(void)
{
    uint16_t number;

    return fread(&number, sizeof(number), 1, stdin) == 1 ? number : SIZE_MAX;
}

static uint8_t *_allocate(size_t offset, size_t length)
{
    uint8_t *block = malloc(offset + length);

    if (!block) {
        abort();
    }
    return block + offset;
}

static uint8_t *_bytes(size_t offset, size_t *length)
{
    uint8_t *bytes = _allocate(offset, *length = _number());

    if (fread(bytes, 1, *length, stdin) != *length) {
        abort();
    }
    return bytes;
}

int main(void)
{
    for (size_t is_hmac; (is_hmac = _number()) != SIZE_MAX;) {
        size_t offset = _number();
        size_t key_length, length;
        uint8_t *key = _bytes(offset, &key_length);
        uint8_t *data = _bytes(offset, &length);
        size_t out_length = is_hmac ? SYMMETRIC_MAC_SIZE : length;
        uint8_t *out = _allocate(offset, out_length);

        if (is_hmac) {
            symmetric_hmac_sha256(out, key, key_length, data, length);
        }
        else {
            symmetric_chacha20(out, key, key + SYMMETRIC_KEY_SIZE, data, length);
        }
        fwrite(out, 1, out_length, stdout);
        free(key - offset);
        free(data - offset);
        free(out - offset);
    }
    return 0;
}
