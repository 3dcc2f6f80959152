/* SPDX-License-Identifier: LGPL-2.1-only */

/* Compiles the file that the application names in SPHINX_KEY. */
#include SPHINX_KEY_FILE
