/* SPDX-License-Identifier: LGPL-2.1-only */

/* Compiles the directory.c that the application names in PKI_DIRECTORY. */
#include PKI_DIRECTORY_FILE
