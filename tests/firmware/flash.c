/* SPDX-License-Identifier: LGPL-2.1-only */

/* The areas of modules/sphinx/board on a model of NOR flash whose power can fail in any erasure
 * or write. The one that is cut changes a random part of its bits. */

#include <assert.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "flash.h"

#define PAGE     256
#define SLOT     (3 * PAGE)
#define DATA_MAX (SLOT - SPHINX_FLASH_BLOCK)
#define NEVER    (-1)

typedef struct {
    bool exists;
    size_t length;
    uint8_t bytes[DATA_MAX + 1];
} version_t;

const size_t sphinx_flash_page_size = PAGE;

static uint8_t _chip[2 * SLOT];
static bool _erased[sizeof(_chip) / SPHINX_FLASH_BLOCK]; /* wholly, and not written since */
static const sphinx_area_t _area = { _chip, sizeof(_chip) };
static int _steps_left = NEVER;
static int _stuck_at = NEVER; /* a worn byte, which stays 0x55 */
static bool _blank_is_erased; /* the journal cannot tell a cut that has changed no bit */
static jmp_buf _power_cut;

static void _change(size_t at, const uint8_t *block, size_t length)
{
    bool cut = _steps_left-- == 0;
    int share = cut ? (int[]){ 0, 1, 50, 99, 100 }[rand() % 5] : 100;

    for (size_t i = 0; i < length; i++) {
        uint8_t reached = rand() % 100 < share ? 0xff : (uint8_t)(share ? rand() : 0);

        _chip[at + i] = block ? _chip[at + i] & (block[i] | ~reached) : _chip[at + i] | reached;
        _erased[(at + i) / SPHINX_FLASH_BLOCK] = !block && !cut;
    }
    if (_stuck_at != NEVER) {
        _chip[_stuck_at] = 0x55;
    }
    if (cut) {
        longjmp(_power_cut, 1);
    }
}

void sphinx_flash_erase(const uint8_t *page)
{
    assert((page - _chip) % PAGE == 0);
    _change((size_t)(page - _chip), NULL, PAGE);
}

void sphinx_flash_program(const uint8_t *at, const uint32_t block[SPHINX_FLASH_BLOCK / 4])
{
    assert((at - _chip) % SPHINX_FLASH_BLOCK == 0);
    assert(_erased[(at - _chip) / SPHINX_FLASH_BLOCK] ||
           (_blank_is_erased && sphinx_area_is_blank((sphinx_area_t){ at, SPHINX_FLASH_BLOCK })));
    _change((size_t)(at - _chip), (const uint8_t *)block, SPHINX_FLASH_BLOCK);
}

static version_t _draw(size_t length)
{
    version_t version = { true, length, { 0 } };

    for (size_t i = 0; i < length; i++) {
        version.bytes[i] = (uint8_t)rand();
    }
    return version;
}

static bool _holds(const version_t *version)
{
    pki_bytes_t found = sphinx_area_load(_area);

    return !found.data ? !version->exists
                       : version->exists && found.length == version->length &&
                             memcmp(found.data, version->bytes, found.length) == 0;
}

static bool _put(const version_t *version)
{
    size_t half = version->length / 2;
    const pki_bytes_t parts[] = { { version->bytes, half },
                                  { version->bytes + half, version->length - half } };

    return version->exists ? sphinx_area_save(_area, parts, 2) : sphinx_area_erase(_area);
}

static bool _is_blank(void)
{
    return _chip[0] == 0xff && memcmp(_chip, _chip + 1, sizeof(_chip) - 1) == 0;
}

/* false if the power fails in that step */
static bool _try(const version_t *version, int step)
{
    _steps_left = step;
    if (setjmp(_power_cut)) {
        return false;
    }
    if (version) {
        assert(_put(version));
    }
    else {
        sphinx_area_tidy(_area);
    }
    _steps_left = NEVER;
    return true;
}

static void _cuts(void)
{
    version_t held = { 0 };
    unsigned kept_old = 0;
    unsigned kept_new = 0;

    for (unsigned i = 0; i < 4000; i++) {
        version_t next = rand() % 5 ? _draw((size_t)rand() % (DATA_MAX + 1)) : (version_t){ 0 };
        bool done = _try(&next, rand() % 18);

        while (!_try(NULL, rand() % 12)) { /* the boot can be cut too */
        }
        if (_holds(&next)) {
            kept_new += !done;
            held = next;
        }
        else {
            assert(!done && _holds(&held));
            kept_old++;
        }
        assert(held.exists || _is_blank());
    }
    printf("%u %u\n", kept_old, kept_new);
}

