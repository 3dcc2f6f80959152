/* SPDX-License-Identifier: LGPL-2.1-only */

/* Which directory may follow which */

#include <string.h>

#include "pki.h"

static const char _older[] = "its serial is older";

/* all but the members' serial, which routes that come alone do not have */
static const char *_check_routes(const pki_directory_t *current, const pki_directory_t *next)
{
    if (memcmp(current->network_id, next->network_id, PKI_NETWORK_ID_SIZE) != 0) {
        return "it is for another network";
    }
    if (next->routes.serial < current->routes.serial) {
        return _older;
    }
    if (next->params.suite != current->params.suite ||
        pki_is_rounds(next) != pki_is_rounds(current)) {
        return "its suite or kind of network differs";
    }
    if (next->routes.serial != 0 && next->routes.serial == current->routes.serial &&
        memcmp(next->routes.hash, current->routes.hash, PKI_HASH_SIZE) != 0) {
        return "other routes have its serial";
    }
    return NULL;
}

const char *pki_check_successor(const pki_directory_t *current, const pki_directory_t *next)
{
    const char *fault = _check_routes(current, next);

    return !fault && next->serial < current->serial ? _older : fault;
}

pki_verdict_t pki_judge(pki_trust_t *trust, const pki_directory_t *current,
                        const pki_directory_t *next, unsigned form, uint64_t now,
                        const char **fault)
{
    const bool whole = form & (PKI_FORM_FILE | PKI_FORM_PAIR);
    const bool usable = form != PKI_FORM_ROUTES || pki_is_rounds(next);

    *fault = pki_check_header(next);
    if (!*fault && current) {
        *fault = whole ? pki_check_successor(current, next) : _check_routes(current, next);
    }
    if (!*fault && next->routes.serial < trust->serial) {
        *fault = _older;
    }
    /* Without routes, it names no authorities. */
    if (*fault || next->routes.serial == 0) {
        return *fault ? PKI_REFUSED : PKI_ACCEPTED;
    }

    /* A link is let through for its authorities, however old it is. */
    bool is_link = next->routes.serial > trust->serial && next->routes.is_link;
    bool expired = pki_is_expired(next, now);
    if ((expired || !usable) && !(is_link && form == PKI_FORM_ROUTES)) {
        *fault = expired ? "it has expired" : "it has no members";
        return PKI_REFUSED;
    }
    memcpy(trust->anchor, next->routes.authorities, PKI_HASH_SIZE);
    trust->length = PKI_HASH_SIZE;
    trust->serial = next->routes.serial;
    return expired || !usable ? PKI_LINK : PKI_ACCEPTED;
}
