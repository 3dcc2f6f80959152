/* SPDX-License-Identifier: LGPL-2.1-only */

/* A shell that gives the serial line up, as a UART that receives keeps the chip awake. */

#include <stdio.h>
#include <string.h>

#include "internal.h"
#include "riot_fixes.h"
#include "shell.h"
#include "sphinx.h"
#include "stdio_base.h"
#include "ztimer.h"

#define END_OF_INPUT 0x04
#define LINE_SIZE    80 /* `sphinxnet provision` keeps within 64 */

static void _end_line(void *expired)
{
    *(volatile bool *)expired = true;
    isrpipe_write_one(&stdin_isrpipe, END_OF_INPUT);
}

static int _is_running(void *node)
{
    return sphinx_node_running(node);
}

/* false if it is time to close */
static bool _serve_line(void)
{
    char line[LINE_SIZE];
    volatile bool expired = false;
    ztimer_t timer = { .callback = _end_line, .arg = (void *)&expired };

    ztimer_set(ZTIMER_MSEC, &timer, CONFIG_SPHINX_CONSOLE_MS);
    int length = shell_readline(line, sizeof(line));
    ztimer_remove(ZTIMER_MSEC, &timer);

    if (length == EOF) { /* which noise on the line can cause too */
        return !expired || !sphinx_run(_is_running, &sphinx_riot_node);
    }
    if (length < 0) {
        puts("sphinx: error: the line is too long");
        return true;
    }
    if (strcmp(line, "sphinx sleep") == 0) {
        return false;
    }
    shell_handle_input_line(NULL, line);
    return true;
}

void sphinx_console(void)
{
    puts("sphinx: ready");
    while (_serve_line()) {
    }
    puts("sphinx: asleep: the serial line listens again after a reset");
    if (IS_USED(MODULE_RIOT_FIXES_SLEEP)) {
        riot_fixes_close_stdin();
        /* The processor waits for the UART, and two lines a round would be a tenth of the charge.
         */
        if (!IS_USED(MODULE_STDIO_NATIVE)) {
            sphinx_riot_shell_be_terse();
        }
    }
}
