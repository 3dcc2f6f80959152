/* SPDX-License-Identifier: LGPL-2.1-only */

/* The Sphinx thread. It owns the node, and makes every PSA call. */

#include "thread.h"
#include "internal.h"
#include "mutex.h"
#include "sphinx.h"
#include "thread_flags.h"
#include "ztimer.h"
#include "ztimer64.h"

/* Checking a directory's signatures goes deepest, and a sensor has its header on the stack then. */
#ifndef SPHINX_STACKSIZE
#  if IS_USED(MODULE_PSA_ECDH_X25519_BACKEND_TWEETNACL)
#    define SPHINX_STACKSIZE (THREAD_STACKSIZE_DEFAULT + 2560)
#  elif SPHINX_SENSOR_ALONE
#    define SPHINX_STACKSIZE (THREAD_STACKSIZE_DEFAULT + 2176)
#  elif IS_USED(MODULE_PKI_CBOR) || IS_USED(MODULE_PERIPH_CRYPTOCELL_310)
#    define SPHINX_STACKSIZE (THREAD_STACKSIZE_DEFAULT + 1728)
#  else
#    define SPHINX_STACKSIZE (THREAD_STACKSIZE_DEFAULT + 1280)
#  endif
#endif

/* below main and GNRC, as a step can take a fifth of a second */
#ifndef SPHINX_PRIORITY
#  define SPHINX_PRIORITY (THREAD_PRIORITY_MAIN + 1)
#endif

#if IS_USED(MODULE_WATCHDOG)
#  include "watchdog.h"
#  define SLEEP_MAX_MS WATCHDOG_FEED_MS
#else
#  define watchdog_feed() ((void)0)
#  define SLEEP_MAX_MS    3600000U /* well within a 32-bit timer */
#endif

#define FLAG_WAKE 0x1

typedef struct {
    int (*function)(void *arg);
    void *arg;
    int result;
    mutex_t done;
} call_t;

sphinx_node_t sphinx_riot_node;

static char _stack[SPHINX_STACKSIZE];
static thread_t *_thread;
static mutex_t _caller = MUTEX_INIT;
static call_t *volatile _call;

void sphinx_thread_wake(void)
{
    thread_flags_set(_thread, FLAG_WAKE);
}

size_t sphinx_thread_stack_peak(void)
{
#ifdef DEVELHELP
    return sizeof(_stack) - thread_measure_stack_free(_thread);
#else
    return 0;
#endif
}

int sphinx_run(int (*function)(void *arg), void *arg)
{
    call_t call = { .function = function, .arg = arg, .done = MUTEX_INIT_LOCKED };

    if (thread_get_active() == _thread) {
        return function(arg);
    }
    mutex_lock(&_caller);
    _call = &call;
    sphinx_thread_wake();
    mutex_lock(&call.done);
    mutex_unlock(&_caller);
    return call.result;
}

uint64_t sphinx_thread_now(void *arg)
{
    (void)arg;
    return ztimer64_now(ZTIMER64_MSEC);
}

void sphinx_thread_sleep_until(uint64_t due)
{
    uint64_t now = sphinx_thread_now(NULL);
    ztimer_t timer = { 0 };

    if (due > now) {
        ztimer_set_timeout_flag(ZTIMER_MSEC, &timer,
                                due - now < SLEEP_MAX_MS ? (uint32_t)(due - now) : SLEEP_MAX_MS);
        thread_flags_wait_any(FLAG_WAKE | THREAD_FLAG_TIMEOUT);
        ztimer_remove(ZTIMER_MSEC, &timer);
    }
}

void sphinx_thread_serve(void)
{
    call_t *call = _call;

    /* This thread waits for the radio's and GNRC's, so it stops here if one of those hangs. */
    watchdog_feed();
    if (call) {
        _call = NULL;
        call->result = call->function(call->arg);
        mutex_unlock(&call->done);
    }
}

void sphinx_thread_create(void *(*loop)(void *arg))
{
    _thread = thread_get(thread_create(_stack, sizeof(_stack), SPHINX_PRIORITY,
                                       THREAD_CREATE_WOUT_YIELD, loop, NULL, "sphinx"));
}
