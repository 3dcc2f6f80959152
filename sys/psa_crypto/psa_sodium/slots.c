/* SPDX-License-Identifier: LGPL-2.1-only */

#include <sodium.h>

#include "slots.h"

#define FIRST_ID 0x80000000U /* above every id that Mbed TLS gives */

static psa_sodium_slot_t _slots[PSA_SODIUM_SLOTS];

/* Most keys live for one operation. A thread that starts its search at the slot that it had last
 * finds that one free, and in its own cache. */
static _Thread_local uint32_t _latest;

psa_sodium_slot_t *psa_sodium_slot_take(psa_key_id_t *key)
{
    for (uint32_t i = 0; i < PSA_SODIUM_SLOTS; i++) {
        uint32_t index = (_latest + i) % PSA_SODIUM_SLOTS;
        if (!atomic_exchange_explicit(&_slots[index].taken, true, memory_order_acquire)) {
            _latest = index;
            *key = FIRST_ID + index;
            return &_slots[index];
        }
    }
    return NULL;
}

psa_sodium_slot_t *psa_sodium_slot_find(psa_key_id_t key)
{
    uint32_t index = key - FIRST_ID;

    if (index >= PSA_SODIUM_SLOTS ||
        !atomic_load_explicit(&_slots[index].taken, memory_order_relaxed)) {
        return NULL;
    }
    return &_slots[index];
}

void psa_sodium_slot_release(psa_sodium_slot_t *slot)
{
    sodium_memzero(slot->bytes, sizeof(slot->bytes));
    _latest = (uint32_t)(slot - _slots);
    atomic_store_explicit(&slot->taken, false, memory_order_release);
}
