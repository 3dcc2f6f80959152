/* SPDX-License-Identifier: LGPL-2.1-only */

/* Erratum 13140: before revision D, a SAM D21 or R21 may not wake up if its flash sleeps with it.
 * RIOT keeps the flash awake only on the SAM D20. This has not run on hardware. */

#include "auto_init_utils.h"
#include "cpu.h"

#define REVISION_D 3

static void _keep_flash_awake(void)
{
    if ((DSU->DID.reg & DSU_DID_REVISION_Msk) >> DSU_DID_REVISION_Pos < REVISION_D) {
        uint32_t clocks = PM->APBBMASK.reg;

        PM->APBBMASK.reg = clocks | PM_APBBMASK_NVMCTRL;
        NVMCTRL->CTRLB.reg |= NVMCTRL_CTRLB_SLEEPPRM_DISABLED;
        PM->APBBMASK.reg = clocks;
    }
}

/* before anything can sleep */
AUTO_INIT(_keep_flash_awake, 1000);
