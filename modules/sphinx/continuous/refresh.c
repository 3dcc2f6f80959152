/* SPDX-License-Identifier: LGPL-2.1-only */

/* The exchange that gets a directory's serial, and its blocks, from a clock.
 *
 * request  | 0x04 | asker's id (2) | start of its key (8) | nonce (8) | after (4) | offset (4) |
 *          | zeros |
 *
 * answer   | 0x05 | nonce (8) | known (1) | serial (4) | size (4) | bytes |
 *
 * An answer is never longer than its request. Nothing here is authenticated: a directory has its
 * signatures, and whoever sees the nonce could as well drop the answer. */

#include <string.h>

#include "core/update.h"
#include "internal.h"

#define KEY_START_SIZE 8
#define REQUEST_ID     1
#define REQUEST_KEY    3
#define REQUEST_NONCE  (REQUEST_KEY + KEY_START_SIZE)
#define REQUEST_AFTER  (REQUEST_NONCE + SPHINX_REFRESH_NONCE_SIZE)
#define REQUEST_OFFSET (REQUEST_AFTER + 4)
#define REQUEST_SIZE   (REQUEST_OFFSET + 4)
#define ANSWER_NONCE   1
#define ANSWER_KNOWN   (ANSWER_NONCE + SPHINX_REFRESH_NONCE_SIZE)
#define ANSWER_SERIAL  (ANSWER_KNOWN + 1)
#define ANSWER_WHOLE   (ANSWER_SERIAL + 4)
#define ANSWER_SIZE    (ANSWER_WHOLE + 4)

#define NO_BYTES UINT32_MAX /* the offset of a request for the serial alone */

static uint32_t _refresh_ms(const sphinx_continuous_t *engine)
{
    return 1000 * engine->core->directory->params.refresh_s;
}

/* from half of `refresh_s` to all of it, where that is shorter than `most_ms` */
static uint64_t _draw_due(const sphinx_continuous_t *engine, uint64_t now, uint32_t most_ms)
{
    uint32_t gap = (uint32_t)sphinx_earlier(_refresh_ms(engine), most_ms);

    return gap ? now + gap / 2 + sphinx_draw_jitter(gap / 2) : SPHINX_NEVER;
}

void sphinx_refresh_start(sphinx_continuous_t *engine, uint64_t now)
{
    engine->refresh.tries = 0;
    engine->refresh.clock = 0;
    engine->refresh.stranger = false;
    engine->refresh.due = _draw_due(engine, now, SPHINX_REFRESH_FIRST_MS);
}

void sphinx_refresh_follow(sphinx_continuous_t *engine, uint64_t now)
{
    engine->refresh.stranger = false;
    if (engine->refresh.due > now + _refresh_ms(engine)) {
        engine->refresh.due = _draw_due(engine, now, UINT32_MAX);
    }
}

void sphinx_refresh_probe(sphinx_continuous_t *engine)
{
    sphinx_refresh_t *refresh = &engine->refresh;

    /* one transmission is enough, as the next missing time will bring the next */
    if (refresh->tries == 0 || !_refresh_ms(engine)) {
        refresh->tries = 0;
        refresh->clock = 0;
        refresh->due = 0;
    }
}

uint64_t sphinx_refresh_deadline(const sphinx_continuous_t *engine)
{
    const sphinx_refresh_t *refresh = &engine->refresh;
    uint32_t after, offset;

    if (refresh->clock && refresh->tries == 0 &&
        sphinx_update_next(engine->core, &after, &offset)) {
        return refresh->block_due;
    }
    return refresh->due;
}

static bool _prepare(sphinx_continuous_t *engine, uint64_t now)
{
    sphinx_refresh_t *refresh = &engine->refresh;
    uint32_t after, offset;

    /* A fetch stays with its clock, but not for ever: that one may be feeding it slowly. */
    if (!sphinx_update_next(engine->core, &after, &offset) || now >= refresh->stay_ends ||
        !pki_by_id(engine->core->directory, refresh->clock)) {
        const pki_node_t *clock = sphinx_draw_node(engine, PKI_ROLE_CLOCK, engine->core->self->id);
        refresh->clock = clock ? clock->id : 0;
        refresh->stay_ends = now + _refresh_ms(engine);
        offset = NO_BYTES;
    }
    refresh->after = after;
    refresh->offset = offset;
    return refresh->clock && sphinx_random(refresh->nonce, sizeof(refresh->nonce)) == 0;
}

