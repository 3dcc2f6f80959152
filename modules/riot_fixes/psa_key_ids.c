/* SPDX-License-Identifier: LGPL-2.1-only */

/* RIOT gives each volatile key the next id, and refuses all keys once it has given 2^30. A mix gets
 * there after 90 million packets. Here the ids go round. */

#include "psa_crypto_slot_management.h"
#include "wrap.h"

#define IDS 65536 /* few enough for a test to go round */

WRAP(psa_allocate_empty_key_slot);

static psa_key_id_t _free_id(void)
{
    static unsigned count;
    psa_key_slot_t *holder;

    for (;;) {
        psa_key_id_t id = PSA_KEY_ID_VOLATILE_MIN + count++ % IDS;

        if (psa_get_and_lock_key_slot(id, &holder) != PSA_SUCCESS) {
            return id;
        }
        psa_unlock_key_slot(holder);
    }
}

/* RIOT has no call that takes a slot and no id. But when asked for a persistent key with a volatile
 * id, it takes and locks a slot before it refuses. That slot is then the only one without an id. */
psa_status_t __wrap_psa_allocate_empty_key_slot(psa_key_id_t *id, const psa_key_attributes_t *attr,
                                                psa_key_slot_t **slot)
{
    if (!PSA_KEY_LIFETIME_IS_VOLATILE(attr->lifetime)) {
        return __real_psa_allocate_empty_key_slot(id, attr, slot);
    }
    psa_key_attributes_t refused = *attr;

    refused.lifetime |= PSA_KEY_PERSISTENCE_DEFAULT;
    refused.id = PSA_KEY_ID_VOLATILE_MIN;
    psa_status_t status = __real_psa_allocate_empty_key_slot(id, &refused, slot);
    if (status != PSA_ERROR_INVALID_ARGUMENT) {
        return status; /* there is no slot */
    }
    status = psa_get_and_lock_key_slot(PSA_KEY_ID_NULL, slot);
    if (status != PSA_SUCCESS) {
        return status;
    }
    *id = _free_id();
    return psa_unlock_key_slot(*slot); /* the first lock stays, for the caller */
}
