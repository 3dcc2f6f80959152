/* SPDX-License-Identifier: LGPL-2.1-only */

/* The parsers of rounds by themselves, which is thousands of times faster than through a network.
 * What one accepts must lie within the input, and be written again as the same bytes. */

#include <string.h>

#include "rounds/format/datagram.h"
#include "rounds/message.h"
#include "subject.h"

static const uint8_t _zeros[SPHINX_KEY_SIZE];

static void _datagram(const uint8_t *data, size_t length)
{
    uint8_t again[SPHINX_EXCHANGE_MAX];
    uint8_t answer_key[SPHINX_ANSWER_KEY_SIZE];
    sphinx_gateway_answer_t answer;
    sphinx_query_t query;
    const uint8_t *field;

    if ((field = sphinx_seek_read(data, length, _zeros))) {
        sphinx_offer_write(field, _zeros, again);
        REQUIRE(length == SPHINX_SEEK_SIZE && sphinx_offer_read(again, length, field));
    }
    if ((field = sphinx_offer_read(data, length, _zeros))) {
        sphinx_offer_write(_zeros, field, again);
        REQUIRE(length == SPHINX_SEEK_SIZE && memcmp(again, data, length) == 0);
    }
    if (sphinx_query_read(data, length, &query)) {
        memset(again, 0, sizeof(again));
        REQUIRE(sphinx_query_write(&query, _zeros, again, answer_key) == length);
        REQUIRE(memcmp(again, data, SPHINX_UPLOAD_HEAD - 1) == 0);
        REQUIRE(sphinx_query_check(again, length, _zeros, answer_key));
    }
    if (sphinx_answer_read(data, length, &answer)) {
        REQUIRE(sphinx_answer_write(&answer, _zeros, again) == length);
        REQUIRE(memcmp(again, data, length - SPHINX_MEMBER_MAC_SIZE) == 0);
        REQUIRE(sphinx_answer_check(again, length, _zeros));
    }
}

static void _header(sphinx_wired_kind_t kind, const uint8_t *data, size_t length)
{
    uint8_t again[SPHINX_WIRED_HEADER_SIZE];
    sphinx_header_t header;

    if (!sphinx_header_read(kind, data, length, &header)) {
        REQUIRE(header.rows <= PKI_ID_MAX && header.count <= PKI_ID_MAX);
        sphinx_header_write(&header, again);
        REQUIRE(memcmp(again, data, sizeof(again)) == 0);
    }
}

static void _records(const uint8_t *data, size_t length)
{
    uint8_t again[SPHINX_RECORD_SIZE(UINT8_MAX)];
    sphinx_record_t record;

    for (int size; (size = sphinx_record_read(data, length, &record)) > 0; data += size) {
        REQUIRE((size_t)size <= length && sphinx_record_write(&record, again) == (size_t)size);
        REQUIRE(memcmp(again, data, (size_t)size) == 0);
        length -= (size_t)size;
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t length)
{
    REQUIRE(!sphinx_crypto_init());
    _datagram(data, length);
    _header(SPHINX_WIRED_REQUEST, data, length);
    _header(SPHINX_WIRED_RESPONSE, data, length);
    _records(data, length);
    return 0;
}
