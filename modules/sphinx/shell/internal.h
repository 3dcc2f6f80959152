/* SPDX-License-Identifier: LGPL-2.1-only */

#pragma once

#include "shell/shell.h"

/* A command gets the words after its name, and returns 0, 1 after an error line, or this: */
#define SPHINX_SHELL_USAGE (-1)

typedef int sphinx_shell_handler_t(sphinx_shell_t *shell, int argc, char **argv);

/* Each file calls only those listed after it; line.c and command.c come first. */

/* report.c */
sphinx_shell_handler_t sphinx_shell_net;
sphinx_shell_handler_t sphinx_shell_status;
sphinx_shell_handler_t sphinx_shell_stats;

/* send.c */
sphinx_shell_handler_t sphinx_shell_send;

/* key.c */
sphinx_shell_handler_t sphinx_shell_key;
const char *sphinx_suite_name(unsigned suite);

/* pki.c */
sphinx_shell_handler_t sphinx_shell_pki;

/* provision.c */
sphinx_shell_handler_t sphinx_shell_data;
sphinx_shell_handler_t sphinx_shell_entropy;
sphinx_shell_handler_t sphinx_shell_time;
/* ends what `sphinx data` has brought and gives it, or no bytes if something has replaced it */
pki_bytes_t sphinx_shell_staged(sphinx_shell_t *shell);
/* wipes what `sphinx data` has brought */
void sphinx_shell_unstage(sphinx_shell_t *shell);

/* start.c */
sphinx_shell_handler_t sphinx_shell_start;
sphinx_shell_handler_t sphinx_shell_stop;
/* ends a line about a running node with what it still waits for */
void sphinx_print_waiting(const sphinx_shell_t *shell, const sphinx_status_t *status);

/* ../bench/command.c */
sphinx_shell_handler_t sphinx_shell_bench;

/* text.c */

/* at most 127 characters; text from outside goes through sphinx_print_escaped() */
__attribute__((format(printf, 2, 3))) void sphinx_printf(const sphinx_shell_t *shell,
                                                         const char *format, ...);
void sphinx_print(const sphinx_shell_t *shell, const char *text);
void sphinx_print_hex(const sphinx_shell_t *shell, const uint8_t *data, size_t length);
/* bytes outside printable ASCII, and the backslash, as \xNN */
void sphinx_print_escaped(const sphinx_shell_t *shell, const void *data, size_t length);
/* starts the line about a message */
void sphinx_print_id(const sphinx_shell_t *shell, const sphinx_id_t *id);
/* prints an error line, with the user's word if it is not NULL, and returns 1 */
int sphinx_shell_fail(const sphinx_shell_t *shell, const char *cause, const char *word);
/* the same for a sphinx_error_t */
int sphinx_shell_error(const sphinx_shell_t *shell, int error);
/* decodes hex in place, in constant time; false if it is not an even number of hex digits */
bool sphinx_parse_hex(char *text, size_t *length);
