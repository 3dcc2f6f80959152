/* SPDX-License-Identifier: LGPL-2.1-only */

/* A sensor that boots from a flash, as the RIOT port does, and says what it has found there.
 *
 * Standard input has the flash, and then the private key, whose stored form is RIOT's. */

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "board/board.h"
#include "board/layout.h"

const size_t sphinx_flash_page_size = SPHINX_FLASH_UNIT;

static _Alignas(max_align_t) uint8_t _chip[SPHINX_FLASH_SIZE];
static sphinx_node_t _node;

__typeof__(sphinx_node_import_history) __real_sphinx_node_import_history;

const uint8_t *sphinx_flash_start(void)
{
    return _chip;
}

/* version 0.2 has none, and only a reset or a boot's count would look for it */
sphinx_area_t sphinx_flash_journal(void)
{
    return (sphinx_area_t){ NULL, 0 };
}

void sphinx_flash_erase(const uint8_t *page)
{
    memset(_chip + (page - _chip), 0xff, sphinx_flash_page_size);
}

void sphinx_flash_program(const uint8_t *at, const uint32_t block[SPHINX_FLASH_BLOCK / 4])
{
    memcpy(_chip + (at - _chip), block, SPHINX_FLASH_BLOCK);
}

static void _show(const char *name, const void *bytes, size_t length)
{
    printf("%s ", name);
    for (size_t i = 0; i < length; i++) {
        printf("%02x", ((const uint8_t *)bytes)[i]);
    }
    printf("\n");
}

void __wrap_sphinx_node_import_history(sphinx_node_t *node, const sphinx_fact_t *facts,
                                       size_t count, bool complete)
{
    _show("history", facts, count * sizeof(*facts));
    __real_sphinx_node_import_history(node, facts, count, complete);
}

static uint64_t _now(void *arg)
{
    return 1;
}

static void *_allocate(void *arg, size_t size)
{
    static _Alignas(max_align_t) uint8_t memory[1 << 16];
    static size_t used;
    void *block = memory + used;

    used += (size + 15) / 16 * 16;
    assert(used <= sizeof(memory));
    return block;
}

static int _open(void *arg, const pki_node_t *self)
{
    printf("name %s\n", self->name);
    sphinx_board_restore_history(&_node);
    return 0;
}

static void _nothing(void *arg)
{
}

int main(void)
{
    static const sphinx_host_t host = {
        .now = _now,
        .allocate = _allocate,
        .release = _nothing,
        .open = _open,
        .close = _nothing,
        .remember = sphinx_board_remember,
        .read_directory = sphinx_board_read_directory,
        .keep_directory = sphinx_board_keep_directory,
    };
    uint8_t key[PKI_KEY_SIZE];

    assert(fread(_chip, sizeof(_chip), 1, stdin) == 1 && fread(key, sizeof(key), 1, stdin) == 1);
    const pki_bytes_t stored_key = sphinx_area_load(SPHINX_AREA_KEY);
    _show("key", stored_key.data, stored_key.length);

    assert(psa_crypto_init() == PSA_SUCCESS);
    sphinx_node_init(&_node, &sphinx_fixed_options, &host, NULL);
    const char *fault = sphinx_board_restore_directory(&_node);
    if (fault) {
        fputs(fault, stderr);
        return 1;
    }
    printf("serial %u\n", (unsigned)sphinx_node_directory(&_node)->routes.serial);
    assert(sphinx_node_set_key(&_node, key, false, false) == 0 && sphinx_node_start(&_node) == 0);
    sphinx_node_deinit(&_node);
    return 0;
}
