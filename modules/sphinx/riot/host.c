/* SPDX-License-Identifier: LGPL-2.1-only */

/* Runs the node on RIOT. */

#include <stdio.h>
#include <string.h>

#include "auto_init_utils.h"
#include "internal.h"
#include "log.h"
#include "sphinx.h"

#if IS_USED(MODULE_PSA_PERSISTENT_STORAGE)
#  include "psa_crypto_persistent_storage.h"
#  include "psa_crypto_slot_management.h"
#endif

_Static_assert(CONFIG_PSA_ASYMMETRIC_KEYPAIR_COUNT >= 2 && CONFIG_PSA_SINGLE_KEY_COUNT >= 1,
               "Sphinx needs two PSA slots for key pairs and one for a single key");

static sphinx_node_t *const _node = &sphinx_riot_node;

/* Macros, so that a build without optimisation also drops the calls of what it lacks */
#define IS_SENSOR   (IS_USED(MODULE_SPHINX_SENSOR) && pki_is_rounds(sphinx_node_directory(_node)))
#define KEEPS_FACTS (IS_USED(MODULE_SPHINX_FLASH) && SPHINX_HAS_CONTINUOUS && !IS_SENSOR)

static int _open(void *arg, const pki_node_t *self)
{
    (void)arg;
    int res = sphinx_udp_open(self, IS_SENSOR);

    if (res == 0 && IS_SENSOR) {
        sphinx_radio_doze();
    }
    if (res == 0 && SPHINX_STORES) {
        sphinx_board_restore_history(_node);
    }
    if (res == 0 && KEEPS_FACTS) {
        sphinx_board_restore_facts(_node);
    }
    return res;
}

static void _close(void *arg)
{
    (void)arg;
    sphinx_udp_close();
    if (IS_USED(MODULE_SPHINX_SENSOR)) {
        sphinx_radio_release();
    }
}

static void _radio(void *arg, bool on)
{
    (void)arg;
    sphinx_radio_exchange(on);
    if (!on) {
        sphinx_battery_measure();
    }
}

static void _remember(void *arg, const sphinx_fact_t *fact)
{
    if (!KEEPS_FACTS) {
        sphinx_board_remember(arg, fact);
    }
    else if (!sphinx_board_keep_fact(fact)) {
        puts("sphinx: error: the history could not be stored");
    }
}

static void _save_directory(void *arg, const pki_trust_t *trust, const uint8_t *data, size_t length)
{
    (void)arg;
    if (!sphinx_board_save_directory(trust, data, length)) {
        puts("sphinx: error: the directory is in use, but could not be stored");
    }
}

/* also a key that the node could not take up, and one that PSA cannot even read */
static bool _erase_key(void)
{
#if IS_USED(MODULE_PSA_PERSISTENT_STORAGE)
    psa_key_slot_t *slot;
    unsigned suite;
    psa_key_location_t location;

    sphinx_key_destroy(SPHINX_STORED_KEY);
    bool erased = psa_destroy_persistent_key(SPHINX_STORED_KEY) == PSA_SUCCESS ||
                  !IS_USED(MODULE_SPHINX_FLASH); /* a file that is gone cannot be removed */
    if (psa_get_and_lock_key_slot(SPHINX_STORED_KEY, &slot) == PSA_SUCCESS) {
        psa_wipe_key_slot(slot);
    }
    return erased && sphinx_key_find(SPHINX_STORED_KEY, &suite, &location) == SPHINX_ERR_NO_KEY;
#else
    return true;
#endif
}

static bool _erase(void *arg)
{
    (void)arg;
    bool erased = _erase_key();

    erased &= sphinx_storage_erase();
    return (!IS_USED(MODULE_SPHINX_STORAGE) || sphinx_scrub_key()) && erased;
}

#define ROUTES_WAIT (IS_USED(MODULE_PKI_CBOR) && SPHINX_HAS_CONTINUOUS)

