/* SPDX-License-Identifier: LGPL-2.1-only */

/* Unicorn's hooks for tracer.py, which in Python would take twenty times as long. */

#include <stdint.h>

typedef struct {
    uint32_t *next;
    uint32_t *end;
} tape_t;

static void _record(tape_t *tape, uint64_t word)
{
    if (tape->next != tape->end) {
        *tape->next++ = (uint32_t)word;
    }
}

void on_block(void *cpu, uint64_t address, uint32_t size, tape_t *tape)
{
    _record(tape, address);
    _record(tape, size);
}

void on_access(void *cpu, int kind, uint64_t address, int size, int64_t value, tape_t *tape)
{
    _record(tape, address);
}
