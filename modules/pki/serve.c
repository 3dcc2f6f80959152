/* SPDX-License-Identifier: LGPL-2.1-only */

#include "serve.h"
#include "periods.h"
#include "reader.h"

pki_bytes_t pki_serve(const pki_directory_t *dir, uint32_t serial)
{
    pki_parts_t parts;

    if (!pki_read_parts(dir->file, &parts) || parts.form == PKI_FORM_EXTRACT) {
        return (pki_bytes_t){ 0 };
    }
    for (pki_reader_t chain = pki_reader(parts.chain); chain.left;) {
        pki_signed_t link;
        pki_read_sign(&chain, &link);
        pki_reader_t payload = pki_reader(link.payload);
        if (pki_read_routes_start(&payload, NULL, NULL) > serial) {
            return link.whole;
        }
    }
    return pki_is_rounds(dir) ? parts.routes.whole : parts.pair;
}

const uint8_t *pki_key_set(const pki_directory_t *dir, uint32_t period)
{
    const size_t size = PKI_KEY_SET_SIZE(dir->params.max_mixes);
    pki_parts_t parts;

    if (!pki_has_period(dir, period) || !pki_read_parts(dir->file, &parts) ||
        parts.key_sets.length != size * dir->routes.periods) {
        return NULL;
    }
    return parts.key_sets.data + size * (period - dir->routes.first_period);
}
