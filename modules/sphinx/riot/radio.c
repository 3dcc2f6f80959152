/* SPDX-License-Identifier: LGPL-2.1-only */

/* RIOT's driver for the AT86RF2xx ignores the back-off options of defaults.mk, so they are applied
 * here. This has been compiled, but has not run on hardware. */

#include "at86rf2xx.h"
#include "auto_init_utils.h"
#include "container.h"
#include "net/gnrc/netif.h"

static void _set_back_off(void)
{
    for (gnrc_netif_t *netif = NULL; (netif = gnrc_netif_iter(netif));) {
        if (netif->dev->type == NETDEV_AT86RF2XX) {
            const at86rf2xx_t *radio = container_of(netif->dev, at86rf2xx_t, netdev.netdev);

            at86rf2xx_set_csma_backoff_exp(radio, CONFIG_IEEE802154_DEFAULT_CSMA_CA_MIN_BE,
                                           CONFIG_IEEE802154_DEFAULT_CSMA_CA_MAX_BE);
            at86rf2xx_set_csma_max_retries(radio, CONFIG_IEEE802154_DEFAULT_CSMA_CA_RETRIES);
        }
    }
}

/* after the network interfaces */
AUTO_INIT(_set_back_off, 1609);
