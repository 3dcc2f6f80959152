/* SPDX-License-Identifier: LGPL-2.1-only */

#pragma once

/**
 * @ingroup     sphinx
 * @{
 * @file
 * @brief       The cases that `sphinx bench` times and `sphinxnet bench` counts (internal)
 *
 * A case is prepared, run and finished, and only the run is measured. It uses none of the node's
 * keys, history or counters.
 *
 * `sphinxnet bench --firmware` finds these symbols in an image and calls them in an emulator. A
 * change to any of them needs a new SPHINX_BENCH_VERSION.
 */

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define SPHINX_BENCH_VERSION 2 /**< of this interface */

/** @brief  The memory of a case */
typedef struct sphinx_bench sphinx_bench_t;

/** @brief  What an image says about itself */
typedef struct {
    uint32_t version;   /**< SPHINX_BENCH_VERSION */
    uint32_t size;      /**< bytes in a ::sphinx_bench_t */
    uint32_t hz;        /**< the core's clock; 0 if it is not known */
    const char *board;  /**< RIOT's name for it */
    uint32_t supply_mv; /**< for which the flash's wait states are set; 0 if that is not known */
} sphinx_bench_info_t;

/** @brief  This image */
extern const sphinx_bench_info_t sphinx_bench_info;

/** @brief  The name of a case with its parameter, as in `hmac bytes=128`; NULL past the last */
const char *sphinx_bench_label(unsigned index);

/**
 * @brief   Does all that comes before the measured part of a case
 * @return  0, SPHINX_ERR_NO_ENTROPY or SPHINX_ERR_CRYPTO
 */
int sphinx_bench_prepare(sphinx_bench_t *bench, unsigned index);

/**
 * @brief   Does the measured part, once for each preparation
 * @return  0, or SPHINX_ERR_CRYPTO if it failed or came to a wrong end
 */
int sphinx_bench_run(sphinx_bench_t *bench);

/** @brief  Frees what sphinx_bench_prepare() took, even if that failed */
void sphinx_bench_finish(sphinx_bench_t *bench);

#ifdef __cplusplus
}
#endif

/** @} */
