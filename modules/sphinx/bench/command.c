/* SPDX-License-Identifier: LGPL-2.1-only */

/* `sphinx bench`: each case by the node's own clock. */

#include "internal.h"
#include "shell/internal.h"

/* A case is repeated until this has passed, its preparations included. */
#define CASE_US 200000U

static int _time_case(const sphinx_shell_t *shell, sphinx_bench_t *bench, unsigned index)
{
    uint32_t begin = sphinx_bench_clock();
    uint32_t total = 0;
    uint32_t runs = 0;

    do {
        int res = sphinx_bench_prepare(bench, index);
        if (res == 0) {
            uint32_t start = sphinx_bench_clock();
            res = sphinx_bench_run(bench);
            total += sphinx_bench_clock() - start;
        }
        sphinx_bench_finish(bench);
        if (res) {
            return res;
        }
        runs++;
    } while (sphinx_bench_clock() - begin < CASE_US);

    sphinx_printf(shell, "sphinx: bench: %s runs=%lu us=%lu.%lu\n", sphinx_bench_label(index),
                  (unsigned long)runs, (unsigned long)(total / runs),
                  (unsigned long)(total % runs * 10 / runs));
    return 0;
}

static int _time_all(sphinx_bench_t *bench, void *shell)
{
    int res = 0;

    sphinx_printf(shell, "sphinx: bench: begin board=%s hz=%lu\n", sphinx_bench_info.board,
                  (unsigned long)sphinx_bench_info.hz);
    for (unsigned index = 0; res == 0 && sphinx_bench_label(index); index++) {
        res = _time_case(shell, bench, index);
    }
    return res;
}

int sphinx_shell_bench(sphinx_shell_t *shell, int argc, char **argv)
{
    (void)argc;
    (void)argv;
    int res = sphinx_bench_borrow(_time_all, shell);

    if (res == -ENOMEM) {
        return sphinx_shell_fail(shell, "no room in the packet buffer for the benchmark", NULL);
    }
    if (res) {
        return sphinx_shell_fail(shell, sphinx_strerror(res), NULL);
    }
    sphinx_print(shell, "sphinx: bench: done\n");
    return 0;
}
