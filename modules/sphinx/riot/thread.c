/* SPDX-License-Identifier: LGPL-2.1-only */

/* The Sphinx thread. It owns the node, and makes every PSA call. */

#include "thread.h"
#include "auto_init_utils.h"
#include "container.h"
#include "internal.h"
#include "log.h"
#include "modules.h"
#include "mutex.h"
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

#define IS_HOP (SPHINX_BUILT_MIX || SPHINX_BUILT_SERVER)

_Static_assert(CONFIG_PSA_ASYMMETRIC_KEYPAIR_COUNT >= 2 && CONFIG_PSA_SINGLE_KEY_COUNT >= 1,
               "Sphinx needs two PSA cells for key pairs and one for a single key");
_Static_assert(CONFIG_SPHINX_TICKETS_MAX >= CONFIG_SPHINX_MESSAGES_MAX,
               "each message in flight needs a ticket");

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

static void _init_node(void)
{
    static sphinx_cell_t cells[IS_HOP ? CONFIG_SPHINX_POOL_SIZE : CONFIG_SPHINX_CLIENT_POOL_SIZE];
    static uint32_t recent[CONFIG_SPHINX_RECENT_MAX];
    static uint32_t tags[2 * CONFIG_SPHINX_TAGS_MAX];
    static sphinx_id_t ids[CONFIG_SPHINX_IDS_MAX];
    static sphinx_answer_t answers[CONFIG_SPHINX_ANSWERS_MAX];
    static sphinx_message_t messages[CONFIG_SPHINX_MESSAGES_MAX];
    static sphinx_ticket_t tickets[CONFIG_SPHINX_TICKETS_MAX];
    static sphinx_builder_t builder;
    static const sphinx_host_t host = {
        .now = _now,
        .open = sphinx_udp_open,
        .close = sphinx_udp_close,
        .transmit = sphinx_udp_transmit,
        .observe = IS_USED(MODULE_SPHINX_SHELL) ? sphinx_riot_shell_event : NULL,
    };

    /* the linker drops the tables of roles that are not built */
#define TABLE(built, array) (built) ? (array) : NULL, (built) ? ARRAY_SIZE(array) : 0
    static const sphinx_memory_t memory = {
        TABLE(true, cells),
        TABLE(true, recent),
        TABLE(IS_HOP, tags),
        TABLE(SPHINX_BUILT_SERVER, ids),
        TABLE(SPHINX_BUILT_SERVER, answers),
        TABLE(SPHINX_BUILT_CLIENT, messages),
        TABLE(SPHINX_BUILT_CLIENT, tickets),
        SPHINX_BUILT_CLIENT ? &builder : NULL,
    };
    sphinx_node_t *node = &sphinx_riot_node;

    sphinx_node_init(node, &memory, &host, NULL);
    node->engine.pace_ms = CONFIG_SPHINX_PACE_MS;
    node->engine.ask_clocks = true;
    if (IS_USED(MODULE_PKI_STATIC)) {
        node->directory = &pki_static_directory;
    }
    if (IS_USED(MODULE_SPHINX_STATIC_KEY)) {
        /* whoever guesses the hardware's noise then still needs the key */
        psa_rng_add_entropy(sphinx_static_key, PKI_KEY_SIZE, 0);
        int res = sphinx_node_set_key(node, sphinx_static_key, false);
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
