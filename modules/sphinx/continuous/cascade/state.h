/* SPDX-License-Identifier: LGPL-2.1-only */

#pragma once

/* What a node of a cascade keeps, besides the pool and the tables that every routing has. */

#include "continuous/limits.h"
#include "continuous/message.h"
#include "core/host.h"

/** @brief  Servers that are left alone, each after a period in which it has owed replies */
typedef struct {
    uint32_t periods[SPHINX_PAUSE_PERIODS]; /**< those periods, each at its remainder */
    uint16_t servers[SPHINX_PAUSE_PERIODS]; /**< their ids; 0 if the entry is free */
} sphinx_pauses_t;

/** @brief  What a client still has to do at the start of a period, in this order */
typedef enum {
    SPHINX_DUTY_NONE,  /**< nothing */
    SPHINX_DUTY_TICK,  /**< let it send */
    SPHINX_DUTY_BUILD, /**< choose what the packet carries */
} sphinx_duty_t;

/** @brief  A client. Members with equal marks have treated their messages alike */
typedef struct {
    uint64_t mark;            /**< the latest event that has changed what it sends: see mark.c */
    uint32_t period;          /**< the one in which messages are now accepted */
    uint32_t serial;          /**< counts the accepted messages */
    uint8_t duty;             /**< a ::sphinx_duty_t */
    bool expects_reply;       /**< it has built a packet in this period */
    bool has_expired;         /**< a period has begun with an expired directory */
    bool held_back;           /**< the last period in which it expected a reply brought none */
    bool has_news;            /**< the application has yet to hear of that, or of its end */
    sphinx_pauses_t pauses;   /**< those that its group has been told */
    sphinx_message_t carried; /**< a copy of the one in the packet under construction */
} sphinx_sender_t;

/** @brief  What a mix knows of the current period */
typedef struct {
    uint16_t announced; /**< packets that the mix before it has sent; 0 until its note comes */
    uint16_t passed;    /**< those that it has passed on itself, and expects replies to */
    uint16_t silent;    /**< a server that owes replies; 0 if none is named */
} sphinx_gate_t;

/** @brief  All of it */
typedef struct {
    bool begun;                  /**< it has had the time, so the next four count */
    uint8_t phase;               /**< the one that it has entered last */
    uint32_t period;             /**< likewise; this is also the epoch */
    uint32_t period_s;           /**< the length of the periods that those count */
    uint64_t time_offset;        /**< the core's, at the last step */
    bool heard;                  /**< a neighbour has taken or sent something in this period */
    bool through;                /**< this period has passed: for a client, its own packet has */
    uint32_t last_passed;        /**< the Unix second at which the last such period began */
    struct sphinx_cell *leaving; /**< the packet that the last step has sent, or NULL */
    uint16_t seated;             /**< first mix: entries of the engine's `seats` */
    sphinx_gate_t gate;          /**< mix */
    sphinx_pauses_t named;       /**< mix: the silent servers of its latest gates, for its status */
    sphinx_sender_t sender;      /**< client */
} sphinx_lockstep_t;
