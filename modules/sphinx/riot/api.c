/* SPDX-License-Identifier: LGPL-2.1-only */

/* The functions of sphinx.h, each of which hands its arguments to the Sphinx thread. */

#include "internal.h"
#include "sphinx.h"

static sphinx_node_t *const _node = &sphinx_riot_node;

typedef struct {
    const uint8_t *key;
    bool unused;
} key_args_t;

static int _set_key(void *arg)
{
    const key_args_t *args = arg;

    return sphinx_node_set_key(_node, args->key, args->unused);
}

int sphinx_set_key(const uint8_t key[PKI_KEY_SIZE], bool unused)
{
    return sphinx_run(_set_key, &(key_args_t){ key, unused });
}

static int _set_time(void *arg)
{
    const uint32_t *seconds = arg;

    return sphinx_node_set_time(_node, (uint64_t)*seconds * 1000);
}

int sphinx_set_time(uint32_t unix_seconds)
{
    return sphinx_run(_set_time, &unix_seconds);
}

static int _start_node(void *node)
{
    return sphinx_node_start(node);
}

int sphinx_start(void)
{
    return sphinx_run(_start_node, _node);
}

static int _stop(void *node)
{
    sphinx_node_stop(node);
    return 0;
}

void sphinx_stop(void)
{
    sphinx_run(_stop, _node);
}

typedef struct {
    const char *server;
    const void *data;
    size_t length;
    sphinx_result_cb_t callback;
    void *arg;
} send_args_t;

static int _send(void *arg)
{
    const send_args_t *args = arg;
    const pki_node_t *server =
        _node->directory ? pki_by_name(_node->directory, args->server) : NULL;

    return sphinx_engine_send(&_node->engine, sphinx_node_now(_node), server ? server->id : 0,
                              args->data, args->length, args->callback, args->arg, NULL);
}

int sphinx_send(const char *server, const void *data, size_t length, sphinx_result_cb_t callback,
                void *arg)
{
    return sphinx_run(_send, &(send_args_t){ server, data, length, callback, arg });
}

typedef struct {
    sphinx_receive_cb_t callback;
    void *arg;
} receive_args_t;

static int _receive(void *arg)
{
    const receive_args_t *args = arg;

    _node->receiver = args->callback;
    _node->receiver_arg = args->arg;
    return 0;
}

void sphinx_receive(sphinx_receive_cb_t callback, void *arg)
{
    sphinx_run(_receive, &(receive_args_t){ callback, arg });
}

typedef struct {
    const sphinx_id_t *id;
    const void *data;
    size_t length;
} reply_args_t;

static int _reply(void *arg)
{
    const reply_args_t *args = arg;

    return sphinx_engine_reply(&_node->engine, args->id, args->data, args->length);
}

int sphinx_reply(const sphinx_id_t *id, const void *data, size_t length)
{
    return sphinx_run(_reply, &(reply_args_t){ id, data, length });
}
