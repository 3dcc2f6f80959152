/* SPDX-License-Identifier: LGPL-2.1-only */

#pragma once

/* RIOT's own driver for the chip is always built, and has no defaults. These are used unless the
 * application has its own file: one chip, of which that driver gets no slot. */

#include "psa/key/lifetime.h"

#define ATCA_PARAMS \
    {                                                    \
        .atca_loc = PSA_KEY_LOCATION_PRIMARY_SECURE_ELEMENT, \
        .cfg = {                                         \
            .iface_type = ATCA_I2C_IFACE,                \
            .devtype = ATCA_DEVTYPE,                     \
            .atcai2c.address = ATCA_PARAM_ADDR,          \
            .atcai2c.bus = ATCA_PARAM_I2C,               \
            .wake_delay = 1500,                          \
            .rx_retries = ATCA_RX_RETRIES,               \
        },                                               \
    }

#define ATCA_CONFIG_LIST   \
    {                      \
        .slots = { { 0 } } \
    }
