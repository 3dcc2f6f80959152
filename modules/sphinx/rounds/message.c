/* SPDX-License-Identifier: LGPL-2.1-only */

#include "message.h"

void sphinx_header_write(const sphinx_header_t *header, uint8_t out[SPHINX_WIRED_HEADER_SIZE])
{
    out[0] = SPHINX_WIRED_VERSION;
    out[1] = header->kind;
    sphinx_put(out + 2, header->round, 4);
    sphinx_put(out + 6, header->serial, 4);
    out[10] = header->fate.outcome;
    out[11] = header->fate.outcome == SPHINX_OUTCOME_TAKEN ? header->load : header->fate.place;
    sphinx_put(out + 12, header->rows, 4);
    sphinx_put(out + 16, header->count, 4);
}

const char *sphinx_header_read(sphinx_wired_kind_t kind, const uint8_t *data, size_t length,
                               sphinx_header_t *header)
{
    if (length > 0 && data[0] != SPHINX_WIRED_VERSION) {
        return "the batch is of another version of rounds: all nodes need the same software";
    }
    if (length < SPHINX_WIRED_HEADER_SIZE || data[1] != kind || data[10] >= SPHINX_OUTCOME_COUNT ||
        data[11] > (data[10] == SPHINX_OUTCOME_TAKEN ? 100 : PKI_CASCADE_MAX)) {
        return "the batch has an unknown format";
    }
    const bool is_taken = data[10] == SPHINX_OUTCOME_TAKEN;
    *header = (sphinx_header_t){
        .kind = (uint8_t)kind,
        .round = (uint32_t)sphinx_get(data + 2, 4),
        .serial = (uint32_t)sphinx_get(data + 6, 4),
        .fate = { .outcome = data[10], .place = is_taken ? 0 : data[11] },
        .load = is_taken ? data[11] : 0,
        .rows = (size_t)sphinx_get(data + 12, 4),
        .count = (size_t)sphinx_get(data + 16, 4),
    };
    /* so that no length that is computed from them overflows */
    return header->rows > PKI_ID_MAX || header->count > PKI_ID_MAX ? "the batch is too large"
                                                                   : NULL;
}

void sphinx_reports_add(sphinx_reports_t *reports, sphinx_core_t *core,
                        const sphinx_report_t *report)
{
    reports->kept[reports->written++ % SPHINX_REPORTS_MAX] = *report;
    if (reports->written - reports->read > SPHINX_REPORTS_MAX) {
        reports->read++;
    }
    if (report->fate.outcome == SPHINX_OUTCOME_TAKEN) {
        core->stats.rounds++;
    }
    else {
        core->stats.rounds_missed++;
    }
}

bool sphinx_reports_take(sphinx_reports_t *reports, sphinx_report_t *report)
{
    if (reports->read == reports->written) {
        return false;
    }
    *report = reports->kept[reports->read++ % SPHINX_REPORTS_MAX];
    return true;
}