static void _faults(void)
{
    version_t full = _draw(DATA_MAX);
    version_t too_long = _draw(DATA_MAX + 1);
    version_t next = _draw(100);

    assert(_put(&full) && !_put(&too_long) && _holds(&full));
    for (int at = 0; at < SPHINX_FLASH_BLOCK + 100; at += 7) {
        _stuck_at = SLOT + at;
        bool saved = _put(&next);
        assert(_holds(saved ? &next : &full));
        assert(!sphinx_area_erase(_area));
        _stuck_at = NEVER;
        assert(sphinx_area_erase(_area) && _put(&full));
    }

    /* a version can be made of the one before it */
    const pki_bytes_t own = sphinx_area_load(_area);
    assert(sphinx_area_save(_area, &own, 1) && _holds(&full));

    /* a block's worth, such as a key, is not written before the writer is finished */
    sphinx_writer_t writer = { .area = _area };
    assert(sphinx_area_erase(_area) && sphinx_writer_append(&writer, full.bytes, 64));
    assert(_is_blank() && sphinx_writer_append(&writer, full.bytes + 64, 1));
    assert(sphinx_writer_finish(&writer) && memcmp(_chip, full.bytes, 65) == 0);
    assert(!sphinx_writer_append(&writer, full.bytes, 1));
}

/* Entries are numbered as they are tried. Returns the last, after checking that they rise. */
static uint32_t _read_journal(const sphinx_journal_t *journal, unsigned *count)
{
    const uint8_t *entry;
    uint32_t last = 0;

    *count = 0;
    for (size_t position = 0; (entry = sphinx_journal_read(journal, &position)); ++*count) {
        uint32_t number;

        memcpy(&number, entry, sizeof(number));
        assert(number > last);
        last = number;
    }
    return last;
}

/* false if the power fails in that step */
static bool _try_append(sphinx_journal_t *journal, uint32_t number, int step)
{
    const uint32_t entry[SPHINX_JOURNAL_DATA / 4] = { number };

    _steps_left = step;
    if (setjmp(_power_cut)) {
        return false;
    }
    bool appended = sphinx_journal_append(journal, entry);
    _steps_left = NEVER;
    return appended;
}

static void _journal(void)
{
    const unsigned blocks = sizeof(_chip) / SPHINX_FLASH_BLOCK;
    sphinx_journal_t journal;
    uint32_t held = 0;
    uint32_t number = 1;
    unsigned count;

    for (size_t i = 0; i < sizeof(_chip); i++) { /* what another image may have left */
        _chip[i] = (uint8_t)rand();
    }
    _blank_is_erased = true;
    for (; number <= 4000; number++) {
        sphinx_journal_open(&journal, _area);
        uint32_t sequence = journal.sequence;
        bool done = _try_append(&journal, number, rand() % 6);

        sphinx_journal_open(&journal, _area);
        uint32_t last = _read_journal(&journal, &count);
        assert(last == number || (!done && last == held));
        assert(journal.sequence == sequence + (last == number));
        held = last;
    }

    _stuck_at = 3 * PAGE; /* costs its block, and nothing else */
    for (unsigned i = 0; i < 3 * blocks; i++, number++) {
        bool done = _try_append(&journal, number, NEVER);
        uint32_t last = _read_journal(&journal, &count);

        assert(done && last == number);
        assert(i < blocks || count >= blocks - PAGE / SPHINX_FLASH_BLOCK);
    }
    assert(!sphinx_journal_erase(&journal));
    _stuck_at = NEVER;

    uint32_t sequence = journal.sequence;
    assert(sphinx_journal_erase(&journal) && _is_blank());
    bool done = _try_append(&journal, 1, NEVER);

    sphinx_journal_open(&journal, _area);
    assert(done && journal.sequence == sequence + 1);
}

int main(int argc, char **argv)
{
    memset(_chip, 0xff, sizeof(_chip));
    srand(1);
    if (strcmp(argv[1], "cuts") == 0) {
        _cuts();
    }
    else if (strcmp(argv[1], "faults") == 0) {
        _faults();
    }
    else if (strcmp(argv[1], "journal") == 0) {
        _journal();
    }
    else { /* stores each word in turn, and shows the chip */
        for (int i = 2; i < argc; i++) {
            assert(
                sphinx_area_save(_area, &(pki_bytes_t){ (uint8_t *)argv[i], strlen(argv[i]) }, 1));
        }
        fwrite(_chip, 1, sizeof(_chip), stdout);
    }
    return 0;
}
