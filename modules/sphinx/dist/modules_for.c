/* SPDX-License-Identifier: LGPL-2.1-only */

/* Prints the modules that a compiled-in directory needs. Makefile.dep links it with the file that
 * PKI_DIRECTORY names, and runs it on the computer that builds. */

#include <stdio.h>

#include "pki.h"

int main(void)
{
    const pki_directory_t *dir = &pki_static_directory;

    puts("pki_static");
    if (pki_is_rounds(dir)) {
        puts("sphinx_sensor");
    }
    if (dir->params.suite == PKI_SUITE_P256) {
        puts("sphinx_p256");
    }
    return 0;
}
