/* SPDX-License-Identifier: LGPL-2.1-only */

/* The LPS331AP and the LPS25HB count 480ths of a degree from 42.5 degrees. The driver divides that
 * count by an unsigned number, so every temperature below 42.5 comes out wrong. */

#include "lpsxxx.h"
#include "lpsxxx_internal.h"
#include "wrap.h"

#define BASE_CENTIDEGREES 4250
#define COUNTS_A_DEGREE   480

WRAP(lpsxxx_read_temp);

int __wrap_lpsxxx_read_temp(const lpsxxx_t *dev, int16_t *temp)
{
    const lpsxxx_params_t *chip = &dev->params;
    uint8_t low;
    uint8_t high;

    i2c_acquire(chip->i2c);
    bool failed = i2c_read_reg(chip->i2c, chip->addr, LPSXXX_REG_TEMP_OUT_L, &low, 0) < 0 ||
                  i2c_read_reg(chip->i2c, chip->addr, LPSXXX_REG_TEMP_OUT_H, &high, 0) < 0;
    i2c_release(chip->i2c);
    if (failed) {
        return -LPSXXX_ERR_I2C;
    }
    int32_t count = (int16_t)(high << 8 | low);
    *temp = (int16_t)(BASE_CENTIDEGREES + count * 100 / COUNTS_A_DEGREE);
    return LPSXXX_OK;
}
