/* SPDX-License-Identifier: LGPL-2.1-only */

#pragma once

/**
 * @ingroup     sphinx
 * @{
 * @file
 * @brief       The packet format of docs/specs/protocol.md (internal)
 *
 * ```
 * packet   | alpha (32) | gamma (16) | beta (18 a hop)  | payload (25 + data_size) |
 * routing  | deliver (1 bit) | next id (15 bits) | next gamma (16) |
 * payload  | zeros (16) | message id (7) | kind (1) | length (1) | data, padded |
 * ```
 *
 * A function that returns an int returns 0, or an error of packet/crypto.h.
 */

#include "packet/crypto.h"

#ifdef __cplusplus
extern "C" {
#endif

#define SPHINX_VERSION       1      /**< of the wire format */
#define SPHINX_MAC_SIZE      16     /**< bytes in a gamma, and so in a token */
#define SPHINX_ROUTING_SIZE  18     /**< bytes of beta for each hop */
#define SPHINX_PAYLOAD_EXTRA 25     /**< bytes of a payload that are not data */
#define SPHINX_DELIVER       0x8000 /**< in routing: this hop is the recipient */
#define SPHINX_GAMMA         32     /**< where gamma starts; alpha is first */
#define SPHINX_BETA          48     /**< where beta starts */
#define SPHINX_CONTEXT_SIZE  31     /**< bytes that bind a key to its network */

/** @brief  Most hops on a round trip */
#define SPHINX_HOPS_MAX (2 * CONFIG_SPHINX_MIXES_MAX + 1)
/** @brief  Most bytes in beta */
#define SPHINX_BETA_MAX (SPHINX_HOPS_MAX * SPHINX_ROUTING_SIZE)
/** @brief  Most bytes in a packet */
#define SPHINX_PACKET_MAX \
    (SPHINX_BETA + SPHINX_BETA_MAX + SPHINX_PAYLOAD_EXTRA + CONFIG_SPHINX_DATA_MAX)

/** @brief  What a shared secret is for */
typedef enum {
    SPHINX_PURPOSE_HOP = 1, /**< a packet */
    SPHINX_PURPOSE_CLOCK,   /**< a time answer */
} sphinx_purpose_t;

/** @brief  The streams of a hop key */
typedef enum {
    SPHINX_LABEL_MAC = 1,  /**< key of gamma */
    SPHINX_LABEL_HEADER,   /**< encrypts beta */
    SPHINX_LABEL_BLINDING, /**< factor of alpha */
    SPHINX_LABEL_PAYLOAD,  /**< LIONESS key of the hop */
    SPHINX_LABEL_TAG,      /**< replay tag */
    SPHINX_LABEL_REPLY,    /**< LIONESS key of the recipient's reply */
} sphinx_label_t;

/** @brief  What a payload carries */
typedef enum {
    SPHINX_KIND_MESSAGE = 1, /**< data for the recipient's application */
    SPHINX_KIND_DECOY,       /**< cover */
    SPHINX_KIND_ACK,         /**< a bare acknowledgement */
    SPHINX_KIND_ANSWER,      /**< an acknowledgement with data */
    SPHINX_KIND_DUPLICATE,   /**< an acknowledgement of a copy */
} sphinx_kind_t;

/** @brief  The sizes and the key context of one network */
typedef struct {
    uint16_t beta_size;                   /**< bytes in beta */
    uint16_t payload_size;                /**< bytes in the payload */
    uint16_t size;                        /**< bytes in a packet */
    uint8_t suite;                        /**< PKI_SUITE_* */
    uint8_t context[SPHINX_CONTEXT_SIZE]; /**< without its purpose */
} sphinx_format_t;

/** @brief  A payload in the clear */
typedef struct {
    sphinx_id_t id;      /**< of the message */
    uint8_t kind;        /**< a ::sphinx_kind_t, or a kind that is not known here */
    uint8_t length;      /**< bytes of @p data */
    const uint8_t *data; /**< may be NULL if @p length is 0 */
} sphinx_payload_t;

/** @brief  A packet under construction */
typedef struct {
    pki_path_t path;                                /**< set by the caller */
    uint8_t done;                                   /**< hops that have their key */
    uint8_t scalar[SPHINX_KEY_SIZE];                /**< gives the next hop's secret */
    uint8_t keys[SPHINX_HOPS_MAX][SPHINX_KEY_SIZE]; /**< the hop keys */
} sphinx_builder_t;

/** @brief  What a sender needs to know and read the reply to one packet */
typedef struct {
    uint8_t token[SPHINX_MAC_SIZE];                             /**< the reply's gamma */
    uint8_t mixes;                                              /**< on the way back */
    uint8_t keys[1 + CONFIG_SPHINX_MIXES_MAX][SPHINX_KEY_SIZE]; /**< the recipient's, then theirs */
} sphinx_reply_keys_t;

/** @brief  Whether the packets of a network fit the compile-time buffers */
static inline bool sphinx_format_fits(const pki_params_t *params)
{
    return params->max_mixes <= CONFIG_SPHINX_MIXES_MAX &&
           params->data_size <= CONFIG_SPHINX_DATA_MAX;
}

/** @brief  Sets up the format of a directory for which sphinx_format_fits() holds */
void sphinx_format_init(sphinx_format_t *format, const pki_directory_t *dir);

/** @brief  Where a packet's payload starts */
static inline uint8_t *sphinx_payload_of(const sphinx_format_t *format, uint8_t *packet)
{
    return packet + SPHINX_BETA + format->beta_size;
}

/** @brief  Turns a shared secret, in place, into the key for @p purpose in this network */
SPHINX_MUST_CHECK int sphinx_derive(const sphinx_format_t *format, sphinx_purpose_t purpose,
                                    uint8_t secret[SPHINX_KEY_SIZE]);

/** @brief  Computes the gamma that @p packet's beta has under a hop key in @p epoch */
SPHINX_MUST_CHECK int sphinx_header_mac(const sphinx_format_t *format,
                                        const uint8_t key[SPHINX_KEY_SIZE], uint32_t epoch,
                                        const uint8_t *packet, uint8_t mac[SPHINX_MAC_SIZE]);

/**
 * @brief   Takes one layer off an authenticated packet, in place; one scalar multiplication
 * @param[out] route    the next id, and SPHINX_DELIVER
 */
SPHINX_MUST_CHECK int sphinx_packet_unwrap(const sphinx_format_t *format,
                                           const uint8_t key[SPHINX_KEY_SIZE], uint8_t *packet,
                                           uint16_t *route);

/** @brief  Draws the ephemeral key and writes alpha; one scalar multiplication */
SPHINX_MUST_CHECK int sphinx_builder_begin(sphinx_builder_t *builder, const sphinx_format_t *format,
                                           uint8_t *packet);

/** @brief  Makes the key of hop `builder->done`; one sphinx_scalarmult_fixed() at @p place */
SPHINX_MUST_CHECK int sphinx_builder_add_hop(sphinx_builder_t *builder,
                                             const sphinx_format_t *format,
                                             const uint8_t public_key[SPHINX_KEY_SIZE],
                                             unsigned place);

/** @brief  Writes the rest of the packet, once every hop has its key. The caller wipes @p builder
 */
SPHINX_MUST_CHECK int sphinx_builder_finish(const sphinx_builder_t *builder,
                                            const sphinx_format_t *format, uint32_t epoch,
                                            const sphinx_payload_t *payload, uint8_t *packet,
                                            sphinx_reply_keys_t *reply);

/** @brief  Decrypts, in place, the payload of a packet that has the token of @p reply */
SPHINX_MUST_CHECK int sphinx_reply_decrypt(const sphinx_format_t *format,
                                           const sphinx_reply_keys_t *reply, uint8_t *packet);

/** @brief  Writes a payload in the clear; its data fits, and is not inside @p packet */
void sphinx_payload_write(const sphinx_format_t *format, const sphinx_payload_t *payload,
                          uint8_t *packet);

/**
 * @brief   Reads a decrypted payload; its data stays in @p packet
 * @return  false if it is not intact
 */
SPHINX_MUST_CHECK bool sphinx_payload_read(const sphinx_format_t *format, uint8_t *packet,
                                           sphinx_payload_t *payload);

/** @brief  Encrypts a packet's payload with the LIONESS key that @p key and @p label give */
SPHINX_MUST_CHECK int sphinx_payload_encrypt(const sphinx_format_t *format,
                                             const uint8_t key[SPHINX_KEY_SIZE],
                                             sphinx_label_t label, uint8_t *packet);

/** @brief  Undoes sphinx_payload_encrypt() */
SPHINX_MUST_CHECK int sphinx_payload_decrypt(const sphinx_format_t *format,
                                             const uint8_t key[SPHINX_KEY_SIZE],
                                             sphinx_label_t label, uint8_t *packet);

#ifdef __cplusplus
}
#endif

/** @} */
