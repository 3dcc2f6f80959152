/* SPDX-License-Identifier: LGPL-2.1-only */

/* Three faults in the driver of the AT86RF2xx. This has not run on hardware. */

#include "at86rf2xx.h"
#include "at86rf2xx_internal.h"
#include "at86rf2xx_registers.h"
#include "riot_fixes.h"
#include "wrap.h"

#if AT86RF2XX_RANDOM_NUMBER_GENERATOR
WRAP(at86rf2xx_get_random);

/* It reads the noise in whichever state the radio is. The data sheet promises random bits only
 * while the receiver is on in the basic operating mode. */
void __wrap_at86rf2xx_get_random(at86rf2xx_t *dev, uint8_t *data, size_t len)
{
    uint8_t before = at86rf2xx_set_state(dev, AT86RF2XX_STATE_PLL_ON);

    at86rf2xx_set_state(dev, AT86RF2XX_STATE_RX_ON);
    __real_at86rf2xx_get_random(dev, data, len);
    at86rf2xx_set_state(dev, AT86RF2XX_STATE_PLL_ON);
    /* that mode has no address filter, so a frame that came meanwhile is forgotten */
    at86rf2xx_reg_read(dev, AT86RF2XX_REG__IRQ_STATUS);
    at86rf2xx_set_state(dev, before);
}
#endif

WRAP(at86rf2xx_set_csma_seed);

/* It seeds the back-off with the first two bytes of the EUI-64, which are the vendor's, so all
 * boards of a kind wait equally long. And it ignores the options for the back-off. The driver calls
 * this once, as the last step of its set-up. */
void __wrap_at86rf2xx_set_csma_seed(const at86rf2xx_t *dev, const uint8_t entropy[2])
{
    uint8_t seed[2] = { dev->netdev.long_addr[7], dev->netdev.long_addr[6] };

    (void)entropy;
#if AT86RF2XX_RANDOM_NUMBER_GENERATOR
    __wrap_at86rf2xx_get_random((at86rf2xx_t *)dev, seed, sizeof(seed));
#endif
    __real_at86rf2xx_set_csma_seed(dev, seed);
    at86rf2xx_set_csma_max_retries(dev, CONFIG_IEEE802154_DEFAULT_CSMA_CA_RETRIES);
}

WRAP(at86rf2xx_tx_exec);

void __wrap_at86rf2xx_tx_exec(at86rf2xx_t *dev)
{
    at86rf2xx_set_csma_backoff_exp(dev, riot_fixes_min_backoff(),
                                   CONFIG_IEEE802154_DEFAULT_CSMA_CA_MAX_BE);
    __real_at86rf2xx_tx_exec(dev);
}
