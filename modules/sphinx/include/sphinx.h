/* SPDX-License-Identifier: LGPL-2.1-only */

#pragma once

/**
 * @defgroup    sphinx Sphinx mix network
 * @brief       Sends messages through mixes, so that nobody learns which node sent them
 *
 * `USEMODULE += sphinx` builds a client. Name `sphinx_client`, `sphinx_mix`, `sphinx_server` and
 * `sphinx_clock` as well to choose other roles, and `sphinx_shell` for the `sphinx` command.
 * `sphinx_p256` adds the P-256 suite, `sphinx_keygen` the commands that make a key on the device,
 * and `sphinx_storage` keeps such a key and its directory in flash.
 *
 * Any thread may call these functions, but no interrupt handler. The work is done on the Sphinx
 * thread, so a call needs little stack, and waits for at most one hop's cryptography. Callbacks run
 * on that thread. They may call these functions, and should not block.
 *
 * RIOT's PSA Crypto has no lock. Other code that uses PSA keys should do so in a callback or
 * through sphinx_run().
 *
 * Errors are negative errno values: see ::sphinx_error_t and sphinx_strerror().
 * @{
 * @file
 */

#include "pki.h"
#include "sphinx/config.h"
#include "sphinx/types.h"

#ifdef __cplusplus
extern "C" {
#endif

/** @brief  The key that the file named by `SPHINX_KEY` defines */
extern const uint8_t sphinx_static_key[PKI_KEY_SIZE];

/**
 * @brief   Gives the node its private key, unless that is compiled in; the caller wipes @p key
 *
 * @param   unused  whether it is certain that no node has run with this key. If not, a mix or a
 *                  server refuses packets for up to an epoch and a skew, as they could be replays
 *
 * @return  0, or SPHINX_ERR_RUNNING, _WRONG_KEY, _HAS_KEY, _SUITE, _SELF_TEST or _CRYPTO
 */
int sphinx_set_key(const uint8_t key[PKI_KEY_SIZE], bool unused);

/**
 * @brief   Names the authority whose directories the node takes, with the module `pki_cbor`
 *
 * @param   authority   its public key, an uncompressed P-256 point of 65 bytes, or the 32-byte
 *                      digest of several
 *
 * @return  NULL, or why it is refused
 */
const char *sphinx_trust(const void *authority, size_t length);

/**
 * @brief   Takes the bytes of a `directory.cbor`, and with `sphinx_storage` keeps them
 *
 * A running node goes on, unless its own entry has changed. Then it stops, and may be started
 * again.
 *
 * @return  NULL, or why they are refused, which leaves the node as it was
 */
const char *sphinx_load_directory(const void *data, size_t length);

/**
 * @brief   Sets the time, which a node needs unless the directory has a clock
 * @return  0, or SPHINX_ERR_TIME_STEP
 */
int sphinx_set_time(uint32_t unix_seconds);

/**
 * @brief   Tests the cryptographic backends, takes the node's address and starts listening
 *
 * @return  0, also if it was running, or SPHINX_ERR_NO_ENTROPY, _NO_DIRECTORY, _NO_KEY, _NO_TIME,
 *          _SUITE, _SELF_TEST, _BAD_DIRECTORY, _GEOMETRY, _WRONG_KEY, _ROLES, _FEW_MIXES, _PORT or
 * _ADDRESS
 */
int sphinx_start(void);

/** @brief  Stops the node. Each message in flight gets its result, discarded, before it returns */
void sphinx_stop(void);

/**
 * @brief   Sends a copy of @p data, and repeats it until it is acknowledged or its tries run out
 *
 * @param   server      the recipient's name in the directory
 * @param   callback    gets the one result if the message is accepted; may be NULL
 *
 * @return  0, or SPHINX_ERR_STOPPED, _NOT_CLIENT, _DESTINATION, _NOT_SERVER, _TOO_LONG, _CRYPTO,
 *          _NOT_MEMBER, _EXPIRED, _TIME_BEHIND, and two that pass: _NO_TIME and _IN_FLIGHT
 */
int sphinx_send(const char *server, const void *data, size_t length, sphinx_result_cb_t callback,
                void *arg);

/** @brief  The most bytes in a message or an answer; 0 until the node has a directory */
size_t sphinx_message_size(void);

/**
 * @brief   Sets who hears the tick, which comes once for each round or period; may be NULL
 *
 * Send from the callback. Senders that run one application then have the same rhythm, whatever
 * their gateway does. It must return within a tenth of a round.
 */
void sphinx_on_round(sphinx_round_cb_t callback, void *arg);

/**
 * @brief   Has a sensor tell its gateway that its battery is low, or that it no longer is
 *
 * The flag travels beside the sensor's id, and never in a message, which it would mark. It is also
 * up while the chip finds its supply below ::CONFIG_SPHINX_BATTERY_LOW_MV.
 */
void sphinx_set_battery_low(bool low);

/**
 * @brief   The node's zone, which it has from its provisioning; empty if it has none
 *
 * Whole groups share a zone, so a message may name it. The text stays as it is until the next call.
 */
const char *sphinx_zone(void);

/** @brief  Sets who hears each new notice of the authorities, once; may be NULL */
void sphinx_on_notice(sphinx_notice_cb_t callback, void *arg);

/**
 * @brief   Copies the latest notice, for an application that has restarted since it heard it
 * @return  its length, which may be 0, or SPHINX_ERR_NO_DIRECTORY
 */
int sphinx_notice(uint8_t notice[PKI_NOTICE_MAX]);

/** @brief  Sets who gets a server's messages. With NULL, they are only acknowledged */
void sphinx_receive(sphinx_receive_cb_t callback, void *arg);

/**
 * @brief   Answers a received message, once; without data, acknowledges it
 * @return  0, or SPHINX_ERR_STOPPED, _TOO_LONG (the message still waits) or _NO_REQUEST
 */
int sphinx_reply(const sphinx_id_t *id, const void *data, size_t length);

/**
 * @brief   Acknowledges a received message, and tells its sender that it could not be handled
 * @return  0, or SPHINX_ERR_STOPPED or _NO_REQUEST
 */
int sphinx_reply_failed(const sphinx_id_t *id);

/**
 * @brief   Serves `sphinxnet provision` on the standard input, and then lets the board sleep
 *
 * It returns after the line `sphinx sleep`, or once the node runs and no line has come for
 * ::CONFIG_SPHINX_CONSOLE_MS. On a sensor, the UART then receives nothing until a reset. It needs
 * the module `sphinx_shell`.
 */
void sphinx_console(void);

/** @brief  Runs @p function on the Sphinx thread, between two steps, and returns its result */
int sphinx_run(int (*function)(void *arg), void *arg);

#ifdef __cplusplus
}
#endif

/** @} */
