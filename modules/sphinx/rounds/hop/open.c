/* SPDX-License-Identifier: LGPL-2.1-only */

/* Opening a batch's packets, a chunk at a time. Nearly all of the work is scalar multiplications,
 * and with X25519 those of a chunk run side by side. */

#include <string.h>

#include "batch.h"
#include "psa_sodium/many.h"

#define CHUNK PSA_SODIUM_MANY_MAX

typedef struct {
    size_t count;
    int results[CHUNK];
    uint8_t alphas[CHUNK][SPHINX_KEY_SIZE];
    uint8_t secrets[CHUNK][SPHINX_KEY_SIZE];
    uint8_t blindings[CHUNK][SPHINX_KEY_SIZE];
} chunk_t;

static void _agree(const sphinx_batch_t *batch, chunk_t *chunk)
{
    if (sphinx_is_p256(batch->round.suite)) {
        for (size_t i = 0; i < chunk->count; i++) {
            chunk->results[i] =
                sphinx_agree(batch->round.suite, batch->key, chunk->alphas[i], chunk->secrets[i]);
        }
        return;
    }
    bool failed = psa_sodium_agree_many(batch->key, chunk->secrets, chunk->alphas, chunk->count);
    for (size_t i = 0; i < chunk->count; i++) {
        if (failed) {
            chunk->results[i] = SPHINX_ERR_CRYPTO;
        }
        else if (sphinx_is_zero(chunk->secrets[i], SPHINX_KEY_SIZE)) {
            chunk->results[i] = -EINVAL; /* alpha has a small order */
        }
    }
}

static void _blind(const sphinx_batch_t *batch, chunk_t *chunk)
{
    if (!sphinx_is_p256(batch->round.suite)) {
        psa_sodium_x25519_many(chunk->alphas, chunk->blindings, chunk->alphas, chunk->count);
        return;
    }
    for (size_t i = 0; i < chunk->count; i++) {
        if (chunk->results[i] == 0) {
            chunk->results[i] = sphinx_scalarmult(batch->round.suite, chunk->blindings[i],
                                                  chunk->alphas[i], chunk->alphas[i]);
        }
    }
}

static sphinx_packet_state_t _state_after(int res)
{
    switch (res) {
    case 0:
        return SPHINX_PACKET_GOOD;
    case -EINVAL:
        return SPHINX_PACKET_BAD_ALPHA;
    case -EBADMSG:
        return SPHINX_PACKET_BAD_MAC;
    default:
        return SPHINX_PACKET_UNOPENED;
    }
}

static void _open_chunk(sphinx_batch_t *batch, size_t first, size_t count)
{
    chunk_t chunk = { .count = count };
    sphinx_entry_t *entries = batch->entries + first;

    for (size_t i = 0; i < count; i++) {
        memcpy(chunk.alphas[i], sphinx_row(batch->rows, first + i)->bytes, SPHINX_KEY_SIZE);
    }
    _agree(batch, &chunk);
    for (size_t i = 0; i < count; i++) {
        if (chunk.results[i] == 0) {
            memcpy(entries[i].opened.key, chunk.secrets[i], SPHINX_KEY_SIZE);
            chunk.results[i] = sphinx_round_peel(&batch->round, batch->place, entries[i].sender,
                                                 sphinx_row(batch->rows, first + i)->bytes,
                                                 &entries[i].opened, chunk.blindings[i]);
        }
    }
    if (batch->place < batch->round.mixes) {
        _blind(batch, &chunk);
    }
    for (size_t i = 0; i < count; i++) {
        memcpy(sphinx_row(batch->rows, first + i)->bytes, chunk.alphas[i], SPHINX_KEY_SIZE);
        entries[i].state = _state_after(chunk.results[i]);
        if (chunk.results[i]) {
            sphinx_wipe(&entries[i].opened, sizeof(entries[i].opened));
        }
    }
    sphinx_wipe(&chunk, sizeof(chunk));
}

void sphinx_batch_open(sphinx_batch_t *batch, size_t first, size_t count)
{
    if (!batch->key || first >= batch->count) {
        return;
    }
    const size_t end = first + (size_t)sphinx_earlier(count, batch->count - first);
    for (; first < end; first += CHUNK) {
        _open_chunk(batch, first, (size_t)sphinx_earlier(end - first, CHUNK));
    }
}
