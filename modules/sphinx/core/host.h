/* SPDX-License-Identifier: LGPL-2.1-only */

#pragma once

/**
 * @ingroup     sphinx
 * @{
 * @file
 * @brief       What a node needs from its host, and what it tells it. Hosts include node/node.h
 */

#include "core/stats.h"
#include "packet/crypto.h"

#ifdef __cplusplus
extern "C" {
#endif

#define SPHINX_NEVER UINT64_MAX /**< the deadline of an idle node */

/** @brief  What happened */
typedef enum {
    SPHINX_EVENT_NONE,          /**< nothing to report */
    SPHINX_EVENT_SENT,          /**< a message's first transmission is built */
    SPHINX_EVENT_RETRANSMITTED, /**< a later one is */
    SPHINX_EVENT_ACKNOWLEDGED,  /**< a result; the data is the answer */
    SPHINX_EVENT_DISCARDED,     /**< the other result */
    SPHINX_EVENT_RECEIVED,      /**< a new message; it waits for sphinx_node_reply() */
    SPHINX_EVENT_FORWARDED,     /**< a packet was mixed; only with `trace` */
    SPHINX_EVENT_DROPPED,       /**< a datagram was dropped */
    SPHINX_EVENT_TIME,          /**< a node that had no time has it from the network */
    SPHINX_EVENT_JOINED,        /**< a sensor's gateway has answered it for the first time */
    SPHINX_EVENT_STRANGER,      /**< the node's gateway or clock does not know it */
    SPHINX_EVENT_NOTICE,        /**< the notice in the directory's routes is new, and in force */
    SPHINX_EVENT_DIRECTORY,     /**< one has come over the air, or has reached its start */
    SPHINX_EVENT_REFUSED,       /**< one from the air is refused */
    SPHINX_EVENT_HELD_BACK,     /**< the client's group has stopped getting through */
    SPHINX_EVENT_THROUGH,       /**< it gets through, for the first time or again */
    SPHINX_EVENT_TICK,          /**< the application may send for a round or a period */
} sphinx_event_kind_t;

/** @brief  An event */
typedef struct {
    sphinx_event_kind_t kind;             /**< decides which fields count */
    sphinx_drop_t reason;                 /**< of a drop */
    sphinx_answer_status_t answer_status; /**< of an acknowledgement */
    sphinx_result_cb_t callback;          /**< of a result */
    void *arg;                            /**< of a result */
    const char *fault;                    /**< of a refusal, or why a directory has stopped it */
    sphinx_id_t id;                       /**< of the message */
    uint32_t round; /**< Unix second: of a tick, or of the one that stamped a message, or 0 */
    uint8_t length; /**< bytes of @p data */
    uint8_t data[CONFIG_SPHINX_DATA_MAX]; /**< a message or an answer */
    const uint8_t *whole;                 /**< unless NULL: a long one, in the place of @p data */
    size_t whole_length;                  /**< bytes of @p whole */
    struct {
        uint32_t in;   /**< start of the gamma that came in */
        uint32_t out;  /**< start of the gamma that will leave */
        uint16_t next; /**< who gets it; 0 if nothing is traced */
    } trace;           /**< only with `trace` */
} sphinx_event_t;

/** @brief  An event's message or answer, short or long; valid while the event is being told */
static inline const uint8_t *sphinx_event_data(const sphinx_event_t *event, size_t *length)
{
    *length = event->whole ? event->whole_length : event->length;
    return event->whole ? event->whole : event->data;
}

/** @brief  In a fact's kind: it must outlive a power cut, and not only the process */
#define SPHINX_FACT_DURABLE 0x80

/** @brief  What a fact says. Hosts store these numbers, so none ever changes its meaning */
typedef enum {
    SPHINX_FACT_TAG = 1,                          /**< epoch (4), replay tag (4) */
    SPHINX_FACT_FLOOR = 2,                        /**< first epoch with all tags (4), epoch_s (4) */
    SPHINX_FACT_EPOCHS = SPHINX_FACT_DURABLE | 3, /**< first (4), last (4) that had tags */
    SPHINX_FACT_DELIVERED = SPHINX_FACT_DURABLE | 4, /**< message id (7) */
    SPHINX_FACT_TIME = SPHINX_FACT_DURABLE | 5,    /**< a Unix second (4) ahead of a clock's time */
    SPHINX_FACT_SENSOR = SPHINX_FACT_DURABLE | 8,  /**< see rounds/sensor/history.c */
    SPHINX_FACT_ROUTES = SPHINX_FACT_DURABLE | 9,  /**< likewise */
    SPHINX_FACT_ROUNDS = SPHINX_FACT_DURABLE | 10, /**< from (4), until (4): seconds used */
    SPHINX_FACT_MARKS = SPHINX_FACT_DURABLE | 11,  /**< see rounds/hop/marks.c */
} sphinx_fact_kind_t;

/** @brief  A piece of a node's history. A host stores it as it is */
typedef struct {
    uint8_t kind;      /**< a ::sphinx_fact_kind_t */
    uint8_t value[15]; /**< big-endian numbers, then zeros */
} sphinx_fact_t;

/** @brief  How a host wants its node; sphinx/config.h says what each table limits */
typedef struct {
    uint32_t pool;         /**< packets held at once, at most 65,535 */
    uint32_t recent;       /**< packets whose repeats are recognised */
    uint32_t tags;         /**< mix and server: packets accepted in an epoch */
    uint32_t ids;          /**< server: messages that are not delivered again */
    uint32_t answers;      /**< server: answers that are repeated to a copy */
    uint32_t messages;     /**< client: messages in flight */
    uint32_t reply_keys;   /**< client: transmissions whose replies can be read */
    uint32_t clients;      /**< unless 0: a cascade sizes the tables above itself, for so many */
    uint32_t transfers;    /**< client: long messages and answers under way */
    uint32_t assemblies;   /**< server: the same */
    uint32_t message_max;  /**< most bytes in one of those, at most PKI_MESSAGE_MAX */
    uint32_t pace_ms;      /**< shortest time from one packet to the next */
    uint32_t staged_bytes; /**< the most that `stage` takes; 0 if that is not known */
    pki_endpoint_t
        seek;         /**< sensor: where it seeks a gateway; with port 0, at each that it lists */
    bool keeps_files; /**< the host keeps each directory's `file`, so whole files are fetched */
    bool ask_clocks;  /**< take the time from the network */
    bool trace;       /**< events say which packet became which */
} sphinx_options_t;

/** @brief  The system under a node; each function gets the node's `arg` */
typedef struct {
    /** Milliseconds on a clock that never falls */
    uint64_t (*now)(void *arg);
    /** Zeroed memory for the engine, asked for at a start; NULL if there is none */
    void *(*allocate)(void *arg, size_t size);
    /** Takes back all that @p allocate has given */
    void (*release)(void *arg);
    /** Starts listening as @p self, and may import the history; 0, or a ::sphinx_error_t */
    int (*open)(void *arg, const pki_node_t *self);
    /** Stops listening, and may export the history */
    void (*close)(void *arg);
    /** Sends a datagram, and does not call into the node; false if it was not sent */
    bool (*transmit)(void *arg, const pki_endpoint_t *to, const uint8_t *data, size_t length);
    /** Switches the radio, which @p open leaves on. Only a sensor in rounds ever turns it off, and
     *  it does so before any work on what it has heard. May be NULL */
    void (*radio)(void *arg, bool on);
    /** Sees each event before the application does; may be NULL */
    void (*observe)(void *arg, const sphinx_event_t *event);
    /** Stores a fact before any later datagram or event gets out; may be NULL */
    void (*remember)(void *arg, const sphinx_fact_t *fact);
    /** At a server: stores a part of an unfinished long message, no later than the facts so far,
     *  for sphinx_node_restore_part(). With no @p part, drops all of that message. May be NULL */
    void (*keep_part)(void *arg, const sphinx_id_t *message, const uint8_t *part, size_t length);

    /** Appends to the bytes that are on their way in; offset 0 wipes them first. False if
     *  @p offset is not their end, or there is no room. May be NULL */
    bool (*stage)(void *arg, size_t offset, const uint8_t *data, size_t length);
    /** Ends those bytes and gives them, or NULL. They stay until @p stage starts anew */
    const uint8_t *(*staged)(void *arg);
    /** As pki_cbor_open(): verifies a signed directory, and gives its form and all but its entries.
     *  May be NULL if the build has no room for a loaded directory */
    const char *(*read_directory)(void *arg, const pki_trust_t *trust, unsigned forms,
                                  const uint8_t *data, size_t length, pki_directory_t *header,
                                  unsigned *form);
    /** Makes the directory just read last, perhaps in the place of the one in use */
    const pki_directory_t *(*keep_directory)(void *arg);
    /** Keeps the directory just read, or set, for its start, and replaces @p in_use by the
     *  *interim* one: the routes of that, with the new members and their serial. Returns the header
     *  of the one that waits, with at least the entries that the interim one lacks; or NULL if
     *  there is no room, which changes nothing. May be NULL, and then no routes wait */
    const pki_directory_t *(*keep_waiting)(void *arg, const pki_directory_t **in_use);
    /** Gives the whole of the directory that has waited, perhaps in the place of the interim one */
    const pki_directory_t *(*end_waiting)(void *arg);
    /** Stores the node's trust and, unless @p data is NULL, its new directory; may be NULL */
    void (*save_directory)(void *arg, const pki_trust_t *trust, const uint8_t *data, size_t length);
    /** Gives those bytes where they lie, or NULL. A clock serves them once others have been staged
     *  over its own. May be NULL */
    const uint8_t *(*stored_directory)(void *arg, size_t *length);
    /** Erases the stored key, directory and history; false if a copy may be left. May be NULL */
    bool (*erase)(void *arg);
    /** The directory that the node begins with, and has again after a reset; may be NULL */
    const pki_directory_t *built_in;
    /** The id under which a key is stored, and the secure element; each may be 0 */
    sphinx_key_place_t place;
} sphinx_host_t;

/** @brief  What a sensor's ring holds. Bytes count each message with the 11 of its record */
typedef struct {
    size_t waiting;   /**< messages and parts that have had no result */
    size_t unstamped; /**< bytes that it has accepted since the last tick */
    size_t room;      /**< bytes that it can accept before it drops what has yet to get through */
} sphinx_backlog_t;

#define SPHINX_PAUSE_PERIODS 4 /**< for which a cascade leaves a silent server alone */

/** @brief  What the first mix of a continuous cascade knows of a client */
typedef struct {
    uint64_t mark;   /**< of its latest packet */
    uint16_t absent; /**< periods in a row without one, as far as the mix has run; it saturates */
    uint16_t id;     /**< the client's */
    uint16_t group;  /**< its group; 0 is none */
    bool admitted;   /**< its packet was passed on in the latest period */
} sphinx_client_seat_t;

/** @brief  How the periods of a continuous cascade go */
typedef struct {
    uint16_t paused[SPHINX_PAUSE_PERIODS]; /**< client and mix: ids of silent servers, or 0 */
    const sphinx_client_seat_t *seats;     /**< first mix: one for each client */
    size_t seat_count;                     /**< how many */
} sphinx_periods_t;

/** @brief  A node at one moment. The pointers are valid until it gets another directory */
typedef struct {
    bool running;                     /**< between a start and a stop */
    const pki_directory_t *directory; /**< NULL if there is none */
    const pki_directory_t *next;      /**< NULL, or as the host's `keep_waiting` gave it */
    uint32_t next_serial;             /**< of a directory that waits for its start */
    uint64_t next_ms;                 /**< the Unix time of that; 0 if none waits */
    const pki_trust_t *trust;         /**< who signs the next one */
    const pki_node_t *self;           /**< NULL without a key and a directory that has it */
    const uint8_t *public_key;        /**< NULL without a key */
    uint8_t suite;                    /**< of the key */
    bool key_is_own;              /**< it was made or is stored here; only a reset replaces it */
    sphinx_key_place_t key_place; /**< where it is */
    bool has_time;                /**< whether @p unix_ms counts */
    uint64_t unix_ms;             /**< the network's time */
    uint64_t wait_ms;             /**< until it accepts packets that could now be replays */
    size_t held;                  /**< packets that a stop would lose */
    int obstacle;                 /**< client: why a message would not get through now, or 0 */
    uint64_t silence_ms; /**< sensor: since its gateway was heard; 0 while they are in contact */
    bool has_tickets;    /**< sensor: it has had a valid one within the last three rounds */
    bool held_back;      /**< client: its group has not got through lately */
    uint32_t
        last_passed; /**< the last round or period in which it did, or that passed this hop; or 0 */
    sphinx_backlog_t backlog; /**< sensor */
    size_t members;           /**< gateway: the sensors that it has heard lately */
    size_t present;           /**< gateway: those in the last batch */
    sphinx_periods_t periods; /**< zero, unless it runs in a continuous cascade */
} sphinx_status_t;

#ifdef __cplusplus
}
#endif

/** @} */
