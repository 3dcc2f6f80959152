/* SPDX-License-Identifier: LGPL-2.1-only */

#pragma once

/**
 * @defgroup    pki Directory of a Sphinx network
 * @brief       Who is in a network, with which parameters, and how paths are drawn from it
 *
 * A directory is constant data. `sphinxnet keygen` writes it as a C array, which costs no RAM, and
 * as a signed file (see pki/cbor.h). docs/protocol.md defines each field.
 * @{
 * @file
 */

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define PKI_VERSION         1      /**< of the directory's format */
#define PKI_SUITE_X25519    1      /**< a suite: the group is Curve25519 */
#define PKI_SUITE_P256      2      /**< a suite: the group is NIST P-256 */
#define PKI_NETWORK_ID_SIZE 16     /**< bytes in a network id */
#define PKI_KEY_SIZE        32     /**< bytes in a node's public or private key */
#define PKI_AUTHORITY_SIZE  65     /**< bytes in the signer's key, an uncompressed P-256 point */
#define PKI_NAME_MAX        23     /**< characters in a name */
#define PKI_ID_MAX          0x7fff /**< largest node id; 0 is none */
#define PKI_MIXES_MIN       2      /**< fewest mixes on a leg */
#define PKI_MIXES_MAX       4      /**< most mixes on a leg */
#define PKI_DRAW_SIZE       6      /**< random bytes that one uniform draw takes */

/** @brief  What a node does; an entry has one or more of these bits */
enum {
    PKI_ROLE_CLIENT = 1, /**< sends messages */
    PKI_ROLE_MIX = 2,    /**< forwards packets */
    PKI_ROLE_SERVER = 4, /**< receives messages */
    PKI_ROLE_CLOCK = 8,  /**< tells other nodes the time */
    PKI_ROLE_ALL = 15,   /**< every bit above */
};

/** @brief  A UDP endpoint */
typedef struct {
    uint8_t address[16]; /**< IPv6, or mapped IPv4 */
    uint16_t port;       /**< in host byte order */
} pki_endpoint_t;

/** @brief  One node's entry */
typedef struct {
    uint16_t id;                      /**< what packets call the node */
    uint8_t roles;                    /**< PKI_ROLE_* */
    char name[PKI_NAME_MAX + 1];      /**< what people call it */
    pki_endpoint_t endpoint;          /**< where it listens */
    uint8_t public_key[PKI_KEY_SIZE]; /**< in the network's suite */
} pki_node_t;

/** @brief  What all nodes of a network agree on */
typedef struct {
    uint32_t suite;      /**< PKI_SUITE_* */
    uint32_t min_mixes;  /**< on each leg */
    uint32_t max_mixes;  /**< on each leg; sets the header's size */
    uint32_t data_size;  /**< most bytes in a message */
    uint32_t epoch_s;    /**< length of an epoch */
    uint32_t skew_s;     /**< most that two clocks differ */
    uint32_t delay_ms;   /**< mean mixing delay */
    uint32_t cover_ms;   /**< mean gap between a sender's slots; 0 is no cover */
    uint32_t answer_ms;  /**< a recipient's wait for its application */
    uint32_t timeout_ms; /**< a sender's shortest wait for a reply */
    uint32_t tries;      /**< transmissions of a message */
    uint32_t link_ms;    /**< shortest wait for a receipt */
    uint32_t link_tries; /**< transmissions over one hop; 1 turns receipts off */
} pki_params_t;

/** @brief  A whole directory */
typedef struct {
    uint32_t version;                        /**< PKI_VERSION */
    uint8_t network_id[PKI_NETWORK_ID_SIZE]; /**< random; bound into every key */
    uint32_t serial;                         /**< grows with each change */
    pki_params_t params;                     /**< the network's parameters */
    const pki_node_t *nodes;                 /**< by rising id */
    size_t count;                            /**< entries in @p nodes */
} pki_directory_t;

/** @brief  The directory that the file named by `PKI_DIRECTORY` defines */
extern const pki_directory_t pki_static_directory;

/** @brief  Finds a node by its id; NULL if there is none */
const pki_node_t *pki_by_id(const pki_directory_t *dir, unsigned id);

/** @brief  Finds a node by its name, in any letter case; NULL if there is none */
const pki_node_t *pki_by_name(const pki_directory_t *dir, const char *name);

/** @brief  Finds a node by its public key; NULL if there is none */
const pki_node_t *pki_by_key(const pki_directory_t *dir, const uint8_t key[PKI_KEY_SIZE]);

/**
 * @brief   Finds a node by its endpoint, in which port 0 stands for any port
 * @return  NULL unless exactly one node matches
 */
const pki_node_t *pki_by_endpoint(const pki_directory_t *dir, const pki_endpoint_t *endpoint);

/** @brief  Counts the nodes that have @p role */
size_t pki_count(const pki_directory_t *dir, unsigned role);

/** @brief  Maps random bytes to [0, @p bound), with a bias below 2^-32 */
uint16_t pki_uniform(const uint8_t random[PKI_DRAW_SIZE], uint16_t bound);

/**
 * @brief   Draws uniformly among the nodes with @p role, leaving out the ids @p not_a and @p not_b
 * @return  NULL if there is no such node
 */
const pki_node_t *pki_draw(const pki_directory_t *dir, unsigned role, unsigned not_a,
                           unsigned not_b, const uint8_t random[PKI_DRAW_SIZE]);

/** @brief  Random bytes that pki_draw_path() takes: a length and the mixes, for each leg */
#define PKI_PATH_RANDOM_SIZE (2 * (1 + PKI_MIXES_MAX) * PKI_DRAW_SIZE)

/** @brief  A round trip: forward mixes, recipient, return mixes */
typedef struct {
    uint16_t ids[2 * PKI_MIXES_MAX + 2]; /**< the hops, then the sender */
    uint8_t hops;                        /**< how many, without the sender */
    uint8_t recipient;                   /**< its place in @p ids */
} pki_path_t;

/** @brief  Whether there are enough mixes for every path of @p sender */
bool pki_has_paths(const pki_directory_t *dir, const pki_node_t *sender);

/**
 * @brief   Draws a path
 * @pre     pki_has_paths() holds for @p sender
 */
void pki_draw_path(const pki_directory_t *dir, unsigned sender, unsigned recipient,
                   const uint8_t random[PKI_PATH_RANDOM_SIZE], pki_path_t *path);

/**
 * @brief   Checks all of a directory but its entries
 * @return  NULL, or what is wrong
 */
const char *pki_check_header(const pki_directory_t *dir);

/**
 * @brief   Checks an entry that follows the one with @p previous_id (0 for the first)
 * @return  NULL, or what is wrong
 */
const char *pki_check_node(const pki_node_t *node, unsigned previous_id);

/**
 * @brief   Checks that @p next may replace @p current on a node that keeps its replay tags
 * @return  NULL, or what is wrong
 */
const char *pki_check_successor(const pki_directory_t *current, const pki_directory_t *next);

#ifdef __cplusplus
}
#endif

/** @} */
