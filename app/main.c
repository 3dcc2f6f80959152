/* SPDX-License-Identifier: LGPL-2.1-only */

/* A node that is run from its shell. The module sphinx_shell brings the command. */

#include <stdio.h>

#include "shell.h"
#include "sphinx.h"

/* `sphinx send --hex`, an endpoint, and two digits for each byte of a full message */
static char _line[80 + 2 * CONFIG_SPHINX_DATA_MAX];

int main(void)
{
    puts("sphinx: ready");
    shell_run(NULL, _line, sizeof(_line));
    return 0;
}
