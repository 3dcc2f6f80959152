/* SPDX-License-Identifier: LGPL-2.1-only */

#pragma once

/* The port to RIOT. A file calls only those that are above it here. host.c, which runs the node,
 * is below them all. */

#include "board/board.h"
#include "modules.h"
#include "net/gnrc/netif.h"
#include "psa_ecdh.h"
#include "shell/shell.h"

/* the same with or without an element, so that a new image finds the key */
#define SPHINX_STORED_KEY PSA_ECDH_SE_KEY_ID

/* of sensors, and of the border routers on their radio */
#define SPHINX_RADIO_PORT 61621

#define SPHINX_STORES (IS_USED(MODULE_SPHINX_STORAGE) || IS_USED(MODULE_SPHINX_FLASH))

/* thread.c; only the Sphinx thread touches the node */

extern sphinx_node_t sphinx_riot_node;
void sphinx_thread_create(void *(*loop)(void *arg));
uint64_t sphinx_thread_now(void *arg);
/* on the thread: runs the function that waits in sphinx_run(), if there is one */
void sphinx_thread_serve(void);
/* on the thread: sleeps until then, a call or sphinx_thread_wake() */
void sphinx_thread_sleep_until(uint64_t due);
void sphinx_thread_wake(void);
/* bytes of its stack that have been used; 0 if the build cannot tell */
size_t sphinx_thread_stack_peak(void);

/* supply.c; false on a chip whose comparator is not known here */

bool sphinx_supply_is_below(unsigned mv);

/* battery.c; best called just after the radio has drawn its current */

void sphinx_battery_measure(void);

/* stir.c */

/* once the node has its stored or compiled-in key */
void sphinx_stir_boot(void);
/* does its work at the first call at which the node has the time */
void sphinx_stir_time(void);

/* flash_key.c */

/* Erases what a power cut has left of a key, and a damaged one. False in the second case. */
bool sphinx_flash_tidy_key(void);

/* scrub.c; with sphinx_storage, once the key's file is deleted. False if a copy may be left. */

bool sphinx_scrub_key(void);

/* netif.c */

/* the 802.15.4 interface, or NULL */
gnrc_netif_t *sphinx_netif_radio(void);
/* Gives an interface the node's address if need be. Returns the interface's id, or 0 for any.
 * A sensor's radio becomes a leaf, which sends nothing unasked. */
int sphinx_netif_adopt(const pki_endpoint_t *own, bool sensor);

/* radio.c */

/* the radio is off from now on, but for the exchanges */
void sphinx_radio_doze(void);
void sphinx_radio_exchange(bool begins);
/* ends the dozing, in an image that can do more than be a sensor */
void sphinx_radio_release(void);
void sphinx_radio_report(void (*report)(const char *name, unsigned count));

/* udp.c */

int sphinx_udp_open(const pki_node_t *self, bool sensor);
void sphinx_udp_close(void);
bool sphinx_udp_transmit(void *arg, const pki_endpoint_t *to, const uint8_t *data, size_t length);
/* moves waiting datagrams from GNRC's buffer into the node; true if more may wait */
bool sphinx_udp_drain(void);

/* shell.c */

extern sphinx_shell_t sphinx_riot_shell;
void sphinx_riot_shell_boot(void);
void sphinx_riot_shell_event(void *arg, const sphinx_event_t *event);
/* from now on, a message that goes well gets no line */
void sphinx_riot_shell_be_terse(void);
