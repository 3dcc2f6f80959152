/* SPDX-License-Identifier: LGPL-2.1-only */

#pragma once

/**
 * @ingroup     sphinx
 * @{
 * @file
 * @brief       The packet, the reply and the members' MACs of docs/rounds.md (internal)
 *
 * ```
 * packet   | alpha (32) | gamma (16) | a gamma for each further hop | payload |
 * payload  | message id (7) | kind (1) | length (1) | data, padded |
 * reply    | tag (16) | status (1) | length (1) | data, padded |
 * ```
 *
 * A hop's *place* counts from 0, the first mix, to `mixes`, the server. No function here has state
 * of its own, so threads may run them at once on different packets. One that returns an int returns
 * 0, or an error of packet/crypto.h.
 */

#include "packet/packet.h"

#ifdef __cplusplus
extern "C" {
#endif

#define SPHINX_ROUND_TAG_SIZE      16 /**< bytes in a replay tag, and in a reply's tag */
#define SPHINX_ROUND_PAYLOAD_EXTRA 9  /**< bytes of a payload that are not data */
#define SPHINX_ROUND_REPLY_EXTRA   18 /**< bytes of a reply that are not data */
#define SPHINX_MEMBER_MAC_SIZE     8  /**< bytes in a MAC under a member's key */

/** @brief  Most mixes that a cascade may have */
#ifndef CONFIG_SPHINX_CASCADE_MAX
#  define CONFIG_SPHINX_CASCADE_MAX PKI_CASCADE_MAX
#endif

/** @brief  Bytes in a packet that has @p mixes mixes before it */
#define SPHINX_ROUND_PACKET_SIZE(mixes, data_size) \
    (SPHINX_BETA + (mixes) * SPHINX_MAC_SIZE + SPHINX_ROUND_PAYLOAD_EXTRA + (data_size))
/** @brief  Most bytes in a packet */
#define SPHINX_ROUND_PACKET_MAX \
    SPHINX_ROUND_PACKET_SIZE(CONFIG_SPHINX_CASCADE_MAX, CONFIG_SPHINX_DATA_MAX)
/** @brief  Most bytes in a reply */
#define SPHINX_ROUND_REPLY_MAX (SPHINX_ROUND_REPLY_EXTRA + CONFIG_SPHINX_DATA_MAX)

/** @brief  What a reply says besides that the packet has arrived */
typedef enum {
    SPHINX_REPLY_NONE,     /**< the application has no answer, or the packet was a decoy */
    SPHINX_REPLY_ANSWERED, /**< the data is its answer */
    SPHINX_REPLY_FAILED,   /**< the application failed */
    SPHINX_REPLY_LATE,     /**< it did not answer in time */
    SPHINX_REPLY_LOST,     /**< the message was a copy, and its answer is not kept */
} sphinx_reply_status_t;

/** @brief  Whom a member shares a key with */
typedef enum {
    SPHINX_MEMBER_GATEWAY = 1, /**< its gateway */
    SPHINX_MEMBER_MIX,         /**< the first mix */
} sphinx_member_peer_t;

/** @brief  What all packets of one round have in common. Nothing in it is secret */
typedef struct {
    uint32_t start;                /**< in Unix seconds */
    uint8_t suite;                 /**< PKI_SUITE_* */
    uint8_t mixes;                 /**< in the cascade */
    uint8_t data_size;             /**< most bytes in a message or an answer */
    uint8_t salt[SPHINX_KEY_SIZE]; /**< binds each key to the round and its routes */
} sphinx_round_t;

/** @brief  What a hop keeps of a packet until the replies are done, and then wipes */
typedef struct {
    uint8_t tag[SPHINX_ROUND_TAG_SIZE]; /**< equal for copies of one packet */
    uint8_t key[SPHINX_KEY_SIZE];       /**< the hop key, which makes the reply's layer */
} sphinx_opened_t;

/** @brief  The hop keys of one packet, by place: what its sender needs to read the reply */
typedef struct {
    uint8_t of[CONFIG_SPHINX_CASCADE_MAX + 1][SPHINX_KEY_SIZE]; /**< secret */
} sphinx_hop_keys_t;

/** @brief  A reply in the clear */
typedef struct {
    uint8_t status;      /**< a ::sphinx_reply_status_t, or a status that is not known here */
    uint8_t length;      /**< bytes of @p data */
    const uint8_t *data; /**< may be NULL if @p length is 0 */
} sphinx_reply_t;

/** @brief  Whether the packets of a network of rounds fit the compile-time buffers */
static inline bool sphinx_round_fits(const pki_params_t *params)
{
    return params->max_mixes <= CONFIG_SPHINX_CASCADE_MAX &&
           params->data_size <= CONFIG_SPHINX_DATA_MAX;
}

/** @brief  The start of the round in which the Unix millisecond @p time lies */
static inline uint32_t sphinx_round_of(uint64_t time, uint32_t round_s)
{
    return (uint32_t)(time / 1000) / round_s * round_s;
}

/** @brief  Bytes in a packet as the hop at @p place gets it */
static inline size_t sphinx_round_packet_size(const sphinx_round_t *round, unsigned place)
{
    return SPHINX_ROUND_PACKET_SIZE((size_t)round->mixes - place, round->data_size);
}

/** @brief  Bytes in a reply, at every hop */
static inline size_t sphinx_round_reply_size(const sphinx_round_t *round)
{
    return SPHINX_ROUND_REPLY_EXTRA + (size_t)round->data_size;
}

/** @brief  Sets up the round that begins at @p start, under routes that sphinx_round_fits() */
SPHINX_MUST_CHECK int sphinx_round_init(sphinx_round_t *round, const pki_directory_t *dir,
                                        uint32_t start);

/** @brief  Makes the salt of a round whose other fields are set, from the hash of its routes */
SPHINX_MUST_CHECK int sphinx_round_bind(sphinx_round_t *round, const uint8_t hash[PKI_HASH_SIZE]);

/**
 * @brief   Builds a packet; `mixes` + 2 scalar multiplications
 *
 * @param[in]   round   which round
 * @param[in]   sender  the sensor's id
 * @param[in]   key_set the period's public keys, by place
 * @param[in]   payload its data fits, and is not inside @p packet
 * @param[out]  packet  sphinx_round_packet_size() bytes for place 0
 * @param[out]  keys    the caller wipes them, also after an error
 */
SPHINX_MUST_CHECK int sphinx_round_create(const sphinx_round_t *round, unsigned sender,
                                          const uint8_t *key_set, const sphinx_payload_t *payload,
                                          uint8_t *packet, sphinx_hop_keys_t *keys);

/**
 * @brief   Checks a packet and takes one layer off, in place
 *
 * A mix makes two scalar multiplications, and finds the next hop's packet SPHINX_MAC_SIZE bytes
 * into @p packet. The server makes one, and goes on with sphinx_round_payload().
 *
 * @param[in]       round   which round
 * @param[in]       place   of this hop
 * @param[in]       sender  at place 0, the member whose MAC the packet came with; else 0
 * @param[in]       key     the hop's private packet key for the round's period
 * @param[in,out]   packet  sphinx_round_packet_size() bytes
 * @param[out]      opened  zeros after an error
 *
 * @retval  -EINVAL     alpha is no usable point
 * @retval  -EBADMSG    gamma is wrong
 */
SPHINX_MUST_CHECK int sphinx_round_open(const sphinx_round_t *round, unsigned place,
                                        unsigned sender, psa_key_id_t key, uint8_t *packet,
                                        sphinx_opened_t *opened);

/**
 * @brief   Reads the payload of a packet that the server has opened; its data stays in @p packet
 * @return  false if its length is out of range
 */
SPHINX_MUST_CHECK bool sphinx_round_payload(const sphinx_round_t *round, const uint8_t *packet,
                                            sphinx_payload_t *payload);

/**
 * @brief   Makes the server's reply. Never call it twice with one hop key
 *
 * @param[in]   round   which round
 * @param[in]   key     the hop key
 * @param[in]   content its data fits, and is outside @p reply or already in its place there
 * @param[out]  reply   sphinx_round_reply_size() bytes
 */
SPHINX_MUST_CHECK int sphinx_round_reply_seal(const sphinx_round_t *round,
                                              const uint8_t key[SPHINX_KEY_SIZE],
                                              const sphinx_reply_t *content, uint8_t *reply);

/** @brief  Puts a mix's layer on a reply, in place. Never call it twice with one hop key */
SPHINX_MUST_CHECK int sphinx_round_reply_layer(const sphinx_round_t *round,
                                               const uint8_t key[SPHINX_KEY_SIZE], uint8_t *reply);

/**
 * @brief   Takes all layers off a reply, in place; its data stays in @p reply
 * @retval  -EBADMSG    it is noise
 */
SPHINX_MUST_CHECK int sphinx_round_reply_open(const sphinx_round_t *round,
                                              const sphinx_hop_keys_t *keys, uint8_t *reply,
                                              sphinx_reply_t *content);

/**
 * @brief   Makes the key that a member shares with @p peer; one scalar multiplication
 *
 * @param[in]   dir     for its suite and network id, which never change
 * @param[in]   peer    who is at the end that is not the member's
 * @param[in]   own     this node's identity key
 * @param[in]   other   the other end's
 * @param[out]  key     the same at both ends
 */
SPHINX_MUST_CHECK int sphinx_member_key(const pki_directory_t *dir, sphinx_member_peer_t peer,
                                        psa_key_id_t own, const uint8_t other[PKI_KEY_SIZE],
                                        uint8_t key[SPHINX_KEY_SIZE]);

/** @brief  Computes a member's MAC for the first mix; compare it with sphinx_equal() */
SPHINX_MUST_CHECK int sphinx_member_mac(const sphinx_round_t *round,
                                        const uint8_t key[SPHINX_KEY_SIZE], const uint8_t *packet,
                                        uint8_t mac[SPHINX_MEMBER_MAC_SIZE]);

#ifdef __cplusplus
}
#endif

/** @} */
