/* SPDX-License-Identifier: LGPL-2.1-only */

#include <string.h>

#include "core/deliveries.h"

void sphinx_deliveries_init(sphinx_deliveries_t *all, sphinx_core_t *core, bool *ok)
{
    *all = (sphinx_deliveries_t){ .core = core };
    all->ids = sphinx_allocate(core, core->options.ids * sizeof(*all->ids), ok);
    all->answers = sphinx_allocate(core, core->options.answers * sizeof(*all->answers), ok);
}

int sphinx_digest(const sphinx_id_t *id, const uint8_t *data, size_t length,
                  uint8_t digest[SPHINX_DIGEST_SIZE])
{
    uint8_t key[SPHINX_KEY_SIZE] = { 0 };
    uint8_t mac[SPHINX_KEY_SIZE];

    memcpy(key, id, sizeof(*id));
    int res = sphinx_hmac(key, sizeof(key), data, length, mac);
    memcpy(digest, mac, SPHINX_DIGEST_SIZE);
    return res;
}

/* Reads every entry, and compares words, as a Linux server has thousands. */
static sphinx_delivery_t *_find(const sphinx_deliveries_t *all, const sphinx_id_t *id)
{
    sphinx_delivery_t *found = NULL;
    uint32_t head, tail;

    memcpy(&head, &id->bytes[0], 4);
    memcpy(&tail, &id->bytes[SPHINX_ID_SIZE - 4], 4);
    for (size_t i = 0; i < all->ids_stored; i++) {
        uint32_t a, b;
        memcpy(&a, &all->ids[i].id.bytes[0], 4);
        memcpy(&b, &all->ids[i].id.bytes[SPHINX_ID_SIZE - 4], 4);
        if (((a ^ head) | (b ^ tail)) == 0) {
            found = &all->ids[i];
        }
    }
    return found;
}

static bool _store(sphinx_deliveries_t *all, const sphinx_id_t *id)
{
    size_t capacity = all->core->options.ids;

    if (_find(all, id)) {
        return false;
    }
    all->ids[all->id_next] = (sphinx_delivery_t){ *id, SPHINX_ANSWER_LOST };
    all->id_next = (all->id_next + 1) % capacity;
    all->ids_stored += all->ids_stored < capacity;
    return true;
}

static void _remember(const sphinx_deliveries_t *all, const sphinx_id_t *id)
{
    sphinx_fact_t fact = { .kind = SPHINX_FACT_DELIVERED };

    memcpy(fact.value, id, sizeof(*id));
    sphinx_remember(all->core, &fact);
}

bool sphinx_deliveries_add(sphinx_deliveries_t *all, const sphinx_id_t *id)
{
    if (!_store(all, id)) {
        return false;
    }
    _remember(all, id);
    return true;
}

void sphinx_deliveries_answer(sphinx_deliveries_t *all, const sphinx_id_t *id,
                              const uint8_t digest[SPHINX_DIGEST_SIZE],
                              sphinx_answer_status_t status, const uint8_t *data, size_t length)
{
    if (length == 0) {
        sphinx_delivery_t *delivery = _find(all, id);
        if (delivery) {
            delivery->status = (uint8_t)status;
        }
        return;
    }
    sphinx_answer_t *answer = &all->answers[all->answer_next];
    all->answer_next = (all->answer_next + 1) % all->core->options.answers;
    sphinx_wipe(answer, sizeof(*answer));
    answer->id = *id;
    answer->length = (uint8_t)length;
    memcpy(answer->digest, digest, SPHINX_DIGEST_SIZE);
    memcpy(answer->data, data, length);
}

int sphinx_deliveries_find(const sphinx_deliveries_t *all, const sphinx_id_t *id,
                           const uint8_t digest[SPHINX_DIGEST_SIZE], const sphinx_answer_t **answer)
{
    const sphinx_delivery_t *delivery = _find(all, id);
    const sphinx_answer_t *kept = NULL;

    for (size_t i = 0; i < all->core->options.answers; i++) {
        if (all->answers[i].length > 0 && sphinx_equal(&all->answers[i].id, id, sizeof(*id))) {
            kept = &all->answers[i];
        }
    }
    *answer = NULL;
    if (!kept) {
        return delivery ? delivery->status : SPHINX_ANSWER_LOST;
    }
    if (!sphinx_equal(kept->digest, digest, SPHINX_DIGEST_SIZE)) {
        return -EEXIST;
    }
    *answer = kept;
    return SPHINX_ANSWER_COMPLETE;
}

void sphinx_deliveries_import(sphinx_deliveries_t *all, const sphinx_fact_t *fact)
{
    sphinx_id_t id;

    if (fact->kind == SPHINX_FACT_DELIVERED && all->ids) {
        memcpy(&id, fact->value, sizeof(id));
        _store(all, &id);
    }
}

void sphinx_deliveries_export(const sphinx_deliveries_t *all)
{
    size_t capacity = all->core->options.ids;

    for (size_t age = all->ids_stored; age > 0; age--) {
        _remember(all, &all->ids[(all->id_next + capacity - age) % capacity].id);
    }
}
