/* SPDX-License-Identifier: LGPL-2.1-only */

/* The engines of this build. The linker leaves out those that are not named here. */

#include "internal.h"
#include "rounds/wired.h"

static const sphinx_engine_t *const _engines[] = {
#ifdef MODULE_SPHINX_SENSOR
    &sphinx_sensor_engine,
#endif
#ifdef MODULE_SPHINX_GATEWAY
    &sphinx_gateway_engine,
#endif
#ifdef MODULE_SPHINX_CASCADE
    &sphinx_hop_engine,
#endif
#if SPHINX_HAS_CONTINUOUS
    &sphinx_lockstep_engine, &sphinx_free_routes_engine,
#endif
};

const sphinx_engine_t *sphinx_engine_for(const pki_directory_t *dir, const pki_node_t *self)
{
    for (unsigned i = 0; i < sizeof(_engines) / sizeof(_engines[0]); i++) {
        if (_engines[i]->serves(dir, self)) {
            return _engines[i];
        }
    }
    return NULL;
}
