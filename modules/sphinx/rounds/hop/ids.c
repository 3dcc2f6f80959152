/* SPDX-License-Identifier: LGPL-2.1-only */

#include <stdlib.h>
#include <string.h>

#include "batch.h"
#include "ids.h"

#define FIRST_ROOM 1024

void sphinx_ids_clear(sphinx_ids_t *ids)
{
    free(ids->ring);
    free(ids->buckets);
    sphinx_erase(ids->answers, ids->core->options.answers * sizeof(*ids->answers));
    *ids = (sphinx_ids_t){ .core = ids->core, .least = ids->least };
}

/* Senders choose their ids. The secret factor keeps them from crowding one bucket. */
static uint32_t *_bucket(const sphinx_ids_t *ids, const sphinx_id_t *id)
{
    uint64_t hash = sphinx_get(id->bytes, SPHINX_ID_SIZE) * (ids->factor | 1);

    return &ids->buckets[hash >> (64 - __builtin_ctzll(ids->room))];
}

static sphinx_known_t *_at(const sphinx_ids_t *ids, size_t age)
{
    return &ids->ring[(ids->oldest + age) & (ids->room - 1)];
}

sphinx_known_t *sphinx_ids_find(const sphinx_ids_t *ids, const sphinx_id_t *id)
{
    uint32_t link = ids->count ? *_bucket(ids, id) : 0;

    while (link && memcmp(&ids->ring[link - 1].id, id, sizeof(*id)) != 0) {
        link = ids->ring[link - 1].next;
    }
    return link ? &ids->ring[link - 1] : NULL;
}

static sphinx_known_t *_append(sphinx_ids_t *ids, sphinx_known_t value)
{
    sphinx_known_t *known = _at(ids, ids->count++);
    uint32_t *bucket = _bucket(ids, &value.id);

    *known = value;
    known->next = *bucket;
    *bucket = (uint32_t)(known - ids->ring) + 1;
    return known;
}

static void _forget_oldest(sphinx_ids_t *ids)
{
    const sphinx_known_t *oldest = _at(ids, 0);
    uint32_t *link = _bucket(ids, &oldest->id);

    while (&ids->ring[*link - 1] != oldest) {
        link = &ids->ring[*link - 1].next;
    }
    *link = oldest->next;
    ids->oldest = (ids->oldest + 1) & (ids->room - 1);
    ids->count--;
}

static bool _grow(sphinx_ids_t *ids)
{
    sphinx_ids_t larger = *ids;

    larger.room = ids->room ? 2 * ids->room : FIRST_ROOM;
    larger.count = larger.oldest = 0;
    larger.ring = calloc(larger.room, sizeof(*larger.ring));
    larger.buckets = calloc(larger.room, sizeof(*larger.buckets));
    if (!larger.ring || !larger.buckets || sphinx_random(&larger.factor, sizeof(larger.factor))) {
        free(larger.ring);
        free(larger.buckets);
        return false;
    }
    for (size_t age = 0; age < ids->count; age++) {
        _append(&larger, *_at(ids, age));
    }
    free(ids->ring);
    free(ids->buckets);
    *ids = larger;
    return true;
}

sphinx_known_t *sphinx_ids_add(sphinx_ids_t *ids, const sphinx_id_t *id)
{
    if (ids->count && ids->count >= ids->least) {
        _forget_oldest(ids);
    }
    if (ids->count == ids->room && !_grow(ids)) {
        return NULL;
    }
    return _append(ids, (sphinx_known_t){ .id = *id, .status = SPHINX_ANSWER_LOST });
}

void sphinx_ids_remember(const sphinx_ids_t *ids, const sphinx_id_t *id)
{
    sphinx_fact_t fact = { .kind = SPHINX_FACT_DELIVERED };

    memcpy(fact.value, id, sizeof(*id));
    sphinx_remember(ids->core, &fact);
}

void sphinx_ids_export(const sphinx_ids_t *ids)
{
    for (size_t age = 0; age < ids->count; age++) {
        sphinx_ids_remember(ids, &_at(ids, age)->id);
    }
}

void sphinx_ids_keep_answer(sphinx_ids_t *ids, sphinx_known_t *known, pki_bytes_t message,
                            pki_bytes_t answer)
{
    const size_t room = ids->core->options.answers;

    if (room == 0 || (!ids->answers && !(ids->answers = calloc(room, sizeof(*ids->answers))))) {
        return;
    }
    sphinx_answer_t *kept = &ids->answers[ids->answer_next];
    known->slot = (uint32_t)ids->answer_next;
    ids->answer_next = (ids->answer_next + 1) % room;
    sphinx_wipe(kept, sizeof(*kept));
    if (sphinx_digest(&known->id, message.data, message.length, kept->digest) == 0) {
        kept->id = known->id;
        kept->length = (uint8_t)answer.length;
        memcpy(kept->data, answer.data, answer.length);
    }
}

const sphinx_answer_t *sphinx_ids_answer(const sphinx_ids_t *ids, const sphinx_known_t *known,
                                         pki_bytes_t message)
{
    uint8_t digest[SPHINX_DIGEST_SIZE];

    if (!ids->answers || known->status != SPHINX_ANSWER_LOST) {
        return NULL;
    }
    const sphinx_answer_t *kept = &ids->answers[known->slot];
    bool fits = kept->length && sphinx_equal(&kept->id, &known->id, sizeof(kept->id)) &&
                sphinx_digest(&known->id, message.data, message.length, digest) == 0 &&
                sphinx_equal(digest, kept->digest, sizeof(digest));
    return fits ? kept : NULL;
}
