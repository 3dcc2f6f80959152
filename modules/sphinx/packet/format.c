/* SPDX-License-Identifier: LGPL-2.1-only */

#include <string.h>

#include "packet/packet.h"

/* context  | "sphinx" | version | purpose | suite | max_mixes | data_size | epoch_s | network id |
 * offset   0          6         7         8       9           10          11        15 */
#define PURPOSE 7

_Static_assert(CONFIG_SPHINX_MIXES_MAX >= PKI_MIXES_MIN && CONFIG_SPHINX_MIXES_MAX <= PKI_MIXES_MAX,
               "CONFIG_SPHINX_MIXES_MAX is 2 to 4");
_Static_assert(CONFIG_SPHINX_DATA_MAX >= 39 && CONFIG_SPHINX_DATA_MAX <= 255,
               "CONFIG_SPHINX_DATA_MAX is 39 to 255");

void sphinx_format_init(sphinx_format_t *format, const pki_directory_t *dir)
{
    const pki_params_t *params = &dir->params;

    format->beta_size = (uint16_t)((2 * params->max_mixes + 1) * SPHINX_ROUTING_SIZE);
    format->payload_size = (uint16_t)(SPHINX_PAYLOAD_EXTRA + params->data_size);
    format->size = (uint16_t)(SPHINX_BETA + format->beta_size + format->payload_size);
    format->suite = (uint8_t)params->suite;

    memcpy(format->context, "sphinx", 6);
    format->context[6] = SPHINX_VERSION;
    format->context[8] = (uint8_t)params->suite;
    format->context[9] = (uint8_t)params->max_mixes;
    format->context[10] = (uint8_t)params->data_size;
    sphinx_put(&format->context[11], params->epoch_s, 4);
    memcpy(&format->context[15], dir->network_id, PKI_NETWORK_ID_SIZE);
}

int sphinx_derive(const sphinx_format_t *format, sphinx_purpose_t purpose,
                  uint8_t secret[SPHINX_KEY_SIZE])
{
    uint8_t context[SPHINX_CONTEXT_SIZE];
    uint8_t input[SPHINX_KEY_SIZE];

    memcpy(context, format->context, sizeof(context));
    context[PURPOSE] = (uint8_t)purpose;
    memcpy(input, secret, sizeof(input));
    int res = sphinx_hmac(context, sizeof(context), input, sizeof(input), secret);
    sphinx_wipe(input, sizeof(input));
    return res;
}
