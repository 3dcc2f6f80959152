/* SPDX-License-Identifier: LGPL-2.1-only */

/* Batcher's bitonic sorting network, for any number of rows. The permutation is a mix's whole
 * secret, and a shuffle by swaps at random places would hand it to whoever shares its cache.
 * Recursion keeps most exchanges within that cache. */

#include <stdbool.h>

#include "sort.h"

typedef uint64_t lanes_t __attribute__((vector_size(SPHINX_ROW_ALIGN), aligned(8), may_alias));

static void _order(sphinx_row_t *low, sphinx_row_t *high, size_t stride)
{
    uint64_t swap = 0 - ((high->rank - low->rank) >> 63);
    lanes_t *a = (lanes_t *)low;
    lanes_t *b = (lanes_t *)high;

    __asm__("" : "+r"(swap)); /* so that the compiler cannot make a branch of it */
    for (size_t i = 0; i < stride / sizeof(lanes_t); i++) {
        lanes_t difference = (a[i] ^ b[i]) & swap;
        a[i] ^= difference;
        b[i] ^= difference;
    }
}

static void _merge(sphinx_rows_t rows, size_t first, size_t count, bool rising)
{
    while (count > 1) {
        size_t gap = 1;
        while (2 * gap < count) {
            gap *= 2;
        }
        for (size_t i = first; i < first + count - gap; i++) {
            _order(sphinx_row(rows, rising ? i : i + gap), sphinx_row(rows, rising ? i + gap : i),
                   rows.stride);
        }
        _merge(rows, first + gap, count - gap, rising);
        count = gap;
    }
}

static void _sort(sphinx_rows_t rows, size_t first, size_t count, bool rising)
{
    if (count > 1) {
        _sort(rows, first, count / 2, !rising);
        _sort(rows, first + count / 2, count - count / 2, rising);
        _merge(rows, first, count, rising);
    }
}

void sphinx_rows_sort(sphinx_rows_t rows, size_t count)
{
    _sort(rows, 0, count, true);
}
