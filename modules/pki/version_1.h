/* SPDX-License-Identifier: LGPL-2.1-only */

#pragma once

#include "cbor.h"
#include "reader.h"

/* Whether @p bytes begin as a file of version 1 does */
bool pki_is_version_1(pki_bytes_t bytes);

/* pki_cbor_open() for such a file. @p file is zero so far. */
const char *pki_version_1_open(pki_cbor_t *file, const pki_trust_t *trust, pki_bytes_t bytes);

/* One of its entries */
void pki_version_1_entry(pki_reader_t *reader, pki_node_t *node);
