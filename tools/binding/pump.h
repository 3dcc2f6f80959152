/* SPDX-License-Identifier: LGPL-2.1-only */

/* A Linux node's packet path: datagrams move between its UDP sockets and the node in batches, and
 * Python is only called for events. What the node sends waits until Python has stored the facts
 * of the same batch. cffi reads this file too. */

#define PUMP_SOCKETS_MAX 48

typedef struct pump_queue pump_queue_t;

typedef struct {
    void *python; /* first, as the host's other functions look for it there */
    sphinx_node_t *node;
    int sockets[PUMP_SOCKETS_MAX];
    bool is_ipv6[PUMP_SOCKETS_MAX];
    size_t socket_count;
    size_t paused_size; /* datagrams of this size are left to their senders; 0 for none */
    uint32_t paused;    /* how many were */
    bool held;          /* the node does no steps for now; a callback may set it */
    sphinx_fact_t *facts;
    size_t fact_count;
    size_t fact_room;
    bool is_out_of_memory;                                   /* and so has lost facts or text */
    void (*observe)(void *arg, const sphinx_event_t *event); /* Python's */
    char *text; /* the shell's lines about received messages, while the node has no receiver */
    size_t text_size;
    size_t text_room;
    pump_queue_t *queue;
} pump_t;

/* false if there is no memory */
bool pump_init(pump_t *pump);
void pump_deinit(pump_t *pump);

/* for a sphinx_host_t whose argument is a pump */
uint64_t pump_now(void *arg);
bool pump_transmit(void *arg, const pki_endpoint_t *to, const uint8_t *data, size_t length);
void pump_remember(void *arg, const sphinx_fact_t *fact);
void pump_observe(void *arg, const sphinx_event_t *event);

/* gives the node a batch from each socket, and then a batch of the steps that are due */
void pump_work(pump_t *pump);

/* sends what the node has transmitted */
void pump_flush(pump_t *pump);
