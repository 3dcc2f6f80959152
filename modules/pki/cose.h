/* SPDX-License-Identifier: LGPL-2.1-only */

#pragma once

/* Sets of authorities, and their signatures. Each check returns NULL, or what is wrong. */

#include "reader.h"

typedef struct {
    uint8_t threshold; /* 0 stands for nobody */
    pki_bytes_t keys;
} pki_authorities_t;

void pki_read_authorities(pki_reader_t *reader, pki_authorities_t *set);

bool pki_digest(const pki_authorities_t *set, uint8_t digest[PKI_HASH_SIZE]);

bool pki_verify(const uint8_t authority[PKI_AUTHORITY_SIZE], const uint8_t hash[PKI_HASH_SIZE],
                const uint8_t signature[PKI_SIGNATURE_SIZE]);

const char *pki_check_sign(const pki_signed_t *part, const pki_authorities_t *set);
