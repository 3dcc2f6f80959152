/* SPDX-License-Identifier: LGPL-2.1-only */

/* Sorts rows that MemorySanitizer holds to be uninitialised, so it stops at any branch or address
 * that depends on them. With an argument, it scatters by rank, as the control. */

#include <assert.h>
#include <sanitizer/msan_interface.h>
#include <stdlib.h>

#include "sort.h"

static void _scatter(sphinx_rows_t rows, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        sphinx_row(rows, sphinx_row(rows, i)->rank % count)->origin = i;
    }
}

int main(int argc, char **argv)
{
    (void)argv;
    for (size_t count = 0; count <= 300; count++) {
        sphinx_rows_t rows = { .stride = sphinx_row_stride(17) };

        rows.memory = calloc(count + 1, rows.stride);
        for (size_t i = 0; i < count; i++) {
            sphinx_row(rows, i)->rank = (uint64_t)rand() << 32 | i;
            sphinx_row(rows, i)->origin = i;
            sphinx_row(rows, i)->bytes[16] = (uint8_t)i;
        }
        __msan_poison(rows.memory, count * rows.stride);
        if (argc > 1) {
            _scatter(rows, count);
        }
        else {
            sphinx_rows_sort(rows, count);
        }
        __msan_unpoison(rows.memory, count * rows.stride);
        for (size_t i = 0; i < count; i++) {
            const sphinx_row_t *row = sphinx_row(rows, i);
            assert(i == 0 || sphinx_row(rows, i - 1)->rank < row->rank);
            assert(row->origin == (uint32_t)row->rank && row->bytes[16] == (uint8_t)row->origin);
        }
        free(rows.memory);
    }
    return 0;
}
