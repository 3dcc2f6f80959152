/* SPDX-License-Identifier: LGPL-2.1-only */

#pragma once

/**
 * @ingroup     sphinx
 * @{
 * @file
 * @brief       The `sphinx` command and the event lines of docs/reference/shell.md (internal)
 */

#include "node/node.h"

#ifdef __cplusplus
extern "C" {
#endif

#define SPHINX_ENDPOINT_TEXT_SIZE 56 /**< bytes for `[address]:port` and its end */

/** @brief  What the shell needs from the system; each function gets the shell's `arg` */
typedef struct {
    /** Writes text, which may be part of a line */
    void (*print)(void *arg, const char *text);
    /** Writes the endpoint of an entry of the directory in use, into SPHINX_ENDPOINT_TEXT_SIZE
     * bytes */
    void (*format_endpoint)(void *arg, const pki_endpoint_t *endpoint, char *text);
    /** Reads an address, with port 0 if the text has none; false if it is no address */
    bool (*parse_endpoint)(void *arg, const char *text, pki_endpoint_t *endpoint);
    /** Seeds the random generator; returns how many bits it still lacks */
    unsigned (*add_entropy)(void *arg, const uint8_t *data, size_t length);
    /** Prints the system's own counters, each as `,"name":value` */
    void (*print_stats)(void *arg);
    /** Prints the names of the cryptographic backends */
    void (*print_backends)(void *arg);
    /** May take a message of `sphinx send` over, to pass it to the node in time; may be NULL */
    bool (*take_message)(void *arg, unsigned recipient, const uint8_t *data, size_t length);
} sphinx_shell_host_t;

/** @brief  A node's shell */
typedef struct {
    sphinx_node_t *node;             /**< what it drives */
    const sphinx_shell_host_t *host; /**< the system */
    void *arg;                       /**< for @p host */
    size_t staged_length;            /**< bytes that `sphinx data` has brought */
    bool held;                       /**< `sphinx stop` keeps the node from starting itself */
    uint64_t quiet_until;            /**< when the next line about a drop may come */
} sphinx_shell_t;

/** @brief  Sets up the shell of @p node */
void sphinx_shell_init(sphinx_shell_t *shell, sphinx_node_t *node, const sphinx_shell_host_t *host,
                       void *arg);

/**
 * @brief   Runs a command, whose first word is `sphinx`. It prints one line or more
 *
 * Arguments that may hold secrets are wiped.
 *
 * @return  0, or 1 after an error line
 */
int sphinx_shell_command(sphinx_shell_t *shell, int argc, char **argv);

/**
 * @brief   Runs a line as it was typed, and changes it. An empty one does nothing
 * @return  0, or 1 after an error line
 */
int sphinx_shell_line(sphinx_shell_t *shell, char *line);

/** @brief  Starts the node if it has all that it needs, unless it was told to stop */
void sphinx_shell_autostart(sphinx_shell_t *shell);

/** @brief  Prints the line that says that the node is running, which it must be */
void sphinx_shell_announce(const sphinx_shell_t *shell);

/** @brief  Prints the line that describes the node's directory; 0, or 1 after an error line */
int sphinx_shell_show_directory(const sphinx_shell_t *shell);

/** @brief  Prints the line of an event */
void sphinx_shell_event(sphinx_shell_t *shell, const sphinx_event_t *event);

/** @brief  Reads a decimal number; false unless that is all of @p text, and it fits */
bool sphinx_parse_number(const char *text, uint32_t *number);

#ifdef __cplusplus
}
#endif

/** @} */