bool sphinx_refresh_step(sphinx_continuous_t *engine, uint64_t now, sphinx_output_t *out)
{
    sphinx_refresh_t *refresh = &engine->refresh;
    const sphinx_core_t *core = engine->core;
    uint8_t *request = refresh->datagram;

    if (sphinx_refresh_deadline(engine) > now) {
        return false;
    }
    const bool ready =
        refresh->tries == 0 ? _prepare(engine, now) : refresh->tries < SPHINX_REFRESH_TRIES;
    const pki_node_t *clock = pki_by_id(core->directory, refresh->clock);
    if (!ready || !clock) {
        refresh->due =
            _draw_due(engine, now, refresh->tries ? SPHINX_REFRESH_PAUSE_MS : UINT32_MAX);
        refresh->tries = 0;
        refresh->clock = 0;
        return true;
    }
    uint32_t wait = core->directory->params.link_ms << ++refresh->tries;
    refresh->due = _refresh_ms(engine) ? now + wait + sphinx_draw_jitter(wait) : SPHINX_NEVER;

    memset(request, 0, sizeof(refresh->datagram));
    request[0] = SPHINX_TYPE_BLOCK_REQUEST;
    sphinx_put(&request[REQUEST_ID], core->self->id, 2);
    memcpy(&request[REQUEST_KEY], core->self->public_key, KEY_START_SIZE);
    memcpy(&request[REQUEST_NONCE], refresh->nonce, sizeof(refresh->nonce));
    sphinx_put(&request[REQUEST_AFTER], refresh->after, 4);
    sphinx_put(&request[REQUEST_OFFSET], refresh->offset, 4);
    out->datagram = request;
    out->length = refresh->offset == NO_BYTES ? REQUEST_SIZE : sizeof(refresh->datagram);
    out->to = clock->endpoint;
    return true;
}

void sphinx_refresh_answer(sphinx_continuous_t *engine, uint64_t now, const uint8_t *answer,
                           size_t length, sphinx_output_t *out)
{
    sphinx_refresh_t *refresh = &engine->refresh;
    sphinx_core_t *core = engine->core;

    if (length < ANSWER_SIZE || length > sizeof(refresh->datagram)) {
        sphinx_drop(core, SPHINX_DROP_malformed, out);
        return;
    }
    if (refresh->tries == 0 ||
        memcmp(&answer[ANSWER_NONCE], refresh->nonce, sizeof(refresh->nonce)) != 0) {
        sphinx_drop(core, SPHINX_DROP_stray_block, out);
        return;
    }
    const sphinx_block_t block = {
        .serial = (uint32_t)sphinx_get(&answer[ANSWER_SERIAL], 4),
        .size = (uint32_t)sphinx_get(&answer[ANSWER_WHOLE], 4),
        .offset = refresh->offset,
        .data = &answer[ANSWER_SIZE],
        .length = length - ANSWER_SIZE,
    };
    refresh->tries = 0;
    refresh->due = _draw_due(engine, now, UINT32_MAX);
    refresh->block_due =
        now + core->options.pace_ms + sphinx_draw_jitter(core->options.pace_ms + 1);
    if (!answer[ANSWER_KNOWN] && !refresh->stranger) {
        out->event.kind = SPHINX_EVENT_STRANGER;
    }
    refresh->stranger = !answer[ANSWER_KNOWN];
    sphinx_update_heard(core, block.size && _refresh_ms(engine) ? block.serial : 0);
    const bool filled =
        length == sizeof(refresh->datagram) || block.offset + block.length == block.size;
    if (block.offset == NO_BYTES) {
        return;
    }
    /* what another clock has begun may not fit this one's bytes: then it starts again at once */
    const int res = sphinx_update_take(core, &block);
    if (res == -EAGAIN ? block.offset == 0 : res != 0 || !filled) {
        refresh->clock = 0;
        refresh->due = _draw_due(engine, now, SPHINX_REFRESH_PAUSE_MS);
    }
}

static bool _knows(const pki_directory_t *dir, const uint8_t *request)
{
    const pki_node_t *asker =
        dir ? pki_by_id(dir, (unsigned)sphinx_get(&request[REQUEST_ID], 2)) : NULL;

    return asker && memcmp(asker->public_key, &request[REQUEST_KEY], KEY_START_SIZE) == 0;
}

void sphinx_refresh_request(sphinx_continuous_t *engine, const pki_endpoint_t *from,
                            const uint8_t *request, size_t length, sphinx_output_t *out)
{
    sphinx_core_t *core = engine->core;
    uint8_t *answer = engine->refresh.datagram;
    sphinx_block_t block = { 0 };

    if (length < REQUEST_SIZE || length > sizeof(engine->refresh.datagram)) {
        sphinx_drop(core, SPHINX_DROP_malformed, out);
        return;
    }
    if (!SPHINX_PLAYS(core, PKI_ROLE_CLOCK)) {
        sphinx_drop(core, SPHINX_DROP_wrong_role, out);
        return;
    }
    const bool known = _knows(core->directory, request) || _knows(core->next, request);
    if (known) {
        sphinx_update_serve(core, (uint32_t)sphinx_get(&request[REQUEST_AFTER], 4),
                            (uint32_t)sphinx_get(&request[REQUEST_OFFSET], 4), length - ANSWER_SIZE,
                            &block);
    }
    answer[0] = SPHINX_TYPE_BLOCK_ANSWER;
    memcpy(&answer[ANSWER_NONCE], &request[REQUEST_NONCE], SPHINX_REFRESH_NONCE_SIZE);
    answer[ANSWER_KNOWN] = known;
    sphinx_put(&answer[ANSWER_SERIAL], block.serial, 4);
    sphinx_put(&answer[ANSWER_WHOLE], block.size, 4);
    if (block.length > 0) {
        memcpy(&answer[ANSWER_SIZE], block.data, block.length);
        core->stats.blocks_served++;
    }
    out->datagram = answer;
    out->length = ANSWER_SIZE + block.length;
    out->to = *from;
}
