/* SPDX-License-Identifier: LGPL-2.1-only */

/* The flag for a low battery, which the application and the chip's comparator can each raise. */

#include "internal.h"
#include "sphinx.h"

#define HYSTERESIS_MV 200 /* a cell recovers a little when it is warm or has rested */

static bool _told;
static bool _measured;

static int _tell(void *low)
{
    _told = *(const bool *)low;
    sphinx_node_set_battery_low(&sphinx_riot_node, _told || _measured);
    return 0;
}

void sphinx_set_battery_low(bool low)
{
    sphinx_run(_tell, &low);
}

void sphinx_battery_measure(void)
{
    if (CONFIG_SPHINX_BATTERY_LOW_MV > 0) {
        _measured =
            sphinx_supply_is_below(CONFIG_SPHINX_BATTERY_LOW_MV + (_measured ? HYSTERESIS_MV : 0));
        sphinx_node_set_battery_low(&sphinx_riot_node, _told || _measured);
    }
}
