/* SPDX-License-Identifier: LGPL-2.1-only */

/* The command `testbed`, for `sphinxnet run --on iotlab`. It says what the image is built for and
 * sets the radio's channel. RIOT's `ifconfig` can do that too, with far more ROM and stack. */

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "macros/xtstr.h"
#include "modules.h"
#include "net/gnrc/netif.h"
#include "net/ieee802154.h"
#include "shell.h"

#if IS_USED(MODULE_PKI_CBOR)
#  include "pki/cbor.h"
#  define NODES_MAX XTSTR(CONFIG_PKI_NODES_MAX)
#else
#  define NODES_MAX "0"
#endif

#if IS_USED(MODULE_SPHINX_P256)
#  define WITH_P256 " +sphinx_p256"
#else
#  define WITH_P256 ""
#endif

#if IS_USED(MODULE_PLAIN_UDP)
#  define WITH_PLAIN " +plain_udp"
#else
#  define WITH_PLAIN ""
#endif

/* One constant, so that the runner can find it in the file before it books any node. */
static const char _description[] =
    "testbed: version=1 board=" RIOT_BOARD " nodes_max=" NODES_MAX WITH_P256 WITH_PLAIN;

static int _fail(const char *cause)
{
    printf("testbed: error: %s\n", cause);
    return 1;
}

static int _set_channel(const char *text)
{
    char *end;
    unsigned long number = strtoul(text, &end, 10);
    uint16_t channel = (uint16_t)number;
    gnrc_netif_t *netif = NULL;

    if (*end || number < IEEE802154_CHANNEL_MIN || number > IEEE802154_CHANNEL_MAX) {
        return _fail("a channel is a number from 11 to 26");
    }
    while ((netif = gnrc_netif_iter(netif))) {
        if (netif->device_type != NETDEV_TYPE_IEEE802154) {
            continue;
        }
        if (gnrc_netapi_set(netif->pid, NETOPT_CHANNEL, 0, &channel, sizeof(channel)) < 0 ||
            gnrc_netapi_get(netif->pid, NETOPT_CHANNEL, 0, &channel, sizeof(channel)) < 0) {
            return _fail("the radio refuses the channel");
        }
        printf("testbed: channel %u\n", channel);
        return 0;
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
