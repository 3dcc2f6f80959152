/* SPDX-License-Identifier: LGPL-2.1-only */

/* Faults in the netdev of the SubMAC, which native and the nRF52 use. */

#include <errno.h>

#include "container.h"
#include "modules.h"
#include "net/netdev/ieee802154_submac.h"
#include "riot_fixes.h"
#include "wrap.h"

WRAP(netdev_ieee802154_submac_init);

static const netdev_driver_t *_riot;
static netdev_driver_t _mended;
static const netdev_t *_powered_off;

static ieee802154_submac_t *_submac(netdev_t *netdev)
{
    return &container_of(netdev, netdev_ieee802154_submac_t, dev.netdev)->submac;
}

/* When the packet buffer is full, GNRC drops a frame by reading it into NULL, and the software ACK
 * looks at the frame's header all the same. This gives such a read a buffer. */
static int _recv(netdev_t *netdev, void *buf, size_t len, void *info)
{
    if (buf || len == 0) {
        return _riot->recv(netdev, buf, len, info);
    }
    /* A read of no bytes releases the frame. The header that the SubMAC sees stays zero, so the
     * frame gets no ACK and its sender tries again. */
    uint8_t header[IEEE802154_MIN_FRAME_LEN] = { 0 };
    _riot->recv(netdev, header, 0, NULL);
    return (int)len;
}

/* The radio has lost its registers, and the SubMAC still knows what they were. */
static void _power_on(netdev_t *netdev)
{
    ieee802154_submac_t *submac = _submac(netdev);
    const ieee802154_phy_conf_t phy = {
        .phy_mode = submac->phy_mode,
        .channel = submac->channel_num,
        .page = submac->channel_page,
        .pow = submac->tx_pow,
    };

    if (_powered_off != netdev) {
        return;
    }
    _powered_off = NULL;
    ieee802154_radio_request_on(&submac->dev);
    while (ieee802154_radio_confirm_on(&submac->dev) == -EAGAIN) {
    }
    ieee802154_radio_config_phy(&submac->dev, &phy);
    ieee802154_radio_set_cca_threshold(&submac->dev, CONFIG_IEEE802154_CCA_THRESH_DEFAULT);
}

/* NETOPT_STATE_SLEEP only stops the nRF52's receiver, and leaves its crystal running. */
static int _set(netdev_t *netdev, netopt_t opt, const void *value, size_t length)
{
    bool sleep = opt == NETOPT_STATE && *(const netopt_state_t *)value == NETOPT_STATE_SLEEP;

    if (opt == NETOPT_STATE && !sleep) {
        _power_on(netdev);
    }
    int res = _riot->set(netdev, opt, value, length);
    if (sleep && netdev->type == NETDEV_NRF802154 && (res == 0 || res == -EALREADY)) {
        ieee802154_radio_off(&_submac(netdev)->dev);
        _powered_off = netdev;
    }
    return res;
}

static int _send(netdev_t *netdev, const iolist_t *frame)
{
    _power_on(netdev);
    _submac(netdev)->be.min = riot_fixes_min_backoff();
    return _riot->send(netdev, frame);
}

int __wrap_netdev_ieee802154_submac_init(netdev_ieee802154_submac_t *submac)
{
    int res = __real_netdev_ieee802154_submac_init(submac);

    _riot = submac->dev.netdev.driver;
    _mended = *_riot;
    _mended.recv = _recv;
    if (IS_USED(MODULE_NRF802154)) {
        _mended.set = _set;
        _mended.send = _send;
    }
    submac->dev.netdev.driver = &_mended;
    return res;
}

#if IS_USED(MODULE_SOCKET_ZEP)
WRAP(ieee802154_send);

/* socket_zep goes on receiving while it sends an ACK, and the radio thread dies on an assertion if
 * a frame comes just then. So it sends none, whoever asks. */
int __wrap_ieee802154_send(ieee802154_submac_t *submac, const iolist_t *frame)
{
    const uint8_t *header = frame->iol_base;

    return (header[0] & IEEE802154_FCF_TYPE_MASK) == IEEE802154_FCF_TYPE_ACK
               ? -ENOTSUP
               : __real_ieee802154_send(submac, frame);
}
#endif
