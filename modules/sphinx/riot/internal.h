/* SPDX-License-Identifier: LGPL-2.1-only */

#pragma once

#include "pki/cbor.h"
#include "sphinx/node.h"

/* thread.c; only the Sphinx thread touches the node */

extern sphinx_node_t sphinx_riot_node;
/* makes the Sphinx thread look at its socket */
void sphinx_riot_wake(void);
/* bytes of the Sphinx thread's stack that have been used; 0 if the build cannot tell */
size_t sphinx_riot_stack_peak(void);

/* udp.c */

int sphinx_udp_open(void *arg, const pki_node_t *self);
void sphinx_udp_close(void *arg);
bool sphinx_udp_transmit(void *arg, const pki_endpoint_t *to, const uint8_t *data, size_t length);
/* moves waiting datagrams from GNRC's buffer into the node; true if more may wait */
bool sphinx_udp_drain(void);

/* netif.c */

/* gives an interface the node's address if need be; returns the interface's id, or 0 for any */
int sphinx_netif_adopt(const pki_endpoint_t *own);

/* shell.c */

void sphinx_riot_shell_boot(void);
void sphinx_riot_shell_event(void *arg, const sphinx_event_t *event);

/* directory.c */

#ifdef MODULE_PKI_CBOR
#  define SPHINX_RIOT_STAGED_SIZE PKI_CBOR_SIZE_MAX(CONFIG_PKI_NODES_MAX)
#else
#  define SPHINX_RIOT_STAGED_SIZE PKI_AUTHORITY_SIZE
#endif

/* a signed directory on its way in, from the shell or from storage */
extern uint8_t sphinx_riot_staged[SPHINX_RIOT_STAGED_SIZE];
const char *sphinx_riot_read_directory(void *arg, const uint8_t *authority, const uint8_t *data,
                                       size_t length, pki_directory_t *header);
const pki_directory_t *sphinx_riot_keep_directory(void *arg);
void sphinx_riot_save_directory(void *arg, const uint8_t *authority, const uint8_t *data,
                                size_t length);
/* gives the node what storage has */
void sphinx_riot_restore(sphinx_node_t *node);

/* storage.c */

/* replaces the stored directory in one step; false if the old one stays */
bool sphinx_storage_save(const uint8_t *authority, const uint8_t *data, size_t length);
/* the length of the stored directory, -ENOENT if there is none, or another negative errno */
int sphinx_storage_load(uint8_t *authority, uint8_t *data, size_t size);
/* removes the directory and this key; false if one may be left */
bool sphinx_storage_erase(psa_key_id_t key);
