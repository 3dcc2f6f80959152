/* SPDX-License-Identifier: LGPL-2.1-only */

/* The lines that a node prints unasked. */

#include <string.h>

#include "internal.h"

#define LOG_GAP_MS 10000 /* shortest time between two lines about drops */

static const char *const _missing_answers[] = {
    [SPHINX_ANSWER_LOST] = "lost",
    [SPHINX_ANSWER_FAILED] = "failed",
    [SPHINX_ANSWER_LATE] = "late",
    [SPHINX_ANSWER_TOO_LONG] = "too long",
};

static void _print_message(const sphinx_shell_t *shell, const sphinx_event_t *event,
                           const char *what)
{
    sphinx_print_id(shell, &event->id);
    sphinx_printf(shell, "message %s\n", what);
}

static void _print_data(const sphinx_shell_t *shell, const sphinx_event_t *event)
{
    size_t length;
    const uint8_t *data = sphinx_event_data(event, &length);

    sphinx_print_escaped(shell, data, length);
    sphinx_print(shell, "\n");
}

static void _print_notice(const sphinx_shell_t *shell, const pki_routes_t *routes)
{
    sphinx_print(shell, "sphinx: notice: ");
    sphinx_print_escaped(shell, routes->notice, routes->notice_length);
    sphinx_print(shell, "\n");
}

static void _print_fault(const sphinx_shell_t *shell, const char *what, const char *fault)
{
    if (fault) {
        sphinx_printf(shell, "sphinx: %s: ", what);
        sphinx_print_escaped(shell, fault, strlen(fault));
        sphinx_print(shell, "\n");
    }
}

static void _print_drop(sphinx_shell_t *shell, sphinx_drop_t reason)
{
    uint64_t now = sphinx_node_now(shell->node);

    /* Nodes that start together all ask their clock at once, which is no cause for alarm. */
    if (reason != SPHINX_DROP_clock_busy && now >= shell->quiet_until) {
        shell->quiet_until = now + LOG_GAP_MS;
        sphinx_printf(shell, "sphinx: dropped: %s (%lu so far)\n", sphinx_drop_name(reason),
                      (unsigned long)sphinx_node_stats(shell->node)->dropped[reason]);
    }
}

void sphinx_shell_event(sphinx_shell_t *shell, const sphinx_event_t *event)
{
    if (event->trace.next) {
        sphinx_printf(shell, "sphinx: trace: %08lx leaves as %08lx to %s\n",
                      (unsigned long)event->trace.in, (unsigned long)event->trace.out,
                      pki_by_id(sphinx_node_directory(shell->node), event->trace.next)->name);
    }
    switch (event->kind) {
    case SPHINX_EVENT_SENT:
        _print_message(shell, event, "sent");
        break;
    case SPHINX_EVENT_RETRANSMITTED:
        _print_message(shell, event, "retransmitted");
        break;
    case SPHINX_EVENT_ACKNOWLEDGED:
        if (event->length > 0 || event->whole) {
            sphinx_print_id(shell, &event->id);
            sphinx_print(shell, "answer: ");
            _print_data(shell, event);
        }
        if (event->answer_status != SPHINX_ANSWER_COMPLETE) {
            sphinx_print_id(shell, &event->id);
            sphinx_printf(shell, "reply empty: %s\n", _missing_answers[event->answer_status]);
        }
        _print_message(shell, event, "acknowledged");
        break;
    case SPHINX_EVENT_DISCARDED:
        _print_message(shell, event, "discarded");
        break;
    case SPHINX_EVENT_RECEIVED:
        sphinx_print(shell, "sphinx: message received: ");
        _print_data(shell, event);
        break;
    case SPHINX_EVENT_DROPPED:
        _print_drop(shell, event->reason);
        break;
    case SPHINX_EVENT_TIME:
        sphinx_print(shell, "sphinx: time set by a clock\n");
        break;
    case SPHINX_EVENT_JOINED:
        sphinx_print(shell, "sphinx: joined, time set by the gateway\n");
        break;
    case SPHINX_EVENT_STRANGER:
        sphinx_print(shell, "sphinx: not joined: ");
        sphinx_print(shell, sphinx_strerror(SPHINX_ERR_NOT_MEMBER));
        sphinx_print(shell, "\n");
        break;
    case SPHINX_EVENT_HELD_BACK:
        sphinx_print(shell, "sphinx: held back: its group does not get through\n");
        break;
    case SPHINX_EVENT_THROUGH:
        sphinx_print(shell, "sphinx: its group gets through\n");
        break;
    case SPHINX_EVENT_NOTICE:
        _print_notice(shell, &sphinx_node_directory(shell->node)->routes);
        break;
    case SPHINX_EVENT_DIRECTORY:
        sphinx_shell_show_directory(shell);
        _print_fault(shell, "stopped", event->fault);
        break;
    case SPHINX_EVENT_REFUSED:
        _print_fault(shell, "update refused", event->fault);
        break;
    case SPHINX_EVENT_NONE:
    case SPHINX_EVENT_FORWARDED:
    case SPHINX_EVENT_TICK:
        break;
    }
}
