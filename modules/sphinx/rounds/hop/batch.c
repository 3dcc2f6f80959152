/* SPDX-License-Identifier: LGPL-2.1-only */

#include <stdlib.h>
#include <string.h>

#include "batch.h"

#define RANKS_AT_ONCE 512

_Static_assert(SPHINX_WIRED_HEADER_SIZE <= sizeof(sphinx_row_t), "a request fits its rows");

static void _erase(void *block, size_t size)
{
    if (block) {
        sphinx_wipe(block, size);
        free(block);
    }
}

sphinx_batch_t *sphinx_batch_create(const sphinx_round_t *round, unsigned place, size_t capacity)
{
    sphinx_batch_t *batch = calloc(1, sizeof(*batch));

    if (!batch) {
        return NULL;
    }
    *batch = (sphinx_batch_t){
        .round = *round,
        .place = place,
        .capacity = capacity,
        .rows.stride = sphinx_row_stride(sphinx_round_packet_size(round, place)),
        .table_bits = 1,
    };
    while (((size_t)1 << batch->table_bits) <= 2 * capacity) {
        batch->table_bits++;
    }
    batch->entries = calloc(capacity + 1, sizeof(*batch->entries));
    batch->rows.memory = calloc(capacity + 1, batch->rows.stride);
    batch->origins = calloc(capacity + 1, sizeof(*batch->origins));
    batch->table = calloc((size_t)1 << batch->table_bits, sizeof(*batch->table));
    if (!batch->entries || !batch->rows.memory || !batch->origins || !batch->table ||
        sphinx_random(&batch->table_key, sizeof(batch->table_key))) {
        sphinx_batch_destroy(batch);
        return NULL;
    }
    return batch;
}

void sphinx_batch_destroy(sphinx_batch_t *batch)
{
    if (!batch) {
        return;
    }
    sphinx_key_destroy(batch->key);
    _erase(batch->entries, batch->count * sizeof(*batch->entries));
    _erase(batch->rows.memory, batch->count * batch->rows.stride);
    _erase(batch->origins, batch->count * sizeof(*batch->origins));
    free(batch->table);
    _erase(batch, sizeof(*batch));
}

void sphinx_batch_add(sphinx_batch_t *batch, const uint8_t *packet, size_t position,
                      unsigned member)
{
    memcpy(sphinx_row(batch->rows, batch->count)->bytes, packet,
           sphinx_round_packet_size(&batch->round, batch->place));
    batch->entries[batch->count++] =
        (sphinx_entry_t){ .position = (uint32_t)position, .member = (uint16_t)member };
}

int sphinx_batch_set_key(sphinx_batch_t *batch, const uint8_t key[PKI_KEY_SIZE])
{
    sphinx_key_destroy(batch->key);
    batch->key = 0;
    return sphinx_key_import(batch->round.suite, key, &batch->key);
}

void sphinx_batch_open(sphinx_batch_t *batch, size_t first, size_t count)
{
    for (size_t i = first; batch->key && i < batch->count && i - first < count; i++) {
        sphinx_entry_t *entry = &batch->entries[i];
        int res = sphinx_round_open(&batch->round, batch->place, entry->member, batch->key,
                                    sphinx_row(batch->rows, i)->bytes, &entry->opened);

        entry->fate = res == 0          ? SPHINX_FATE_GOOD
                      : res == -EINVAL  ? SPHINX_FATE_BAD_ALPHA
                      : res == -EBADMSG ? SPHINX_FATE_BAD_MAC
                                        : SPHINX_FATE_UNOPENED;
    }
}

uint32_t *sphinx_batch_find(const sphinx_batch_t *batch, const uint8_t tag[SPHINX_ROUND_TAG_SIZE])
{
    /* Senders know their tags. The secret factor keeps them from crowding one corner. */
    size_t at = (sphinx_get(tag, 8) * (batch->table_key | 1)) >> (64 - batch->table_bits);

    while (batch->table[at] && !sphinx_equal(batch->entries[batch->table[at] - 1].opened.tag, tag,
                                             SPHINX_ROUND_TAG_SIZE)) {
        at = (at + 1) & (((size_t)1 << batch->table_bits) - 1);
    }
    return &batch->table[at];
}

