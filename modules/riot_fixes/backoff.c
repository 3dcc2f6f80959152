/* SPDX-License-Identifier: LGPL-2.1-only */

/* Neither radio's driver can change its back-off while it runs. submac.c and at86rf2xx.c look here
 * before each frame. */

#include "net/ieee802154.h"
#include "riot_fixes.h"

static unsigned _exponent;

void riot_fixes_set_min_backoff(unsigned exponent)
{
    _exponent = exponent;
}

unsigned riot_fixes_min_backoff(void)
{
    return _exponent ? _exponent : CONFIG_IEEE802154_DEFAULT_CSMA_CA_MIN_BE;
}
