/* SPDX-License-Identifier: LGPL-2.1-only */

/* The nRF52's driver never senses the channel: it arms the shortcuts for an assessment, which start
 * from the receiver, and then starts the transmitter. So this asks the driver for an assessment of
 * its own before each frame, and mends the threshold. This has not run on hardware. */

#include <errno.h>
#include <string.h>

#include "container.h"
#include "cpu.h"
#include "macros/utils.h"
#include "net/ieee802154/submac.h"
#include "nrf802154.h"
#include "wrap.h"

#define ENERGY_0_DBM (-92) /* an energy of 0 stands for this level, and each step for 1 dB */

WRAP(nrf802154_hal_setup);

static const ieee802154_radio_ops_t *_riot;
static ieee802154_radio_ops_t _mended;
static bool _is_ack; /* the frame that is to be sent; an ACK goes without an assessment */
static bool _was_busy;

static int _write(ieee802154_dev_t *dev, const iolist_t *frame)
{
    const uint8_t *header = frame->iol_base;

    _is_ack = (header[0] & IEEE802154_FCF_TYPE_MASK) == IEEE802154_FCF_TYPE_ACK;
    return _riot->write(dev, frame);
}

/* While the SubMAC waits for an ACK, it takes a frame that is too long to be one for read, and
 * looks for the type in a buffer that nothing has written. */
static int _read(ieee802154_dev_t *dev, void *buffer, size_t size, ieee802154_rx_info_t *info)
{
    int res = _riot->read(dev, buffer, size, info);

    if (res < 0 && size > 0) {
        *(uint8_t *)buffer = 0;
    }
    return res;
}

/* The driver takes a step for 4 dB, and so finds the channel busy at -87 dBm instead of -70. */
static int _set_cca_threshold(ieee802154_dev_t *dev, int8_t dbm)
{
    (void)dev;
    if (dbm < ENERGY_0_DBM) {
        return -EINVAL;
    }
    NRF_RADIO->CCACTRL = (NRF_RADIO->CCACTRL & ~RADIO_CCACTRL_CCAEDTHRES_Msk) |
                         (uint32_t)(dbm - ENERGY_0_DBM) << RADIO_CCACTRL_CCAEDTHRES_Pos;
    return 0;
}

static bool _channel_is_clear(ieee802154_dev_t *dev)
{
    bool clear = false;

    _riot->request_op(dev, IEEE802154_HAL_OP_CCA, NULL);
    while (_riot->confirm_op(dev, IEEE802154_HAL_OP_CCA, &clear) == -EAGAIN) {
    }
    _riot->request_op(dev, IEEE802154_HAL_OP_SET_IDLE, &(bool){ true });
    return clear;
}

static int _request(ieee802154_dev_t *dev, ieee802154_hal_op_t op, void *context)
{
    ieee802154_submac_t *submac = container_of(dev, ieee802154_submac_t, dev);

    if (op != IEEE802154_HAL_OP_TRANSMIT || _is_ack) {
        return _riot->request_op(dev, op, context);
    }
    _was_busy = !_channel_is_clear(dev);
    /* The SubMAC compares half its window with the largest exponent, so the window hardly grows. */
    unsigned exponent = submac->be.min + (_was_busy ? submac->csma_retries_nb + 1U : 0);
    submac->backoff_mask = (uint8_t)((1U << MIN(exponent, submac->be.max)) - 1);
    if (!_was_busy) {
        return _riot->request_op(dev, op, context);
    }
    /* If it gives up on a retransmission, it stays set for ACKs and acknowledges nothing more. */
    if (submac->retrans > 0) {
        _riot->set_frame_filter_mode(dev, IEEE802154_FILTER_ACCEPT);
    }
    dev->cb(dev, IEEE802154_RADIO_CONFIRM_TX_DONE);
    return 0;
}

static int _confirm(ieee802154_dev_t *dev, ieee802154_hal_op_t op, void *context)
{
    ieee802154_tx_info_t *info = context;

    if (op != IEEE802154_HAL_OP_TRANSMIT || !_was_busy) {
        return _riot->confirm_op(dev, op, context);
    }
    _was_busy = false;
    if (info) {
        info->status = TX_STATUS_MEDIUM_BUSY;
    }
    return 0;
}

void __wrap_nrf802154_hal_setup(ieee802154_dev_t *hal)
{
    __real_nrf802154_hal_setup(hal);
    _riot = hal->driver;
    memcpy(&_mended, _riot, sizeof(_mended));
    _mended.write = _write;
    _mended.read = _read;
    _mended.set_cca_threshold = _set_cca_threshold;
    _mended.request_op = _request;
    _mended.confirm_op = _confirm;
    hal->driver = &_mended;
}
