/* SPDX-License-Identifier: LGPL-2.1-only */

/* How a line gets from RIOT's shell to the `sphinx` command.
 *
 * RIOT takes quotes and backslashes out of a line before a command sees it, which would change a
 * message. So the linker's --wrap puts this file in front of the shell, also in an application that
 * calls shell_run() itself. Other commands go their usual way. */

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "internal.h"
#include "shell.h"
#include "shell/shell.h"
#include "sphinx.h"

#define COMMAND "sphinx "

__typeof__(shell_handle_input_line) __real_shell_handle_input_line, __wrap_shell_handle_input_line;
__typeof__(shell_run_once) __real_shell_run_once, __wrap_shell_run_once;

typedef struct {
    int argc;
    char **argv;
} words_t;

static int _run_line(void *line)
{
    return sphinx_shell_line(&sphinx_riot_shell, line);
}

int __wrap_shell_handle_input_line(const shell_command_t *commands, char *line)
{
    if (strncmp(line + strspn(line, " \t"), COMMAND, strlen(COMMAND)) == 0) {
        return sphinx_run(_run_line, line);
    }
    return __real_shell_handle_input_line(commands, line);
}

/* The linker cannot redirect the call in RIOT's own loop, as both functions are in one file. */
void __wrap_shell_run_once(const shell_command_t *commands, char *line, int size)
{
    if (IS_USED(MODULE_SHELL_LOCK)) { /* only that loop asks for the password */
        __real_shell_run_once(commands, line, size);
        return;
    }
    for (;;) {
        if (!IS_ACTIVE(CONFIG_SHELL_NO_PROMPT)) {
            printf("> ");
            fflush(stdout);
        }
        int length = shell_readline(line, (size_t)size);
        if (length == EOF) {
            return;
        }
        if (length == -ENOBUFS) {
            printf("sphinx: error: line too long: the limit is %d characters\n", size - 1);
        }
        else {
            __wrap_shell_handle_input_line(commands, line);
        }
    }
}

static int _run_words(void *arg)
{
    const words_t *words = arg;

    return sphinx_shell_command(&sphinx_riot_shell, words->argc, words->argv);
}

/* For `help`, and for lines that RIOT has split all the same: from a file, or behind a lock. */
static int _command(int argc, char **argv)
{
    if (argc > 3 && strcmp(argv[1], "send") == 0 && strcmp(argv[2], "--hex") != 0) {
        puts("sphinx: error: this shell takes quotes out of a text: use `sphinx send --hex`");
        return 1;
    }
    return sphinx_run(_run_words, &(words_t){ argc, argv });
}

SHELL_COMMAND(sphinx, "Sphinx mix network; try `sphinx help`", _command);
