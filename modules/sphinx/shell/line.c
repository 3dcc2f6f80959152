/* SPDX-License-Identifier: LGPL-2.1-only */

/* From a line to the words of a command.
 *
 * Blanks separate words, and quotes mean nothing. The data of `send` is the rest of the line, so
 * that a message arrives as it was typed. */

#include <string.h>

#include "internal.h"

#define BLANKS    " \t"
#define WORDS_MAX 6 /* one more than any command has, which that command then refuses */

/* Ends the next word, and moves `rest` behind it. NULL if there is none. */
static char *_take_word(char **rest)
{
    char *word = *rest + strspn(*rest, BLANKS);
    char *end = word + strcspn(word, BLANKS);

    *rest = *end ? end + 1 : end;
    *end = '\0';
    return *word ? word : NULL;
}

/* Within double quotes, a backslash protects a double quote or another backslash. */
static bool _is_escape(const char *c, char quote)
{
    return quote == '"' && c[0] == '\\' && (c[1] == '"' || c[1] == '\\');
}

static bool _is_one_quotation(const char *text)
{
    const char quote = text[0];
    const char *c = text + 1;

    if (quote != '"' && quote != '\'') {
        return false;
    }
    while (*c && *c != quote) {
        c += _is_escape(c, quote) ? 2 : 1;
    }
    return c[0] == quote && c[1] == '\0';
}

static void _unquote(char *text)
{
    const char quote = text[0];
    const char *from = text + 1;

    while (*from != quote) {
        if (_is_escape(from, quote)) {
            from++;
        }
        *text++ = *from++;
    }
    *text = '\0';
}

/* All that is left of the line, less the blanks or the one pair of quotes around it. */
static char *_take_text(char **rest)
{
    char *text = *rest + strspn(*rest, BLANKS);
    char *end = text + strlen(text);

    while (end > text && strchr(BLANKS, end[-1])) {
        *--end = '\0';
    }
    *rest = end;
    if (end == text) {
        return NULL;
    }
    if (_is_one_quotation(text)) {
        _unquote(text);
    }
    return text;
}

static bool _text_follows(int argc, char **argv)
{
    return argc == 3 && strcmp(argv[1], "send") == 0 && strcmp(argv[2], "--hex") != 0;
}

int sphinx_shell_line(sphinx_shell_t *shell, char *line)
{
    char *argv[WORDS_MAX + 1] = { NULL };
    int argc = 0;

    while (argc < WORDS_MAX) {
        argv[argc] = _text_follows(argc, argv) ? _take_text(&line) : _take_word(&line);
        if (!argv[argc]) {
            break;
        }
        argc++;
    }
    if (argc == 0) {
        return 0;
    }
    if (strcmp(argv[0], "sphinx") != 0 && strcmp(argv[0], "help") != 0) {
        return sphinx_shell_fail(shell, "unknown command: see `sphinx help`", NULL);
    }
    return sphinx_shell_command(shell, argc, argv);
}
