/* SPDX-License-Identifier: LGPL-2.1-only */

#pragma once

/* Where a board keeps its directory and its history. Nothing here needs RIOT, and the functions
 * with an `arg` are those of a sphinx_host_t. */

#include "node/node.h"
#include "pki/cbor.h"

#define SPHINX_BOARD_HEAD_MAX (6 + PKI_AUTHORITY_SIZE) /* stored before a directory */

/* stage_ram.c or stage_flash.c: bytes on their way in, from the shell or from the air */

bool sphinx_board_stage(void *arg, size_t offset, const uint8_t *data, size_t length);
const uint8_t *sphinx_board_staged(void *arg);

/* directory.c, or directory_flash.c for a sensor */

const char *sphinx_board_read_directory(void *arg, const pki_trust_t *trust, unsigned forms,
                                        const uint8_t *data, size_t length, pki_directory_t *header,
                                        unsigned *form);
const pki_directory_t *sphinx_board_keep_directory(void *arg);
/* only in directory.c, as no routes wait in a sensor */
const pki_directory_t *sphinx_board_keep_waiting(void *arg, const pki_directory_t **in_use);
const pki_directory_t *sphinx_board_end_waiting(void *arg);

/* storage_flash.c, or riot/files.c */

typedef enum {
    SPHINX_STORED_DIRECTORY,
    SPHINX_STORED_HISTORY,
} sphinx_stored_t;

/* replaces the bytes in one step; false if the old ones stay */
bool sphinx_storage_save(sphinx_stored_t what, const pki_bytes_t *parts, size_t count);
/* 0, -ENOENT or another negative errno. It may put the bytes in the place of the staged ones. */
int sphinx_storage_load(sphinx_stored_t what, pki_bytes_t *bytes);
/* erases all that is stored but the key; false if something may be left */
bool sphinx_storage_erase(void);

/* facts_flash.c: the journal */

/* Once, before the others. Returns a number that no earlier boot has had, unless the flash fails.
 */
uint32_t sphinx_board_count_boot(void);
/* stores a continuous node's fact if it is of a kind that is kept; false if that fails */
bool sphinx_board_keep_fact(const sphinx_fact_t *fact);
/* inside the host's `open` */
void sphinx_board_restore_facts(sphinx_node_t *node);
bool sphinx_board_erase_facts(void);

/* stored.c: what goes into the storage, and comes back at a boot */

/* Without `data`, the stored bytes stay. False if the old ones do. */
bool sphinx_board_save_directory(const pki_trust_t *trust, const uint8_t *data, size_t length);
/* the host's `stored_directory`, for flash alone: a file would be read into the staging area */
const uint8_t *sphinx_board_stored_directory(void *arg, size_t *length);
/* NULL if the node has taken it or there is none, else what is wrong */
const char *sphinx_board_restore_directory(sphinx_node_t *node);
void sphinx_board_remember(void *arg, const sphinx_fact_t *fact);
/* stores a sensor's history if it has changed; false if that fails */
bool sphinx_board_save_history(const sphinx_node_t *node);
/* inside the host's `open` */
void sphinx_board_restore_history(sphinx_node_t *node);
