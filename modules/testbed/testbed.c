/* SPDX-License-Identifier: LGPL-2.1-only */

/* The command `testbed`, for `sphinxnet run --on iotlab`. It says what the image is built for and
 * sets the radio's channel. RIOT's `ifconfig` can do that too, with far more ROM and stack. */

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "container.h"
#include "macros/xtstr.h"
#include "modules.h"
#include "net/gnrc/netif.h"
#include "net/ieee802154.h"
#include "shell.h"
#include "ztimer.h"

#if IS_USED(MODULE_NETDEV_IEEE802154_SUBMAC)
#  include "net/netdev/ieee802154_submac.h"
#endif

#if IS_USED(MODULE_PKI_CBOR)
#  include "pki.h"
#  define NODES_MAX XTSTR(CONFIG_PKI_NODES_MAX)
#else
#  define NODES_MAX "0"
#endif

#if IS_USED(MODULE_SPHINX_P256)
#  define WITH_P256 " +sphinx_p256"
#else
#  define WITH_P256 ""
#endif

#if IS_USED(MODULE_SPHINX_SENSOR)
#  define WITH_SENSOR " +sphinx_sensor"
#else
#  define WITH_SENSOR ""
#endif

#if IS_USED(MODULE_PLAIN_UDP)
#  define WITH_PLAIN " +plain_udp"
#else
#  define WITH_PLAIN ""
#endif

#define TUNE_TRIES  100
#define TUNE_GAP_MS 10

/* One constant, so that the runner can find it in the file before it books any node. */
static const char _description[] =
    "testbed: version=1 board=" RIOT_BOARD " nodes_max=" NODES_MAX WITH_P256 WITH_PLAIN WITH_SENSOR;

static int _fail(const char *cause)
{
    printf("testbed: error: %s\n", cause);
    return 1;
}

/* A SubMAC that is busy with a frame keeps its channel, yet its netdev reports the new one. */
static bool _tune(gnrc_netif_t *netif, uint16_t channel)
{
    if (gnrc_netapi_set(netif->pid, NETOPT_CHANNEL, 0, &channel, sizeof(channel)) < 0) {
        return false;
    }
#if IS_USED(MODULE_NETDEV_IEEE802154_SUBMAC)
    if (netif->dev->type == NETDEV_NRF802154 || netif->dev->type == NETDEV_SOCKET_ZEP) {
        const netdev_ieee802154_submac_t *radio =
            container_of(netif->dev, netdev_ieee802154_submac_t, dev.netdev);

        return radio->submac.channel_num == channel;
    }
#endif
    return true;
}

static int _set_channel(const char *text)
{
    char *end;
    unsigned long number = strtoul(text, &end, 10);
    gnrc_netif_t *netif = NULL;

    if (*end || number < IEEE802154_CHANNEL_MIN || number > IEEE802154_CHANNEL_MAX) {
        return _fail("a channel is a number from 11 to 26");
    }
    while ((netif = gnrc_netif_iter(netif))) {
        if (netif->device_type != NETDEV_TYPE_IEEE802154) {
            continue;
        }
        for (unsigned i = 0; i < TUNE_TRIES; i++) {
            if (_tune(netif, (uint16_t)number)) {
                printf("testbed: channel %lu\n", number);
                return 0;
            }
            ztimer_sleep(ZTIMER_MSEC, TUNE_GAP_MS);
        }
        return _fail("the radio refuses the channel");
    }
    return _fail("there is no 802.15.4 radio");
}

static int _command(int argc, char **argv)
{
    if (argc == 1) {
        puts(_description);
        return 0;
    }
    if (argc == 3 && strcmp(argv[1], "channel") == 0) {
        return _set_channel(argv[2]);
    }
    return _fail("usage: testbed [channel <11 to 26>]");
}

SHELL_COMMAND(testbed, "Describe the image, or set the radio's channel", _command);
