/* SPDX-License-Identifier: LGPL-2.1-only */

/* The vector ladders as test_many.py needs them: `many CHECK WAY`. A way that the processor lacks
 * ends with 77. */

#include <sodium.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "many.h"

#ifdef __has_feature
#  if __has_feature(memory_sanitizer)
#    include <sanitizer/msan_interface.h>
#    define POISON(bytes) __msan_poison(bytes, sizeof(bytes))
#  endif
#endif
#ifndef POISON
#  define POISON(bytes)
#endif

#define MAX        PSA_SODIUM_MANY_MAX
#define STACK_SEEN 65536
#define UNFIT      77

typedef void way_t(psa_sodium_x25519_t *out, const psa_sodium_x25519_t *scalars,
                   const psa_sodium_x25519_t *points, size_t count);

static psa_sodium_x25519_t _scalars[MAX], _points[MAX], _out[MAX];

/* The controls: one branches on a bit of a scalar, and one reads a table by it. */
static void _branching(psa_sodium_x25519_t *out, const psa_sodium_x25519_t *scalars,
                       const psa_sodium_x25519_t *points, size_t count)
{
    if (scalars[0][1] & 1) {
        psa_sodium_x25519_avx2(out, scalars, points, count);
    }
}

static void _indexing(psa_sodium_x25519_t *out, const psa_sodium_x25519_t *scalars,
                      const psa_sodium_x25519_t *points, size_t count)
{
    (void)count;
    out[0][0] = points[0][scalars[0][1] % 32];
}

static way_t *_way(const char *name)
{
    if (strcmp(name, "chosen") == 0) {
        return psa_sodium_x25519_many;
    }
    if (strcmp(name, "ifma") == 0) {
        return __builtin_cpu_supports("avx512ifma") ? psa_sodium_x25519_ifma : NULL;
    }
    if (!__builtin_cpu_supports("avx2")) {
        return NULL;
    }
    if (strcmp(name, "avx2") == 0) {
        return psa_sodium_x25519_avx2;
    }
    return strcmp(name, "branching") == 0 ? _branching : _indexing;
}

/* Reads a count and as many scalars and points, again and again, and writes the results. */
static int _multiply(way_t *way)
{
    for (int count; (count = getchar()) != EOF;) {
        size_t n = (size_t)count;

        if (fread(_scalars, 32, n, stdin) != n || fread(_points, 32, n, stdin) != n) {
            return 1;
        }
        way(_points, _scalars, _points, n);
        fwrite(_points, 32, n, stdout);
    }
    return 0;
}

/* MemorySanitizer ends the process if a branch or an address depends on poisoned bytes. */
static int _poisoned(way_t *way)
{
    POISON(_scalars);
    POISON(_points);
    way(_out, _scalars, _points, MAX - 3);
    return 0;
}

/* Copies the stack below the caller's frame, and zeroes it */
static __attribute__((noinline)) void _take_stack(uint8_t *copy)
{
    volatile uint8_t below[STACK_SEEN];

    __asm__ volatile("" : "=m"(below));
    for (size_t i = 0; i < STACK_SEEN; i++) {
        copy[i] = below[i];
        below[i] = 0;
    }
}

/* Fails if what stays on the stack differs for other secrets. The first call also binds symbols. */
static int _leftovers(way_t *way)
{
    static uint8_t stack[STACK_SEEN], before[STACK_SEEN];
    static unsigned run; /* not in a register, which a callee would save */

    for (run = 0; run < 3; run++) {
        memcpy(before, stack, sizeof(before));
        randombytes_buf(_scalars, sizeof(_scalars));
        randombytes_buf(_points, sizeof(_points));
        _take_stack(stack);
        way(_out, _scalars, _points, MAX);
        _take_stack(stack);
    }
    return memcmp(before, stack, sizeof(stack)) != 0;
}

int main(int argc, char **argv)
{
    way_t *way = argc == 3 ? _way(argv[2]) : NULL;

    if (!way) {
        return UNFIT;
    }
    if (strcmp(argv[1], "poisoned") == 0) {
        return _poisoned(way);
    }
    if (sodium_init() < 0) {
        return 1;
    }
    return strcmp(argv[1], "multiply") == 0 ? _multiply(way) : _leftovers(way);
}
