/* SPDX-License-Identifier: LGPL-2.1-only */

/* RIOT native's flash is lost with its process, so this one is a file in the working directory. */

#include <err.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "board/layout.h"
#include "native_internal.h"

#define FILE_NAME "sphinx.flash"

/* Here the journal comes last, so a file that has none only has to grow. */
#define JOURNAL_SIZE (4 * SPHINX_FLASH_UNIT)
#define FILE_SIZE    (SPHINX_FLASH_SIZE + JOURNAL_SIZE)

const size_t sphinx_flash_page_size = SPHINX_FLASH_UNIT;

static uint8_t *_map(void)
{
    int file = real_open(FILE_NAME, O_RDWR | O_CREAT, 0600);
    off_t size = real_lseek(file, 0, SEEK_END);

    if (file < 0) {
        err(EXIT_FAILURE, "cannot open " FILE_NAME);
    }
    if (real_lseek(file, 0, SEEK_SET) < 0 || lockf(file, F_TLOCK, 0) < 0) {
        errx(EXIT_FAILURE, FILE_NAME " is in use: give each node a working directory of its own");
    }
    if (size != 0 && size != SPHINX_FLASH_SIZE && size != FILE_SIZE) {
        errx(EXIT_FAILURE, FILE_NAME " does not have the size of this image's flash");
    }
    uint8_t *bytes = ftruncate(file, FILE_SIZE) < 0
                         ? MAP_FAILED
                         : mmap(NULL, FILE_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (bytes == MAP_FAILED) {
        err(EXIT_FAILURE, "cannot map " FILE_NAME);
    }
    memset(bytes + size, 0xff, (size_t)(FILE_SIZE - size));
    return bytes;
}

const uint8_t *sphinx_flash_start(void)
{
    static uint8_t *start;

    if (!start) {
        _native_syscall_enter();
        start = _map();
        _native_syscall_leave();
    }
    return start;
}

sphinx_area_t sphinx_flash_journal(void)
{
    return (sphinx_area_t){ sphinx_flash_start() + SPHINX_FLASH_SIZE, JOURNAL_SIZE };
}

void sphinx_flash_erase(const uint8_t *page)
{
    memset((uint8_t *)page, 0xff, sphinx_flash_page_size);
}

void sphinx_flash_program(const uint8_t *at, const uint32_t block[SPHINX_FLASH_BLOCK / 4])
{
    for (size_t i = 0; i < SPHINX_FLASH_BLOCK; i++) {
        ((uint8_t *)at)[i] &= ((const uint8_t *)block)[i];
    }
}
