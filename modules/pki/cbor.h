/* SPDX-License-Identifier: LGPL-2.1-only */

#pragma once

/**
 * @ingroup     pki
 * @{
 * @file
 * @brief       The signed directory (module `pki_cbor`)
 *
 * Reading has two stages, so that a bad file leaves the directory in use as it is, without RAM for
 * a second one. Between them, pki_judge() decides on the header.
 */

#include "pki.h"

#ifdef __cplusplus
extern "C" {
#endif

/**
 * @brief   Most bytes in a pair of @p nodes nodes
 *
 * This is with up to five authorities in the old and the new set, and with 23 characters in a
 * node's name and zone together.
 */
#define PKI_PAIR_SIZE_MAX(nodes) (2304 + 89 * (nodes))

/** @brief  Most gateways in an extract */
#define PKI_EXTRACT_GATEWAYS_MAX 3

/** @brief  Most bytes before the routes in an extract: those of the sensor, and of each gateway */
#define PKI_EXTRACT_HEAD_MAX (114 + 86 * PKI_EXTRACT_GATEWAYS_MAX)

/** @brief  Most bytes in an extract */
#define PKI_EXTRACT_SIZE_MAX (PKI_EXTRACT_HEAD_MAX + PKI_ROUTES_SIZE_MAX)

/** @brief  A verified file; it points into the bytes that were read */
typedef struct {
    pki_directory_t header; /**< all but the entries, and without `file` */
    unsigned form;          /**< one PKI_FORM_* */
    pki_bytes_t entries[2]; /**< the routes' and the others' */
} pki_cbor_t;

/**
 * @brief   Verifies the signatures of @p data, and checks every field
 *
 * @param[out]  file    what was read
 * @param[in]   trust   whose signatures count. NULL takes those of the authorities that the routes
 *                      name themselves, which suits only the node's own storage
 * @param[in]   forms   the PKI_FORM_* that are welcome
 * @param[in]   data    the bytes
 * @param[in]   length  how many
 *
 * @return  NULL, or what is wrong
 */
const char *pki_cbor_open(pki_cbor_t *file, const pki_trust_t *trust, unsigned forms,
                          const uint8_t *data, size_t length);

/**
 * @brief   Reads the next entry of a file that pki_cbor_open() accepted, by rising id
 *
 * @param[in]       file    the file
 * @param[in,out]   rest    at first a copy of its `entries`
 * @param[out]      node    the entry
 *
 * @return  false after the last
 */
bool pki_cbor_entry(const pki_cbor_t *file, pki_bytes_t rest[2], pki_node_t *node);

/**
 * @brief   Makes @p dir the directory of a file that pki_cbor_open() accepted
 *
 * It does not point into the file's bytes. A host that keeps those may set `dir->file`.
 */
void pki_cbor_copy(const pki_cbor_t *file, pki_directory_t *dir,
                   pki_node_t nodes[CONFIG_PKI_NODES_MAX]);

/**
 * @brief   Writes the head of a sensor's extract, so that routes from the air can follow it
 *
 * @param[out]  head    the bytes
 * @param[in]   dir     its directory, whose first gateways are listed
 * @param[in]   self    the sensor's entry in that
 *
 * @return  how many bytes
 */
size_t pki_cbor_extract_head(uint8_t head[PKI_EXTRACT_HEAD_MAX], const pki_directory_t *dir,
                             const pki_node_t *self);

#ifdef __cplusplus
}
#endif

/** @} */
