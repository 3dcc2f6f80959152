/* SPDX-License-Identifier: LGPL-2.1-only */

#define _POSIX_C_SOURCE 200809L

#include <time.h>

#include "internal.h"

const sphinx_bench_info_t sphinx_bench_info = {
    .version = SPHINX_BENCH_VERSION,
    .size = sizeof(sphinx_bench_t),
    .board = "linux",
};

uint32_t sphinx_bench_clock(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint32_t)now.tv_sec * 1000000U + (uint32_t)(now.tv_nsec / 1000);
}

int sphinx_bench_borrow(int (*use)(sphinx_bench_t *bench, void *arg), void *arg)
{
    sphinx_bench_t bench;

    return use(&bench, arg);
}
