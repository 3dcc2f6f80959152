/* SPDX-License-Identifier: LGPL-2.1-only */

/* Rows of bytes, and a sort that shows nothing of their order to the cache or the clock. */

#pragma once

#include <stddef.h>
#include <stdint.h>

#define SPHINX_ROW_ALIGN 16

typedef struct {
    uint64_t rank;   /* what is sorted by; below 2^63 */
    uint64_t origin; /* where the row was before */
    uint8_t bytes[];
} sphinx_row_t;

typedef struct {
    uint8_t *memory;
    size_t stride;
} sphinx_rows_t;

/* The stride of rows that have room for `length` bytes each */
static inline size_t sphinx_row_stride(size_t length)
{
    return (sizeof(sphinx_row_t) + length + SPHINX_ROW_ALIGN - 1) & -(size_t)SPHINX_ROW_ALIGN;
}

static inline sphinx_row_t *sphinx_row(sphinx_rows_t rows, size_t index)
{
    return (sphinx_row_t *)(void *)(rows.memory + index * rows.stride);
}

/* Sorts by rising rank. Its branches and addresses depend on `count` and the stride alone. */
void sphinx_rows_sort(sphinx_rows_t rows, size_t count);
