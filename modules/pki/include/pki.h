/* SPDX-License-Identifier: LGPL-2.1-only */

#pragma once

/**
 * @defgroup    pki Directory of a Sphinx network
 * @brief       Who is in a network, with which parameters, and how paths are drawn from it
 *
 * A directory is constant data. `sphinxnet keygen` writes it as a C array, which costs no RAM, and
 * as a signed file (see ../cbor.h). docs/specs/directory.md defines it.
 *
 * A stored directory of version 1, signed or as C, has no routes and no `message_size`. Those
 * fields are zero, which each reader of this struct takes for none.
 * @{
 * @file
 */

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define PKI_VERSION         2      /**< of the format */
#define PKI_SUITE_X25519    1      /**< a suite: the group is Curve25519 */
#define PKI_SUITE_P256      2      /**< a suite: the group is NIST P-256 */
#define PKI_NETWORK_ID_SIZE 16     /**< bytes in a network id */
#define PKI_KEY_SIZE        32     /**< bytes in a node's public or private key */
#define PKI_AUTHORITY_SIZE  65     /**< bytes in the signer's key, an uncompressed P-256 point */
#define PKI_NAME_MAX        23     /**< characters in a name */
#define PKI_ZONE_MAX        18     /**< characters in a zone's name */
#define PKI_ID_MAX          0x7fff /**< largest node id; 0 is none */
#define PKI_MIXES_MIN       2      /**< fewest mixes on a leg */
#define PKI_MIXES_MAX       4      /**< most mixes on a leg */
#define PKI_DRAW_SIZE       6      /**< random bytes that one uniform draw takes */
#define PKI_HASH_SIZE       32     /**< bytes in a hash */
#define PKI_AUTHORITIES_MAX 9      /**< most authorities in a set */
#define PKI_CASCADE_MAX     5      /**< most mixes in a cascade */
#define PKI_PERIODS_MAX     400    /**< most key periods that routes cover */
#define PKI_NOTICE_MAX      64     /**< bytes in a notice */
#define PKI_MESSAGE_MAX     8192   /**< largest message_size */
#define PKI_ROUTES_SIZE_MAX 1536   /**< most bytes in the signed routes of a network of rounds */

/** @brief  Most nodes in a loaded directory; each costs about 190 bytes of RAM */
#ifndef CONFIG_PKI_NODES_MAX
#  define CONFIG_PKI_NODES_MAX 64
#endif

/** @brief  What a node does; an entry has one or more of these bits */
enum {
    PKI_ROLE_CLIENT = 1,   /**< sends messages */
    PKI_ROLE_MIX = 2,      /**< forwards packets */
    PKI_ROLE_SERVER = 4,   /**< receives messages */
    PKI_ROLE_CLOCK = 8,    /**< tells other nodes the time */
    PKI_ROLE_ALL = 15,     /**< every bit above: the roles of a continuous network */
    PKI_ROLE_GATEWAY = 16, /**< in rounds, stands between sensors and the cascade */
};

/** @brief  A UDP endpoint */
typedef struct {
    uint8_t address[16]; /**< IPv6, or mapped IPv4; zero for a node with a host name */
    uint16_t port;       /**< in host byte order */
} pki_endpoint_t;

/** @brief  One node's entry */
typedef struct {
    uint16_t id;                      /**< what packets call the node */
    uint8_t roles;                    /**< PKI_ROLE_* */
    char name[PKI_NAME_MAX + 1];      /**< what people call it */
    char zone[PKI_ZONE_MAX + 1];      /**< a client's zone; empty is none */
    pki_endpoint_t endpoint;          /**< where it listens; may be zero for a sensor in rounds */
    uint8_t public_key[PKI_KEY_SIZE]; /**< in the network's suite */
    uint16_t gateway;                 /**< in rounds, the id of a sensor's first gateway, or 0 */
    uint16_t group;                   /**< a client's group; 0 is none */
} pki_node_t;

