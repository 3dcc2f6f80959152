/* SPDX-License-Identifier: LGPL-2.1-only */

/* ChaCha20 as RIOT's PSA layer calls it. A ciphertext starts with its nonce. */

#include <string.h>

#include "psa_ciphers.h"
#include "symmetric.h"

psa_status_t psa_cipher_chacha20_encrypt(uint8_t *key, size_t key_size, const uint8_t *input,
                                         size_t input_length, uint8_t *output, size_t output_size,
                                         size_t *output_length)
{
    if (key_size != SYMMETRIC_KEY_SIZE) {
        return PSA_ERROR_INVALID_ARGUMENT;
    }
    if (output_size < SYMMETRIC_NONCE_SIZE || output_size - SYMMETRIC_NONCE_SIZE < input_length) {
        return PSA_ERROR_BUFFER_TOO_SMALL;
    }
    uint8_t *text = output + SYMMETRIC_NONCE_SIZE;

    /* PSA lets the buffers overlap */
    memmove(text, input, input_length);
    psa_status_t status = psa_generate_random(output, SYMMETRIC_NONCE_SIZE);
    if (status != PSA_SUCCESS) {
        memset(text, 0, input_length);
        return status;
    }
    symmetric_chacha20(text, key, output, text, input_length);
    *output_length = SYMMETRIC_NONCE_SIZE + input_length;
    return PSA_SUCCESS;
}

psa_status_t psa_cipher_chacha20_decrypt(uint8_t *key, size_t key_size, const uint8_t *input,
                                         size_t input_length, uint8_t *output, size_t output_size,
                                         size_t *output_length)
{
    if (key_size != SYMMETRIC_KEY_SIZE || input_length < SYMMETRIC_NONCE_SIZE) {
        return PSA_ERROR_INVALID_ARGUMENT;
    }
    const uint8_t *text = input + SYMMETRIC_NONCE_SIZE;
    size_t length = input_length - SYMMETRIC_NONCE_SIZE;

    if (output_size < length) {
        return PSA_ERROR_BUFFER_TOO_SMALL;
    }
    /* An output that starts within the text would overwrite it. The nonce lies before both. */
    if ((uintptr_t)output - (uintptr_t)text < length) {
        text = memmove(output, text, length);
    }
    symmetric_chacha20(output, key, input, text, length);
    *output_length = length;
    return PSA_SUCCESS;
}
