/* SPDX-License-Identifier: LGPL-2.1-only */

#include <string.h>

#include "layers.h"

int sphinx_short_mac(const uint8_t key[SPHINX_KEY_SIZE], const uint8_t *data, size_t length,
                     uint8_t *mac, size_t size)
{
    uint8_t whole[SPHINX_KEY_SIZE];
    int res = sphinx_hmac(key, SPHINX_KEY_SIZE, data, length, whole);

    if (res == 0) {
        memcpy(mac, whole, size);
    }
    sphinx_wipe(whole, sizeof(whole));
    return res;
}

int sphinx_layer_mac(const uint8_t key[SPHINX_KEY_SIZE], uint8_t label, const uint8_t *data,
                     size_t length, uint8_t *mac, size_t size)
{
    uint8_t mac_key[SPHINX_KEY_SIZE];
    int res = sphinx_stream(key, label, mac_key, sizeof(mac_key));

    if (res == 0) {
        res = sphinx_short_mac(mac_key, data, length, mac, size);
    }
    sphinx_wipe(mac_key, sizeof(mac_key));
    return res;
}

int sphinx_layer_masks(const uint8_t key[SPHINX_KEY_SIZE], uint64_t masks[SPHINX_SUMS_MAX])
{
    uint8_t bytes[SPHINX_SUMS_MAX * SPHINX_SUM_SIZE];
    int res = sphinx_stream(key, LABEL_MASKS, bytes, sizeof(bytes));

    for (unsigned i = 0; res == 0 && i < SPHINX_SUMS_MAX; i++) {
        masks[i] = sphinx_get(bytes + i * SPHINX_SUM_SIZE, SPHINX_SUM_SIZE);
    }
    sphinx_wipe(bytes, sizeof(bytes));
    return res;
}