/** @brief  What all nodes of a network agree on, in the order of the file */
typedef struct {
    uint32_t suite;        /**< PKI_SUITE_* */
    uint32_t min_mixes;    /**< on each leg */
    uint32_t max_mixes;    /**< on each leg; sets the header's size */
    uint32_t data_size;    /**< most bytes in a message */
    uint32_t epoch_s;      /**< length of an epoch */
    uint32_t skew_s;       /**< most that two clocks differ */
    uint32_t delay_ms;     /**< mean mixing delay */
    uint32_t cover_ms;     /**< mean gap between a sender's slots; 0 is no cover */
    uint32_t answer_ms;    /**< a recipient's wait for its application */
    uint32_t timeout_ms;   /**< a sender's shortest wait for a reply */
    uint32_t tries;        /**< transmissions of a message */
    uint32_t link_ms;      /**< shortest wait for a receipt */
    uint32_t link_tries;   /**< transmissions over one hop; 1 turns receipts off */
    uint32_t round_s;      /**< length of a round; 0 in a continuous network */
    uint32_t min_batch;    /**< see pki_min_batch() */
    uint32_t group;        /**< fewest members in a new group; 0 or 1 is no groups */
    uint32_t key_period_s; /**< life of a packet key */
    uint32_t refresh_s;    /**< continuous: gap between questions for the serial; 0 is never */
    uint32_t message_size; /**< most bytes in a message of several parts; see pki_message_size() */
    uint32_t phase_ms;     /**< continuous: length of a cascade's phase; 0 is free routes */
} pki_params_t;

/** @brief  Bytes that something else owns */
typedef struct {
    const uint8_t *data; /**< NULL if there are none */
    size_t length;       /**< how many */
} pki_bytes_t;

/** @brief  What the routes say besides parameters and entries */
typedef struct {
    uint32_t serial;                       /**< the directory's serial when they last changed */
    uint32_t start;                        /**< Unix second at which nodes change over to them */
    uint32_t expires;                      /**< Unix second from which they are void, or 0 */
    uint8_t hash[PKI_HASH_SIZE];           /**< of their payload */
    uint8_t authorities[PKI_HASH_SIZE];    /**< digest of the set that signs their successor */
    uint16_t cascade[PKI_CASCADE_MAX + 1]; /**< ids: `max_mixes` mixes in order, then the server */
    uint32_t first_period;                 /**< first key period that they cover */
    uint32_t periods;                      /**< how many */
    uint8_t root[PKI_HASH_SIZE];           /**< over those periods' key sets */
    uint32_t notice_serial;                /**< grows with each new notice; 0 is none yet */
    bool is_link;                          /**< whether they change the authorities */
    uint8_t notice_length;                 /**< bytes in @p notice */
    uint8_t notice[PKI_NOTICE_MAX];        /**< for the applications */
} pki_routes_t;

/** @brief  Places in the list of entries, sorted for lookups. Where one is NULL, all are read */
typedef struct {
    const uint16_t *names;     /**< by name in lower case */
    const uint16_t *keys;      /**< by public key */
    const uint16_t *endpoints; /**< by address, then port */
} pki_index_t;

/**
 * @brief   A directory
 *
 * That of a sensor in rounds has only the routes' entries, its own, and its gateway's if it names
 * one. Its serial is the routes'.
 */
typedef struct {
    uint32_t version;                        /**< of the format that it came in */
    uint8_t network_id[PKI_NETWORK_ID_SIZE]; /**< random; bound into every key */
    uint32_t serial;                         /**< grows with each change */
    pki_params_t params;                     /**< the network's parameters */
    const pki_node_t *nodes;                 /**< by rising id */
    size_t count;                            /**< entries in @p nodes */
    pki_routes_t routes;                     /**< the rest of the routes */
    pki_index_t index;                       /**< for large directories */
    pki_bytes_t file; /**< the whole signed file, where the host keeps it: see ../serve.h */
} pki_directory_t;

/** @brief  Whether an entry is a part of the routes, and not of the members */
static inline bool pki_in_routes(const pki_node_t *node)
{
    return node->roles & (PKI_ROLE_MIX | PKI_ROLE_SERVER | PKI_ROLE_CLOCK);
}