static const sphinx_host_t _host = {
    .now = sphinx_thread_now,
    .allocate = sphinx_fixed_allocate,
    .release = sphinx_fixed_release,
    .open = _open,
    .close = _close,
    .transmit = sphinx_udp_transmit,
    .radio = IS_USED(MODULE_SPHINX_SENSOR) ? _radio : NULL,
    .observe = IS_USED(MODULE_SPHINX_SHELL) ? sphinx_riot_shell_event : NULL,
    .remember = SPHINX_STORES ? _remember : NULL,
    .stage = sphinx_board_stage,
    .staged = sphinx_board_staged,
    .read_directory = IS_USED(MODULE_PKI_CBOR) ? sphinx_board_read_directory : NULL,
    .keep_directory = IS_USED(MODULE_PKI_CBOR) ? sphinx_board_keep_directory : NULL,
    .keep_waiting = ROUTES_WAIT ? sphinx_board_keep_waiting : NULL,
    .end_waiting = ROUTES_WAIT ? sphinx_board_end_waiting : NULL,
    .save_directory = SPHINX_STORES ? _save_directory : NULL,
    .stored_directory = IS_USED(MODULE_SPHINX_FLASH) && IS_USED(MODULE_SPHINX_CLOCK)
                            ? sphinx_board_stored_directory
                            : NULL,
    .erase = SPHINX_STORES ? _erase : NULL,
    .built_in = IS_USED(MODULE_PKI_STATIC) ? &pki_static_directory : NULL,
    .place.id = SPHINX_STORES && !IS_USED(MODULE_SPHINX_STATIC_KEY) ? SPHINX_STORED_KEY : 0,
    .place.location = IS_USED(MODULE_PSA_ECDH_SE) ? PSA_ECDH_SE_LOCATION : 0,
};

static void _restore(void)
{
    if (IS_USED(MODULE_SPHINX_FLASH) && !sphinx_flash_tidy_key()) {
        puts("sphinx: error: stored key refused: it is damaged, and has been erased");
    }
    int res = _host.place.id ? sphinx_node_restore_key(_node) : 0;
    const char *fault = IS_USED(MODULE_PKI_CBOR) ? sphinx_board_restore_directory(_node) : NULL;

    if (res && res != SPHINX_ERR_NO_KEY) {
        printf("sphinx: error: stored key refused: %s\n", sphinx_strerror(res));
    }
    if (fault) {
        printf("sphinx: error: stored directory refused: %s\n", fault);
    }
}

/* On a radio, a sensor asks all routers in range for a gateway. */
__attribute__((noinline)) static void _init_node(void)
{
    sphinx_options_t options = sphinx_fixed_options;

    if (IS_USED(MODULE_SPHINX_SENSOR) && sphinx_netif_radio()) {
        memcpy(options.seek.address, &ipv6_addr_all_routers_link_local, sizeof(ipv6_addr_t));
        options.seek.port = SPHINX_RADIO_PORT;
    }
    sphinx_node_init(_node, &options, &_host, NULL);
}

static void _boot(void)
{
    if (SPHINX_SENSOR_ALONE) {
        sphinx_radio_doze();
    }
    _init_node();
    if (SPHINX_STORES) {
        _restore();
    }
    if (IS_USED(MODULE_SPHINX_STATIC_KEY)) {
        int res = sphinx_node_set_key(_node, sphinx_static_key, false, false);
        if (res) {
            LOG_ERROR("sphinx: error: %s\n", sphinx_strerror(res));
        }
    }
    sphinx_stir_boot();
    if (IS_USED(MODULE_SPHINX_SHELL)) {
        sphinx_riot_shell_boot();
    }
}

static void *_loop(void *arg)
{
    (void)arg;
    _boot();
    /* each turn serves all three, so that none can starve the others */
    for (;;) {
        sphinx_thread_serve();
        bool more = sphinx_udp_drain();
        sphinx_stir_time();
        uint64_t due = sphinx_node_step(_node);
        if (SPHINX_STORES && !sphinx_board_save_history(_node)) {
            puts("sphinx: error: the history could not be stored");
        }
        if (!more) {
            sphinx_thread_sleep_until(due);
        }
    }
    return NULL;
}

static void _create(void)
{
    sphinx_thread_create(_loop);
}

/* after psa_rng */
AUTO_INIT(_create, 1610);
