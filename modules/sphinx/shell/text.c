/* SPDX-License-Identifier: LGPL-2.1-only */

/* Between bytes and text. */

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "internal.h"

void sphinx_print(const sphinx_shell_t *shell, const char *text)
{
    shell->host->print(shell->arg, text);
}

void sphinx_printf(const sphinx_shell_t *shell, const char *format, ...)
{
    char text[128];
    va_list args;

    va_start(args, format);
    vsnprintf(text, sizeof(text), format, args);
    va_end(args);
    sphinx_print(shell, text);
}

void sphinx_print_hex(const sphinx_shell_t *shell, const uint8_t *data, size_t length)
{
    for (size_t i = 0; i < length; i++) {
        sphinx_printf(shell, "%02x", data[i]);
    }
}

void sphinx_print_escaped(const sphinx_shell_t *shell, const void *data, size_t length)
{
    const uint8_t *bytes = data;

    for (size_t i = 0; i < length; i++) {
        bool plain = bytes[i] >= ' ' && bytes[i] <= '~' && bytes[i] != '\\';
        sphinx_printf(shell, plain ? "%c" : "\\x%02x", bytes[i]);
    }
}

void sphinx_print_id(const sphinx_shell_t *shell, const sphinx_id_t *id)
{
    sphinx_print(shell, "sphinx: ");
    sphinx_print_hex(shell, id->bytes, SPHINX_ID_SIZE);
    sphinx_print(shell, ": ");
}

int sphinx_shell_fail(const sphinx_shell_t *shell, const char *cause, const char *word)
{
    sphinx_print(shell, "sphinx: error: ");
    sphinx_print(shell, cause);
    if (word) {
        sphinx_print(shell, ": ");
        sphinx_print_escaped(shell, word, strlen(word));
    }
    sphinx_print(shell, "\n");
    return 1;
}

/* all ones if low <= c <= high */
static uint32_t _between(uint32_t c, uint32_t low, uint32_t high)
{
    return (((c - low) | (high - c)) >> 31) - 1;
}

bool sphinx_parse_hex(char *text, size_t *length)
{
    size_t digits = strlen(text);
    uint32_t valid = UINT32_MAX;
    uint32_t byte = 0;

    /* keys come this way, so no branch or table depends on a digit */
    for (size_t i = 0; i < digits; i++) {
        uint32_t c = (uint8_t)text[i];
        uint32_t lower = c | 0x20;
        uint32_t is_digit = _between(c, '0', '9');
        uint32_t is_letter = _between(lower, 'a', 'f');
        valid &= is_digit | is_letter;
        byte = byte << 4 | (is_digit & (c - '0')) | (is_letter & (lower - 'a' + 10));
        text[i] = '\0';
        ((uint8_t *)text)[i / 2] = (uint8_t)byte;
    }
    *length = digits / 2;
    if (!valid || digits % 2 != 0) {
        sphinx_wipe(text, digits);
        return false;
    }
    return true;
}

int sphinx_shell_error(const sphinx_shell_t *shell, int error)
{
    return sphinx_shell_fail(shell, sphinx_strerror(error), NULL);
}

bool sphinx_parse_number(const char *text, uint32_t *number)
{
    *number = 0;
    for (const char *c = text; *c; c++) {
        uint32_t digit = (uint32_t)(*c - '0');
        if (digit > 9 || *number > (UINT32_MAX - digit) / 10) {
            return false;
        }
        *number = *number * 10 + digit;
    }
    return *text != '\0';
}