/** @brief  Whether @p dir is that of a network of rounds */
static inline bool pki_is_rounds(const pki_directory_t *dir)
{
    return dir->params.round_s != 0;
}

/** @brief  Whether @p dir is that of a continuous network with a cascade, and not free routes */
static inline bool pki_is_cascade(const pki_directory_t *dir)
{
    return dir->params.phase_ms != 0;
}

/** @brief  Whether @p dir is void at the Unix second @p now */
static inline bool pki_is_expired(const pki_directory_t *dir, uint64_t now)
{
    return dir->routes.expires != 0 && now >= dir->routes.expires;
}

/** @brief  Most bytes in a message, which travels in parts if they are more than `data_size` */
static inline size_t pki_message_size(const pki_params_t *params)
{
    return params->message_size ? params->message_size : params->data_size;
}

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

/** @brief  The node with @p role that has the lowest id; NULL if there is none */
const pki_node_t *pki_first(const pki_directory_t *dir, unsigned role);

/** @brief  Counts the nodes that have @p role */
size_t pki_count(const pki_directory_t *dir, unsigned role);

/**
 * @brief   The fewest packets that the mixes of a cascade pass on
 *
 * Unless `min_batch` names a number, it is a quarter of the clients, rounded up, and at least 2 if
 * there are 2. So it follows the members, and the routes need not change. It may read all entries.
 */
uint32_t pki_min_batch(const pki_directory_t *dir);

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
 * @brief   pki_check_node(), and whether the entry suits @p dir, whose header is sound
 * @return  NULL, or what is wrong
 */
const char *pki_check_entry(const pki_directory_t *dir, const pki_node_t *node,
                            unsigned previous_id);

/**
 * @brief   Checks that @p next may replace @p current
 * @return  NULL, or what is wrong
 */
const char *pki_check_successor(const pki_directory_t *current, const pki_directory_t *next);

/** @brief  Whose signatures a node accepts. It outlives a directory, and may be ahead of it */
typedef struct {
    uint8_t anchor[PKI_AUTHORITY_SIZE]; /**< one authority's key, or the digest of a set */
    uint8_t length;                     /**< PKI_AUTHORITY_SIZE, PKI_HASH_SIZE, or 0 for nobody */
    uint32_t serial; /**< of the routes that named the set; 0 if it was given by hand */
} pki_trust_t;

/** @brief  The forms in which a directory comes; sums of them say which a reader takes */
enum {
    PKI_FORM_FILE = 1,    /**< directory.cbor, of either version */
    PKI_FORM_PAIR = 2,    /**< routes and members */
    PKI_FORM_ROUTES = 4,  /**< routes alone */
    PKI_FORM_EXTRACT = 8, /**< routes, and a sensor's unsigned entries: never from the network */
    PKI_FORM_SIGNED = 7,  /**< what may come from the network */
    PKI_FORM_ANY = 15,    /**< what may come from an operator, or from the node's own storage */
};

/** @brief  What a node does with a directory whose signatures are good */
typedef enum {
    PKI_REFUSED,  /**< count it, and keep the old one */
    PKI_LINK,     /**< only the trust has moved on: ask again */
    PKI_ACCEPTED, /**< store it, and change over at `routes.start`. It may be the one in use */
} pki_verdict_t;

/**
 * @brief   Decides on @p next, which has been verified against @p trust, and moves that on
 *
 * @param[in,out] trust     unchanged if @p next is refused
 * @param[in]   current     the latest directory that the node has accepted, or NULL
 * @param[in]   next        its entries are not read
 * @param[in]   form        the PKI_FORM_* in which it came
 * @param[in]   now         Unix seconds, or 0 if the node has no time
 * @param[out]  fault       NULL, or why it is refused
 */
pki_verdict_t pki_judge(pki_trust_t *trust, const pki_directory_t *current,
                        const pki_directory_t *next, unsigned form, uint64_t now,
                        const char **fault);

#ifdef __cplusplus
}
#endif

/** @} */
