/* SPDX-License-Identifier: LGPL-2.1-only */

/* ethos reads one frame for each interrupt event, and GNRC merges the events that come while its
 * thread is busy. After a burst, every frame then waits in the ring until the next one comes. */

#include "ethos.h"
#include "irq.h"
#include "wrap.h"

WRAP(ethos_setup);

static const netdev_driver_t *_riot;
static netdev_driver_t _mended;

/* The ring has no opening delimiters, so any delimiter in it ends a frame. */
static unsigned _frames_waiting(const tsrb_t *ring)
{
    unsigned state = irq_disable();
    const tsrb_t now = *ring;
    unsigned count = 0;

    irq_restore(state);
    for (unsigned at = now.reads; at != now.writes; at++) {
        count += now.buf[at & (now.size - 1)] == ETHOS_FRAME_DELIMITER;
    }
    return count;
}

/* A frame that ends meanwhile brings a new event. */
static void _isr(netdev_t *netdev)
{
    const ethos_t *ethos = (const ethos_t *)netdev;

    for (unsigned left = _frames_waiting(&ethos->inbuf); left > 0; left--) {
        _riot->isr(netdev);
    }
}

void __wrap_ethos_setup(ethos_t *dev, const ethos_params_t *params, uint8_t index, void *inbuf,
                        size_t inbuf_size)
{
    __real_ethos_setup(dev, params, index, inbuf, inbuf_size);
    _riot = dev->netdev.driver;
    _mended = *_riot;
    _mended.isr = _isr;
    dev->netdev.driver = &_mended;
}
