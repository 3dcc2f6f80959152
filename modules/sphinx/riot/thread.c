/* SPDX-License-Identifier: LGPL-2.1-only */

/* The Sphinx thread. It owns the node, and makes every PSA call. */

#include "thread.h"
#include "auto_init_utils.h"
#include "container.h"
#include "internal.h"
#include "log.h"
#include "modules.h"
#include "mutex.h"
#include "psa_ecdh.h"
#include "psa_rng.h"
#include "sphinx.h"
#include "thread_flags.h"
#include "ztimer.h"
#include "ztimer64.h"

#ifndef SPHINX_STACKSIZE
#  if IS_USED(MODULE_PSA_ECDH_X25519_BACKEND_TWEETNACL)
#    define SPHINX_STACKSIZE (THREAD_STACKSIZE_DEFAULT + 2304)
#  else
#    define SPHINX_STACKSIZE (THREAD_STACKSIZE_DEFAULT + 1280)
#  endif
#endif

/* below main and GNRC, as a step can take a fifth of a second */
#ifndef SPHINX_PRIORITY
#  define SPHINX_PRIORITY (THREAD_PRIORITY_MAIN + 1)
#endif

#define FLAG_WAKE    0x1
#define SLEEP_MAX_MS 3600000U /* well within a 32-bit timer */

/* the same with or without an element, so that a new image finds the key */
#define STORED_KEY PSA_ECDH_SE_KEY_ID

_Static_assert(CONFIG_PSA_ASYMMETRIC_KEYPAIR_COUNT >= 2 && CONFIG_PSA_SINGLE_KEY_COUNT >= 1,
               "Sphinx needs two PSA slots for key pairs and one for a single key");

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

void sphinx_riot_wake(void)
{
    thread_flags_set(_thread, FLAG_WAKE);
}

size_t sphinx_riot_stack_peak(void)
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
    sphinx_riot_wake();
    mutex_lock(&call.done);
    mutex_unlock(&_caller);
    return call.result;
}

static uint64_t _now(void *arg)
{
    (void)arg;
    return ztimer64_now(ZTIMER64_MSEC);
}

static bool _erase(void *arg)
{
    (void)arg;
    return sphinx_storage_erase(STORED_KEY);
}

static void _init_node(void)
{
    static const sphinx_host_t host = {
        .now = _now,
        .allocate = sphinx_fixed_allocate,
        .release = sphinx_fixed_release,
        .open = sphinx_udp_open,
        .close = sphinx_udp_close,
        .transmit = sphinx_udp_transmit,
        .observe = IS_USED(MODULE_SPHINX_SHELL) ? sphinx_riot_shell_event : NULL,
        .read_directory = IS_USED(MODULE_PKI_CBOR) ? sphinx_riot_read_directory : NULL,
        .keep_directory = IS_USED(MODULE_PKI_CBOR) ? sphinx_riot_keep_directory : NULL,
        .save_directory = IS_USED(MODULE_SPHINX_STORAGE) ? sphinx_riot_save_directory : NULL,
        .erase = IS_USED(MODULE_SPHINX_STORAGE) ? _erase : NULL,
        .built_in = IS_USED(MODULE_PKI_STATIC) ? &pki_static_directory : NULL,
        .place.id = IS_USED(MODULE_SPHINX_STORAGE) ? STORED_KEY : 0,
        .place.location = IS_USED(MODULE_PSA_ECDH_SE) ? PSA_ECDH_SE_LOCATION : 0,
    };
    sphinx_node_t *node = &sphinx_riot_node;

    sphinx_node_init(node, &sphinx_fixed_options, &host, NULL);
    if (IS_USED(MODULE_SPHINX_STORAGE)) {
        sphinx_riot_restore(node);
    }
    if (IS_USED(MODULE_SPHINX_STATIC_KEY)) {
        /* whoever guesses the hardware's noise then still needs the key */
        psa_rng_add_entropy(sphinx_static_key, PKI_KEY_SIZE, 0);
        int res = sphinx_node_set_key(node, sphinx_static_key, false, false);
        if (res) {
            LOG_ERROR("sphinx: error: %s\n", sphinx_strerror(res));
        }
    }
}

static void _sleep_until(uint64_t due)
{
    uint64_t now = _now(NULL);
    ztimer_t timer = { 0 };

    if (due > now) {
        ztimer_set_timeout_flag(ZTIMER_MSEC, &timer,
                                due - now < SLEEP_MAX_MS ? (uint32_t)(due - now) : SLEEP_MAX_MS);
        thread_flags_wait_any(FLAG_WAKE | THREAD_FLAG_TIMEOUT);
        ztimer_remove(ZTIMER_MSEC, &timer);
    }
}

static void *_loop(void *arg)
{
    (void)arg;
    _init_node();
    if (IS_USED(MODULE_SPHINX_SHELL)) {
        sphinx_riot_shell_boot();
    }
    /* each turn serves all three, so that none can starve the others */
    for (;;) {
        call_t *call = _call;
        if (call) {
            _call = NULL;
            call->result = call->function(call->arg);
            mutex_unlock(&call->done);
        }
        bool more = sphinx_udp_drain();
        uint64_t due = sphinx_node_step(&sphinx_riot_node);
        if (!more) {
            _sleep_until(due);
        }
    }
    return NULL;
}

static void _create(void)
{
    _thread = thread_get(thread_create(_stack, sizeof(_stack), SPHINX_PRIORITY,
                                       THREAD_CREATE_WOUT_YIELD, _loop, NULL, "sphinx"));
}

/* after psa_rng */
AUTO_INIT(_create, 1610);
