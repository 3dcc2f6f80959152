/* SPDX-License-Identifier: LGPL-2.1-only */

/* PSA's persistent storage in the chip's own flash, with room for the node's key alone. It holds
 * what RIOT would put into a file. */

#include <string.h>

#include "board/layout.h"
#include "internal.h"
#include "psa_crypto_persistent_storage.h"

psa_status_t psa_write_encoded_key_slot_to_file(psa_key_id_t id, uint8_t *input, size_t input_len)
{
    psa_status_t status = id != SPHINX_STORED_KEY                  ? PSA_ERROR_INSUFFICIENT_STORAGE
                          : sphinx_area_load(SPHINX_AREA_KEY).data ? PSA_ERROR_ALREADY_EXISTS
                                                                   : PSA_SUCCESS;

    if (status == PSA_SUCCESS &&
        !sphinx_area_save(SPHINX_AREA_KEY, &(pki_bytes_t){ input, input_len }, 1)) {
        sphinx_area_erase(SPHINX_AREA_KEY);
        status = PSA_ERROR_STORAGE_FAILURE;
    }
    sphinx_wipe(input, input_len); /* RIOT would leave it on the stack */
    return status;
}

psa_status_t psa_read_encoded_key_slot_from_file(psa_key_id_t id, uint8_t *output,
                                                 size_t output_size, size_t *output_data_len)
{
    pki_bytes_t stored = sphinx_area_load(SPHINX_AREA_KEY);

    if (id != SPHINX_STORED_KEY || !stored.data) {
        return PSA_ERROR_DOES_NOT_EXIST;
    }
    if (stored.length > output_size) {
        return PSA_ERROR_STORAGE_FAILURE;
    }
    memcpy(output, stored.data, stored.length);
    *output_data_len = stored.length;
    return PSA_SUCCESS;
}

psa_status_t psa_destroy_persistent_key(psa_key_id_t id)
{
    return id == SPHINX_STORED_KEY && sphinx_area_erase(SPHINX_AREA_KEY)
               ? PSA_SUCCESS
               : PSA_ERROR_STORAGE_FAILURE;
}

bool sphinx_flash_tidy_key(void)
{
    bool damaged = sphinx_area_is_damaged(SPHINX_AREA_KEY);

    sphinx_area_tidy(SPHINX_AREA_KEY);
    return !damaged;
}
