/* SPDX-License-Identifier: LGPL-2.1-only */

#include <stdlib.h>
#include <string.h>

#include "batch.h"

#define RANKS_AT_ONCE 512

void sphinx_erase(void *block, size_t size)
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
        .rows.stride = sphinx_row_stride(sphinx_round_packet_size(round)),
    };
    batch->entries = calloc(capacity + 1, sizeof(*batch->entries));
    batch->rows.memory = calloc(capacity + 1, batch->rows.stride);
    batch->origins = calloc(capacity + 1, sizeof(*batch->origins));
    if (!batch->entries || !batch->rows.memory || !batch->origins) {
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
    sphinx_erase(batch->entries, batch->count * sizeof(*batch->entries));
    sphinx_erase(batch->rows.memory, batch->count * batch->rows.stride);
    sphinx_erase(batch->origins, batch->count * sizeof(*batch->origins));
    sphinx_erase(batch, sizeof(*batch));
}

void sphinx_batch_add(sphinx_batch_t *batch, const uint8_t *packet, size_t position,
                      unsigned sender)
{
    memcpy(sphinx_row(batch->rows, batch->count)->bytes, packet,
           sphinx_round_packet_size(&batch->round));
    batch->entries[batch->count++] =
        (sphinx_entry_t){ .position = (uint32_t)position, .sender = (uint16_t)sender };
}

size_t sphinx_batch_compact(sphinx_batch_t *batch)
{
    const size_t before = batch->count;

    batch->count = 0;
    for (size_t i = 0; i < before; i++) {
        if (batch->entries[i].state != SPHINX_PACKET_WITHHELD) {
            memmove(sphinx_row(batch->rows, batch->count), sphinx_row(batch->rows, i),
                    batch->rows.stride);
            batch->entries[batch->count++] = batch->entries[i];
        }
    }
    return before - batch->count;
}

bool sphinx_batch_drop_key(sphinx_batch_t *batch)
{
    bool had_key = batch->key != 0;

    sphinx_key_destroy(batch->key);
    batch->key = 0;
    return had_key;
}

int sphinx_batch_set_key(sphinx_batch_t *batch, const uint8_t key[PKI_KEY_SIZE])
{
    sphinx_batch_drop_key(batch);
    return sphinx_key_import(batch->round.suite, key, &batch->key);
}

void sphinx_batch_refuse(sphinx_batch_t *batch)
{
    batch->refused = true;
}

void sphinx_batch_tally(const sphinx_batch_t *batch, uint32_t counts[SPHINX_PACKET_STATES])
{
    memset(counts, 0, SPHINX_PACKET_STATES * sizeof(*counts));
    for (size_t i = 0; i < batch->count; i++) {
        counts[batch->entries[i].state]++;
    }
}

void sphinx_batch_withhold(sphinx_batch_t *batch)
{
    for (size_t i = 0; i < batch->count; i++) {
        if (batch->entries[i].state == SPHINX_PACKET_GOOD) {
            batch->entries[i].state = SPHINX_PACKET_WITHHELD;
        }
    }
}

/* The hop keys are sorted by their first 63 bits, in a way that shows nothing of them. Two honest
 * packets of the largest batch share those once in 2^34 rounds, and one then gets noise. */
bool sphinx_batch_sift(sphinx_batch_t *batch)
{
    sphinx_rows_t rows = { .stride = sphinx_row_stride(0) };
    size_t good = 0;

    rows.memory = calloc(batch->count + 1, rows.stride);
    if (!rows.memory) {
        return false;
    }
    for (size_t i = 0; i < batch->count; i++) {
        if (batch->entries[i].state == SPHINX_PACKET_GOOD) {
            sphinx_row(rows, good)->rank = sphinx_get(batch->entries[i].opened.key, 8) >> 1;
            sphinx_row(rows, good++)->origin = i;
        }
    }
    sphinx_rows_sort(rows, good);
    for (size_t i = 1; i < good; i++) {
        if (sphinx_row(rows, i)->rank == sphinx_row(rows, i - 1)->rank) {
            batch->entries[sphinx_row(rows, i)->origin].state = SPHINX_PACKET_COPY;
        }
    }
    sphinx_erase(rows.memory, good * rows.stride);
    return true;
}

/* Two equal ranks, which the largest batch has once in 2^34 rounds, keep some order of those two */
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

bool sphinx_batch_shuffle(sphinx_batch_t *batch, uint8_t *out)
{
    const sphinx_rows_t rows = batch->rows;
    size_t size = sphinx_round_packet_size(&batch->round);
    size_t good = 0;

    for (size_t i = 0; i < batch->count; i++) {
        if (batch->entries[i].state == SPHINX_PACKET_GOOD) {
            sphinx_row_t *row = sphinx_row(rows, good++);
            memmove(row->bytes, sphinx_row(rows, i)->bytes, size);
            row->origin = i;
        }
    }
    if (!_draw_ranks(rows, good)) {
        return false;
    }
    sphinx_rows_sort(rows, good);
    for (size_t i = 0; i < good; i++) {
        batch->origins[i] = (uint32_t)sphinx_row(rows, i)->origin;
        memcpy(out + i * size, sphinx_row(rows, i)->bytes, size);
    }
    sphinx_erase(rows.memory, batch->count * rows.stride);
    batch->rows.memory = NULL;
    batch->passed = good;
    return true;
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
    sphinx_erase(rows.memory, batch->passed * rows.stride);
    return true;
}
