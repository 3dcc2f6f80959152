/* SPDX-License-Identifier: LGPL-2.1-only */

/* After a reboot, some boards have only their radio's noise for a seed, which nobody has evaluated.
 * With this in the generator too, whoever can guess that noise still needs the node's key, and no
 * two boots draw the same numbers. None of it is credited as entropy. */

#include "internal.h"
#include "psa_rng.h"

void sphinx_stir_boot(void)
{
    uint8_t secret[SPHINX_KEY_SIZE];

    if (sphinx_node_secret(&sphinx_riot_node, secret) == 0) {
        psa_rng_add_entropy(secret, sizeof(secret), 0);
    }
    sphinx_wipe(secret, sizeof(secret));

    if (IS_USED(MODULE_SPHINX_FLASH)) {
        uint32_t count = sphinx_board_count_boot();
        psa_rng_add_entropy(&count, sizeof(count), 0);
    }
}

void sphinx_stir_time(void)
{
    static bool done;
    sphinx_status_t status;

    if (done) {
        return;
    }
    sphinx_node_status(&sphinx_riot_node, &status);
    if (status.has_time) {
        psa_rng_add_entropy(&status.unix_ms, sizeof(status.unix_ms), 0);
        done = true;
    }
}
