/* SPDX-License-Identifier: LGPL-2.1-only */

/* A board's tables: the sizes of sphinx/config.h, for the roles that are built. */

#include "continuous/state.h"
#include "internal.h"
#include "pki/cbor.h"
#include "rounds/sensor/sensor.h"

#define IS_HOP  (IS_USED(MODULE_SPHINX_MIX) || IS_USED(MODULE_SPHINX_SERVER))
#define POOL    (IS_HOP ? CONFIG_SPHINX_POOL_SIZE : CONFIG_SPHINX_CLIENT_POOL_SIZE)
#define TAGS    (IS_HOP ? CONFIG_SPHINX_TAGS_MAX : 0)
#define IDS     (IS_USED(MODULE_SPHINX_SERVER) ? CONFIG_SPHINX_IDS_MAX : 0)
#define ANSWERS (IS_USED(MODULE_SPHINX_SERVER) ? CONFIG_SPHINX_ANSWERS_MAX : 0)
#define MESSAGES                                                                                 \
    (IS_USED(MODULE_SPHINX_CLIENT) || IS_USED(MODULE_SPHINX_SENSOR) ? CONFIG_SPHINX_MESSAGES_MAX \
                                                                    : 0)
#define REPLY_KEYS (IS_USED(MODULE_SPHINX_CLIENT) ? CONFIG_SPHINX_REPLY_KEYS_MAX : 0)

/* what continuous/cascade/tables.c makes of those */
#define CLIENTS CONFIG_SPHINX_CLIENTS_MAX
#define CASCADE_ROOM                                                                               \
    SPHINX_CONTINUOUS_ROOM(                                                                        \
        IS_HOP ? CLIENTS + 1 : POOL, SPHINX_CELL_SIZE(SPHINX_PACKET_OF_TWO),                       \
        IS_USED(MODULE_SPHINX_MIX) ? CLIENTS + 1 : 0, IS_HOP ? CLIENTS : CONFIG_SPHINX_RECENT_MAX, \
        IS_HOP ? SPHINX_TAGS_A_CLIENT *CLIENTS : 0, IDS ? SPHINX_IDS_A_CLIENT *CLIENTS : 0,        \
        ANSWERS, REPLY_KEYS ? SPHINX_BACKLOG : MESSAGES,                                           \
        REPLY_KEYS ? SPHINX_CASCADE_REPLY_KEYS : 0)
#define FREE_ROUTES_ROOM                                                                           \
    SPHINX_CONTINUOUS_ROOM(POOL, SPHINX_CELL_SIZE(SPHINX_PACKET_MAX), 0, CONFIG_SPHINX_RECENT_MAX, \
                           TAGS, IDS, ANSWERS, MESSAGES, REPLY_KEYS)

#define LONG_SIZE (IS_USED(MODULE_SPHINX_PARTS) ? CONFIG_SPHINX_MESSAGE_SIZE_MAX : 0)
#define TRANSFERS (IS_USED(MODULE_SPHINX_PARTS) && MESSAGES > 0 ? CONFIG_SPHINX_TRANSFERS_MAX : 0)
#define ASSEMBLIES                                                                               \
    (IS_USED(MODULE_SPHINX_PARTS) && IS_USED(MODULE_SPHINX_SERVER) ? CONFIG_SPHINX_TRANSFERS_MAX \
                                                                   : 0)
#define PARTS_ROOM SPHINX_PARTS_ROOM(TRANSFERS, ASSEMBLIES, LONG_SIZE)

_Static_assert(CLIENTS > 0, "a cascade has at least one client");
_Static_assert(LONG_SIZE <= PKI_MESSAGE_MAX, "no network has such long messages");
_Static_assert(!IS_USED(MODULE_SPHINX_CLIENT) || REPLY_KEYS >= MESSAGES,
               "each message in flight needs its reply keys");

const sphinx_options_t sphinx_fixed_options = {
    .pool = POOL,
    .recent = CONFIG_SPHINX_RECENT_MAX,
    .tags = TAGS,
    .ids = IDS,
    .answers = ANSWERS,
    .messages = MESSAGES,
    .reply_keys = REPLY_KEYS,
    .clients = CLIENTS,
    .transfers = TRANSFERS,
    .assemblies = ASSEMBLIES,
    .message_max = LONG_SIZE,
    .pace_ms = CONFIG_SPHINX_PACE_MS,
    .staged_bytes = CONFIG_SPHINX_STAGE_SIZE,
    .ask_clocks = true,
};

/* one engine runs at a time */
static union {
    uint64_t alignment;
#if SPHINX_HAS_CONTINUOUS
    uint8_t cascade[CASCADE_ROOM + PARTS_ROOM];
    uint8_t free_routes[FREE_ROUTES_ROOM + PARTS_ROOM];
#endif
#if IS_USED(MODULE_SPHINX_SENSOR)
    uint8_t sensor[SPHINX_SENSOR_ROOM(LONG_SIZE) + PARTS_ROOM];
#endif
} _memory;

static size_t _used;

void *sphinx_fixed_allocate(void *arg, size_t size)
{
    (void)arg;
    size = SPHINX_ROOM(size, uint8_t);
    if (size > sizeof(_memory) - _used) {
        return NULL;
    }
    _used += size;
    return (uint8_t *)&_memory + _used - size;
}

void sphinx_fixed_release(void *arg)
{
    (void)arg;
    sphinx_wipe(&_memory, _used);
    _used = 0;
}
