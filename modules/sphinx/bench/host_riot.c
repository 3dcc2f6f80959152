/* SPDX-License-Identifier: LGPL-2.1-only */

#include "internal.h"
#include "net/gnrc/pktbuf.h"
#include "periph_conf.h"
#include "ztimer.h"

const sphinx_bench_info_t sphinx_bench_info = {
    .version = SPHINX_BENCH_VERSION,
    .size = sizeof(sphinx_bench_t),
#if defined(CLOCK_CORECLOCK) && !defined(CPU_NATIVE)
    .hz = CLOCK_CORECLOCK,
#endif
    .board = RIOT_BOARD,
#ifdef VDD
    .supply_mv = VDD,
#endif
};

uint32_t sphinx_bench_clock(void)
{
    return ztimer_now(ZTIMER_USEC);
}

/* The node sends nothing meanwhile, so the packet buffer has room, and the bench costs no RAM. */
int sphinx_bench_borrow(int (*use)(sphinx_bench_t *bench, void *arg), void *arg)
{
    gnrc_pktsnip_t *room = gnrc_pktbuf_add(NULL, NULL, sizeof(sphinx_bench_t), GNRC_NETTYPE_UNDEF);

    if (!room) {
        return -ENOMEM;
    }
    ztimer_acquire(ZTIMER_USEC);
    int res = use(room->data, arg);
    ztimer_release(ZTIMER_USEC);
    gnrc_pktbuf_release(room);
    return res;
}
