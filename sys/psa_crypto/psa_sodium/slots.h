/* SPDX-License-Identifier: LGPL-2.1-only */

#pragma once

/* The volatile keys of a Linux process, in a table that needs no lock.
 *
 * Any thread may use any key. As everywhere in PSA, a key must not be destroyed while it is in
 * use. */

#include <stdatomic.h>
#include <stdbool.h>

#include "psa/crypto.h"

#define PSA_SODIUM_KEY_SIZE 32
#define PSA_SODIUM_SLOTS    (1U << 18) /* only those that have been used take memory */

/* A slot has a cache line to itself, so that threads do not slow each other down. */
typedef struct {
    _Alignas(64) atomic_bool taken;
    uint8_t length;
    psa_key_type_t type;
    psa_key_usage_t usage;
    psa_algorithm_t alg;
    uint8_t bytes[PSA_SODIUM_KEY_SIZE];
} psa_sodium_slot_t;

/* An empty slot and its id, or NULL if all are taken. */
psa_sodium_slot_t *psa_sodium_slot_take(psa_key_id_t *key);

/* NULL if the key is Mbed TLS's, or none. */
psa_sodium_slot_t *psa_sodium_slot_find(psa_key_id_t key);

/* Wipes the slot and frees it. */
void psa_sodium_slot_release(psa_sodium_slot_t *slot);
