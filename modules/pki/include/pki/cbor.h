/* SPDX-License-Identifier: LGPL-2.1-only */

#pragma once

/**
 * @ingroup     pki
 * @{
 * @file
 * @brief       The signed directory (module `pki_cbor`)
 *
 * Reading has two stages, so that a bad file leaves the directory in use as it is, without RAM for
 * a second one.
 */

#include "pki.h"

#ifdef __cplusplus
extern "C" {
#endif

/** @brief  Most nodes in a loaded directory; each costs about 170 bytes of RAM */
#ifndef CONFIG_PKI_NODES_MAX
#  define CONFIG_PKI_NODES_MAX 64
#endif

/** @brief  Most bytes in a signed directory of @p nodes nodes */
#define PKI_CBOR_SIZE_MAX(nodes) (160 + 86 * (nodes))

/** @brief  A verified file; it points into the bytes that were read */
typedef struct {
    pki_directory_t header; /**< all but the entries */
    const uint8_t *nodes;   /**< where the entries are */
    size_t nodes_size;      /**< bytes in them */
} pki_cbor_t;

/**
 * @brief   Verifies the signature of @p data, and then checks every field
 * @return  NULL, or what is wrong
 */
const char *pki_cbor_read(pki_cbor_t *file, const uint8_t authority[PKI_AUTHORITY_SIZE],
                          const uint8_t *data, size_t length);

/** @brief  Makes @p dir the directory of a file that pki_cbor_read() accepted */
void pki_cbor_copy(const pki_cbor_t *file, pki_directory_t *dir,
                   pki_node_t nodes[CONFIG_PKI_NODES_MAX]);

#ifdef __cplusplus
}
#endif

/** @} */