void sphinx_batch_sift(sphinx_batch_t *batch)
{
    sphinx_key_destroy(batch->key);
    batch->key = 0;
    for (size_t i = 0; i < batch->count; i++) {
        sphinx_entry_t *entry = &batch->entries[i];
        if (entry->fate != SPHINX_FATE_GOOD) {
            continue;
        }
        uint32_t *cell = sphinx_batch_find(batch, entry->opened.tag);
        if (*cell) {
            entry->fate = SPHINX_FATE_COPY;
        }
        else {
            *cell = (uint32_t)i + 1;
        }
    }
    memset(batch->table, 0, sizeof(*batch->table) << batch->table_bits);
}

/* Two equal ranks, which a million rows have once in 2^24 batches, keep some order of those two */
static bool _draw_ranks(sphinx_rows_t rows, size_t count)
{
    uint64_t ranks[RANKS_AT_ONCE];
    bool drawn = true;

    for (size_t first = 0; drawn && first < count; first += RANKS_AT_ONCE) {
        size_t some = count - first < RANKS_AT_ONCE ? count - first : RANKS_AT_ONCE;

        drawn = sphinx_random(ranks, some * sizeof(*ranks)) == 0;
        for (size_t i = 0; drawn && i < some; i++) {
            sphinx_row(rows, first + i)->rank = ranks[i] >> 1;
        }
    }
    sphinx_wipe(ranks, sizeof(ranks));
    return drawn;
}

uint8_t *sphinx_batch_shuffle(sphinx_batch_t *batch)
{
    const sphinx_rows_t rows = batch->rows;
    size_t size = sphinx_round_packet_size(&batch->round, batch->place + 1);
    size_t good = 0;

    for (size_t i = 0; i < batch->count; i++) {
        if (batch->entries[i].fate == SPHINX_FATE_GOOD) {
            sphinx_row_t *row = sphinx_row(rows, good++);
            memmove(row->bytes, sphinx_row(rows, i)->bytes + SPHINX_MAC_SIZE, size);
            row->origin = i;
        }
    }
    if (!_draw_ranks(rows, good)) {
        return NULL;
    }
    const size_t used = batch->count * rows.stride;
    uint8_t *end = rows.memory + SPHINX_WIRED_HEADER_SIZE;
    sphinx_rows_sort(rows, good);
    /* the rows become the request where they are, which saves a copy of the whole batch */
    for (size_t i = 0; i < good; i++, end += size) {
        batch->origins[i] = (uint32_t)sphinx_row(rows, i)->origin;
        memmove(end, sphinx_row(rows, i)->bytes, size);
    }
    if (used) {
        sphinx_wipe(end, (size_t)(rows.memory + used - end));
    }
    batch->passed = good;
    batch->rows.memory = NULL;
    return rows.memory;
}

bool sphinx_batch_return(const sphinx_batch_t *batch, const uint8_t *replies, uint8_t *out)
{
    size_t size = sphinx_round_reply_size(&batch->round);
    sphinx_rows_t rows = { .stride = sphinx_row_stride(size) };

    rows.memory = calloc(batch->passed + 1, rows.stride);
    if (!rows.memory) {
        return false;
    }
    for (size_t i = 0; i < batch->passed; i++) {
        sphinx_row(rows, i)->rank = batch->origins[i];
        memcpy(sphinx_row(rows, i)->bytes, replies + i * size, size);
    }
    sphinx_rows_sort(rows, batch->passed);
    for (size_t i = 0; i < batch->passed; i++) {
        sphinx_row_t *row = sphinx_row(rows, i);
        const sphinx_entry_t *entry = &batch->entries[row->rank];

        if (sphinx_round_reply_layer(&batch->round, entry->opened.key, row->bytes) == 0) {
            memcpy(out + entry->position * size, row->bytes, size);
        }
    }
    _erase(rows.memory, batch->passed * rows.stride);
    return true;
}
