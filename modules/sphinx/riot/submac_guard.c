/* SPDX-License-Identifier: LGPL-2.1-only */

/* Keeps the SubMAC's software ACK, which native and the nRF52 use, from crashing the node. */

#include <errno.h>

#include "net/netdev/ieee802154_submac.h"

static const netdev_driver_t *_original;
static netdev_driver_t _guarded;

__typeof__(netdev_ieee802154_submac_init) __real_netdev_ieee802154_submac_init,
    __wrap_netdev_ieee802154_submac_init;

/* When the packet buffer is full, GNRC drops a frame by reading it into NULL, and the software ACK
 * looks at the frame's header all the same. This gives such a read a buffer. */
static int _recv(netdev_t *netdev, void *buf, size_t len, void *info)
{
    if (buf || len == 0) {
        return _original->recv(netdev, buf, len, info);
    }
    /* A read of no bytes releases the frame. The header that the SubMAC sees stays zero, so the
     * frame gets no ACK and its sender tries again. */
    uint8_t header[IEEE802154_MIN_FRAME_LEN] = { 0 };
    _original->recv(netdev, header, 0, NULL);
    return (int)len;
}

int __wrap_netdev_ieee802154_submac_init(netdev_ieee802154_submac_t *submac)
{
    int res = __real_netdev_ieee802154_submac_init(submac);

    _original = submac->dev.netdev.driver;
    _guarded = *_original;
    _guarded.recv = _recv;
    submac->dev.netdev.driver = &_guarded;
    return res;
}

#ifdef MODULE_SOCKET_ZEP
__typeof__(ieee802154_send) __real_ieee802154_send, __wrap_ieee802154_send;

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
