/* SPDX-License-Identifier: LGPL-2.1-only */

#pragma once

/**
 * @ingroup     pki
 * @{
 * @file
 * @brief       What a gateway or a clock hands to a node that is behind
 */

#include "pki.h"

#ifdef __cplusplus
extern "C" {
#endif

/**
 * @brief   The next thing for a node whose pki_trust_t has @p serial: a part of `dir->file`
 *
 * That is the first link of the chain above @p serial. Without one, it is the routes in a network
 * of rounds, and the pair in a continuous one.
 *
 * @return  no bytes if @p dir has no file of version 2
 */
pki_bytes_t pki_serve(const pki_directory_t *dir, uint32_t serial);

#ifdef __cplusplus
}
#endif

/** @} */
