/* SPDX-License-Identifier: LGPL-2.1-only */

/* The functions of sphinx.h, each of which hands its arguments to the Sphinx thread. */

#include <string.h>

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

    return sphinx_node_set_key(_node, args->key, args->unused, false);
}

int sphinx_set_key(const uint8_t key[PKI_KEY_SIZE], bool unused)
{
    return sphinx_run(_set_key, &(key_args_t){ key, unused });
}

typedef struct {
    const char *(*function)(sphinx_node_t *node, const uint8_t *data, size_t length);
    const void *data;
    size_t length;
    const char *fault;
} pki_args_t;

static int _call_pki(void *arg)
{
    pki_args_t *args = arg;

    args->fault = args->function(_node, args->data, args->length);
    return 0;
}

const char *sphinx_trust(const void *authority, size_t length)
{
    pki_args_t args = { sphinx_node_trust, authority, length, NULL };

    sphinx_run(_call_pki, &args);
    return args.fault;
}

const char *sphinx_load_directory(const void *data, size_t length)
{
    pki_args_t args = { sphinx_node_load_directory, data, length, NULL };

    sphinx_run(_call_pki, &args);
    return args.fault;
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
    const pki_directory_t *dir = sphinx_node_directory(_node);
    const pki_node_t *server = dir ? pki_by_name(dir, args->server) : NULL;

    return sphinx_node_send(_node, server ? server->id : 0, args->data, args->length,
                            args->callback, args->arg, NULL);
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

    sphinx_node_receive(_node, args->callback, args->arg);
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

    return sphinx_node_reply(_node, args->id, args->data, args->length);
}

int sphinx_reply(const sphinx_id_t *id, const void *data, size_t length)
{
    return sphinx_run(_reply, &(reply_args_t){ id, data, length });
}

typedef struct {
    sphinx_notice_cb_t callback;
    void *arg;
} notice_args_t;

static int _on_notice(void *arg)
{
    const notice_args_t *args = arg;

    sphinx_node_on_notice(_node, args->callback, args->arg);
    return 0;
}

void sphinx_on_notice(sphinx_notice_cb_t callback, void *arg)
{
    sphinx_run(_on_notice, &(notice_args_t){ callback, arg });
}

typedef struct {
    sphinx_round_cb_t callback;
    void *arg;
} round_args_t;

static int _on_round(void *arg)
{
    const round_args_t *args = arg;

    sphinx_node_on_round(_node, args->callback, args->arg);
    return 0;
}

void sphinx_on_round(sphinx_round_cb_t callback, void *arg)
{
    sphinx_run(_on_round, &(round_args_t){ callback, arg });
}

/* A new directory may take the place of the one that has the text. */
static int _copy_zone(void *zone)
{
    sphinx_status_t status;

    sphinx_node_status(_node, &status);
    strcpy(zone, status.self ? status.self->zone : "");
    return 0;
}

const char *sphinx_zone(void)
{
    static char zone[PKI_ZONE_MAX + 1];

    sphinx_run(_copy_zone, zone);
    return zone;
}

static int _copy_notice(void *out)
{
    const pki_directory_t *dir = sphinx_node_directory(_node);

    if (!dir) {
        return SPHINX_ERR_NO_DIRECTORY;
    }
    memcpy(out, dir->routes.notice, dir->routes.notice_length);
    return dir->routes.notice_length;
}

int sphinx_notice(uint8_t notice[PKI_NOTICE_MAX])
{
    return sphinx_run(_copy_notice, notice);
}

static int _message_size(void *node)
{
    return (int)sphinx_node_message_size(node);
}

size_t sphinx_message_size(void)
{
    return (size_t)sphinx_run(_message_size, _node);
}

static int _reply_failed(void *id)
{
    return sphinx_node_reply_failed(_node, id);
}

int sphinx_reply_failed(const sphinx_id_t *id)
{
    sphinx_id_t copy = *id;

    return sphinx_run(_reply_failed, &copy);
}
