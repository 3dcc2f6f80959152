/* SPDX-License-Identifier: LGPL-2.1-only */

/* `sphinx start` and `stop`, and the start that follows once a node has all that it needs. */

#include "internal.h"

static void _print_obstacle(const sphinx_shell_t *shell, const sphinx_status_t *status)
{
    const bool lacks_tickets = pki_is_rounds(status->directory) && !status->has_tickets;

    if (status->obstacle == SPHINX_ERR_NO_TIME) {
        sphinx_print(shell, ", waiting for the time from its gateway");
    }
    else if (status->obstacle == SPHINX_ERR_STARTING) {
        sphinx_printf(shell, ", waiting for %s",
                      lacks_tickets ? "a ticket from the mixes" : "its group to get through");
    }
    else if (!status->obstacle && status->held_back) {
        sphinx_printf(shell, ", but held back, as %s",
                      lacks_tickets ? "it gets no tickets" : "its group does not get through");
    }
    else if (status->obstacle) {
        sphinx_print(shell, ", but ");
        sphinx_print(shell, sphinx_strerror(status->obstacle));
    }
    if (status->silence_ms >= 1000 && status->obstacle != SPHINX_ERR_NOT_MEMBER) {
        sphinx_printf(shell, ", no answer for %lu s", (unsigned long)(status->silence_ms / 1000));
    }
}

void sphinx_print_waiting(const sphinx_shell_t *shell, const sphinx_status_t *status)
{
    if (pki_is_rounds(status->directory) || status->obstacle || status->held_back) {
        _print_obstacle(shell, status);
    }
    else if (!status->has_time) {
        sphinx_print(shell, ", waiting for the time from a clock");
    }
    else if (status->wait_ms > 0) {
        sphinx_printf(shell, ", refusing packets for %lu s, as they could be replays",
                      (unsigned long)((status->wait_ms + 999) / 1000));
    }
    sphinx_print(shell, "\n");
}

void sphinx_shell_announce(const sphinx_shell_t *shell)
{
    sphinx_status_t status;

    sphinx_node_status(shell->node, &status);
    sphinx_printf(shell, "sphinx: started as %s", status.self->name);
    sphinx_print_waiting(shell, &status);
}

int sphinx_shell_start(sphinx_shell_t *shell, int argc, char **argv)
{
    (void)argc;
    (void)argv;
    int res = sphinx_node_start(shell->node);

    shell->held = false;
    if (res) {
        return sphinx_shell_error(shell, res);
    }
    sphinx_shell_announce(shell);
    return 0;
}

int sphinx_shell_stop(sphinx_shell_t *shell, int argc, char **argv)
{
    (void)argc;
    (void)argv;
    shell->held = true;
    sphinx_node_stop(shell->node);
    sphinx_print(shell, "sphinx: stopped\n");
    return 0;
}

void sphinx_shell_autostart(sphinx_shell_t *shell)
{
    if (!shell->held && !sphinx_node_running(shell->node) &&
        sphinx_node_missing(shell->node) == 0) {
        sphinx_shell_start(shell, 0, NULL);
    }
}
