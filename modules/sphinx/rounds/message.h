/* SPDX-License-Identifier: LGPL-2.1-only */

#pragma once

/* The requests and responses between gateways, mixes and the server. docs/specs/cascade.md defines
 * them.
 *
 * header   | version (1) | kind (1) | round (4) | members' serial (4) | outcome (1) |
 *          | place, or with "taken" the load (1) | rows (4) | count (4) |
 *
 *                          each of `rows`                      then    each of `count`
 *   a gateway's request    | id (2) | flags (1) |                      | id | flags | submission |
 *   a request to a mix     | admitted (1) | mark (5) |         sums    a packet
 *   one to the server      none                                        a packet
 *   a response to a mix    a ticket                                    a reply
 *   one to a gateway       | id (2) | mark (5) | ticket (8) |          a reply
 */

#include "rounds/format/member.h"
#include "rounds/wired.h"

#define SPHINX_WIRED_VERSION     2
#define SPHINX_WIRED_HEADER_SIZE 20

#define SPHINX_HAIL_SIZE       3 /* a row of a gateway's request, and the start of an entry */
#define SPHINX_GROUP_ROW_SIZE  (1 + SPHINX_MARK_SIZE)
#define SPHINX_TICKET_ROW_SIZE (2 + SPHINX_MARK_SIZE + SPHINX_TICKET_SIZE)

typedef struct {
    uint8_t kind; /* SPHINX_WIRED_REQUEST or SPHINX_WIRED_RESPONSE */
    uint32_t round;
    uint32_t serial;
    sphinx_fate_t fate;
    uint8_t load;
    size_t rows;
    size_t count;
} sphinx_header_t;

void sphinx_header_write(const sphinx_header_t *header, uint8_t out[SPHINX_WIRED_HEADER_SIZE]);

/* Returns NULL, or why the message is not one of this kind */
const char *sphinx_header_read(sphinx_wired_kind_t kind, const uint8_t *data, size_t length,
                               sphinx_header_t *header);

/* The latest rounds that have ended, until the host has read them */
typedef struct {
    sphinx_report_t kept[SPHINX_REPORTS_MAX];
    uint32_t written;
    uint32_t read;
} sphinx_reports_t;

/* Also counts the round, as one that has got through or as one that is missed */
void sphinx_reports_add(sphinx_reports_t *reports, sphinx_core_t *core,
                        const sphinx_report_t *report);

bool sphinx_reports_take(sphinx_reports_t *reports, sphinx_report_t *report);
