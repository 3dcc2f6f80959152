/* SPDX-License-Identifier: LGPL-2.1-only */

/* The commands that only show something. */

#include "internal.h"
#include "rounds/wired.h"

static void _print_node(const sphinx_shell_t *shell, const pki_node_t *node)
{
    static const char *const roles[] = { "client", "mix", "server", "clock", "gateway" };
    char endpoint[SPHINX_ENDPOINT_TEXT_SIZE];
    const char *separator = " ";

    shell->host->format_endpoint(shell->arg, &node->endpoint, endpoint);
    sphinx_printf(shell, "%u %s %s", node->id, node->name, endpoint);
    for (unsigned i = 0; i < sizeof(roles) / sizeof(roles[0]); i++) {
        if (node->roles & (1U << i)) {
            sphinx_printf(shell, "%s%s", separator, roles[i]);
            separator = ",";
        }
    }
    sphinx_print(shell, "\n");
}

int sphinx_shell_net(sphinx_shell_t *shell, int argc, char **argv)
{
    const pki_directory_t *dir = sphinx_node_directory(shell->node);

    for (size_t i = 0; dir && i < dir->count; i++) {
        sphinx_print(shell, "sphinx: node: ");
        _print_node(shell, &dir->nodes[i]);
    }
    return sphinx_shell_pki(shell, argc, argv);
}

static void _print_periods(const sphinx_shell_t *shell, const sphinx_status_t *status)
{
    const sphinx_periods_t *periods = &status->periods;

    if (!status->running) {
        return;
    }
    if (status->last_passed) {
        sphinx_printf(shell, "sphinx: periods: the last that got through began %ld s ago",
                      (long)(status->unix_ms / 1000 - status->last_passed));
    }
    else {
        sphinx_print(shell, "sphinx: periods: none has got through yet");
    }
    sphinx_print(shell, status->held_back ? ", held back\n" : "\n");
    for (size_t i = 0; i < periods->seat_count; i++) {
        const sphinx_client_seat_t *seat = &periods->seats[i];
        if (seat->absent > 0) {
            sphinx_printf(shell, "sphinx: group %u: held back by %s, ", seat->group,
                          pki_by_id(status->directory, seat->id)->name);
            sphinx_printf(shell, "absent for %lu s\n",
                          (unsigned long)seat->absent * status->directory->params.epoch_s);
        }
    }
    for (unsigned i = 0; i < SPHINX_PAUSE_PERIODS; i++) {
        const pki_node_t *server = pki_by_id(status->directory, periods->paused[i]);
        if (server) {
            sphinx_printf(shell, "sphinx: paused: %s has not replied\n", server->name);
        }
    }
}

static void _print_packets(const sphinx_shell_t *shell, const sphinx_status_t *status)
{
    const pki_params_t *params = &status->directory->params;

    if (pki_is_cascade(status->directory)) {
        sphinx_printf(shell, "sphinx: packets: %s, a cascade of %u mixes, %u bytes of data, ",
                      sphinx_suite_name(params->suite), (unsigned)params->max_mixes,
                      (unsigned)params->data_size);
        sphinx_printf(shell, "period %lu s\n", (unsigned long)params->epoch_s);
        _print_periods(shell, status);
        return;
    }
    if (!pki_is_rounds(status->directory)) {
        sphinx_printf(shell, "sphinx: packets: %s, %u to %u mixes a leg, %u bytes of data, ",
                      sphinx_suite_name(params->suite), (unsigned)params->min_mixes,
                      (unsigned)params->max_mixes, (unsigned)params->data_size);
        sphinx_printf(shell, "delay %lu ms, cover %lu ms, epoch %lu s\n",
                      (unsigned long)params->delay_ms, (unsigned long)params->cover_ms,
                      (unsigned long)params->epoch_s);
        return;
    }
    sphinx_printf(shell, "sphinx: packets: %s, %u mixes, %u bytes of data, ",
                  sphinx_suite_name(params->suite), (unsigned)params->max_mixes,
                  (unsigned)params->data_size);
    sphinx_printf(shell, "round %lu s, key period %lu s\n", (unsigned long)params->round_s,
                  (unsigned long)params->key_period_s);
    if (status->running && status->self->roles == PKI_ROLE_GATEWAY) {
        sphinx_printf(shell, "sphinx: members: %lu of %lu in the last round\n",
                      (unsigned long)status->present, (unsigned long)status->members);
    }
}

#ifdef MODULE_SPHINX_CASCADE
static void _print_cascade(const sphinx_shell_t *shell, const pki_directory_t *dir)
{
    const sphinx_wired_stats_t *stats = sphinx_wired_stats(shell->node);
    sphinx_presence_t member;

    if (!stats || !stats->last_round) {
        return;
    }
    sphinx_printf(shell, "sphinx: batch: %lu packets in and %lu out in round %lu\n",
                  (unsigned long)stats->batch_in, (unsigned long)stats->batch_out,
                  (unsigned long)stats->last_round);
    for (size_t i = 0; sphinx_wired_presence(shell->node, i, &member); i++) {
        const pki_node_t *node = pki_by_id(dir, member.id);

        if (!node || !node->group || member.present == stats->last_round) {
            continue;
        }
        sphinx_printf(shell, "sphinx: group %u: held back by %s, ", node->group, node->name);
        if (member.present) {
            sphinx_printf(shell, "absent for %lu s\n",
                          (unsigned long)(stats->last_round - member.present));
        }
        else {
            sphinx_print(shell, "not seen since this mix started\n");
        }
    }
}
#endif

int sphinx_shell_status(sphinx_shell_t *shell, int argc, char **argv)
{
    sphinx_status_t status;

    sphinx_node_status(shell->node, &status);
    if (status.self) {
        sphinx_print(shell, "sphinx: identity: ");
        _print_node(shell, status.self);
    }
    if (status.public_key) {
        sphinx_shell_key(shell, argc, argv);
    }
    if (status.directory) {
        sphinx_shell_pki(shell, argc, argv);
        _print_packets(shell, &status);
#ifdef MODULE_SPHINX_CASCADE
        _print_cascade(shell, status.directory);
#endif
    }
    sphinx_print(shell, "sphinx: backends: ");
    shell->host->print_backends(shell->arg);
    sphinx_print(shell, "\n");
    if (status.has_time) {
        sphinx_shell_time(shell, argc, argv);
    }

    if (status.running) {
        sphinx_print(shell, "sphinx: state: running");
        sphinx_print_waiting(shell, &status);
        return 0;
    }
    int missing = sphinx_node_missing(shell->node);
    if (!missing && !status.self) {
        missing = SPHINX_ERR_WRONG_KEY;
    }
    sphinx_printf(shell, "sphinx: state: stopped%s%s\n", missing ? ", " : "",
                  missing ? sphinx_strerror(missing) : "");
    return 0;
}

int sphinx_shell_stats(sphinx_shell_t *shell, int argc, char **argv)
{
    (void)argc;
    (void)argv;
    sphinx_status_t status;
    const char *name;
    uint32_t value;

    sphinx_print(shell, "{\"version\":1");
    for (unsigned i = 0; (name = sphinx_node_counter(shell->node, i, &value)); i++) {
        sphinx_printf(shell, ",\"%s\":%lu", name, (unsigned long)value);
    }
    sphinx_node_status(shell->node, &status);
    sphinx_printf(shell, ",\"pool\":%lu", (unsigned long)status.held);
    shell->host->print_stats(shell->arg);
    sphinx_print(shell, "}\n");
    return 0;
}
