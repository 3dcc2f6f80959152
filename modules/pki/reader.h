/* SPDX-License-Identifier: LGPL-2.1-only */

#pragma once

/* The directory uses a few of CBOR's types, with definite lengths and numbers of up to 32 bits. The
 * reader knows no more than that. Its first fault sticks, and all that it reads then is empty. */

#include "pki.h"

#define PKI_ENTRY_FIELDS   9 /* and one more with a zone */
#define PKI_KEY_ID_SIZE    4
#define PKI_SIGNATURE_SIZE 64
#define PKI_PARAMS_MAX     (sizeof(pki_params_t) / sizeof(uint32_t))

#define PKI_DAMAGED   "it is cut off or not a signed directory"
#define PKI_MALFORMED "its contents are malformed"

typedef enum {
    PKI_UNSIGNED = 0,
    PKI_BYTES = 2,
    PKI_TEXT = 3,
    PKI_ARRAY = 4
} pki_type_t;

typedef struct {
    const uint8_t *at;
    size_t left;
    bool failed;
} pki_reader_t;

/* a COSE structure whose framing is sound */
typedef struct {
    pki_bytes_t whole;
    pki_bytes_t item;       /* the payload with its head, as a signature covers it */
    pki_bytes_t payload;    /* without that head */
    pki_bytes_t signatures; /* one after another */
} pki_signed_t;

/* The parts of a directory. Those that its form lacks are empty. */
typedef struct {
    unsigned form;
    pki_signed_t routes;
    pki_signed_t members;
    pki_bytes_t pair;
    pki_bytes_t key_sets;
    pki_bytes_t chain; /* signed routes, one after another */
    uint32_t links;    /* how many */
    pki_bytes_t own;   /* an extract's own entries */
} pki_parts_t;

static inline pki_reader_t pki_reader(pki_bytes_t bytes)
{
    return (pki_reader_t){ .at = bytes.data, .left = bytes.length };
}

/* what has been read since the reader was at @p start */
static inline pki_bytes_t pki_read_since(const pki_reader_t *reader, const uint8_t *start)
{
    return (pki_bytes_t){ start, (size_t)(reader->at - start) };
}

/* Passes over @p bytes if they come next, and says whether they do. */
bool pki_read_constant(pki_reader_t *reader, const char *bytes, size_t length);

/* an item's head, whose number has to lie in the range */
uint32_t pki_read_head(pki_reader_t *reader, pki_type_t type, uint32_t least, uint32_t most);

static inline uint32_t pki_read_number(pki_reader_t *reader, uint32_t most)
{
    return pki_read_head(reader, PKI_UNSIGNED, 0, most);
}

static inline void pki_read_array(pki_reader_t *reader, uint32_t count)
{
    pki_read_head(reader, PKI_ARRAY, count, count);
}

pki_bytes_t pki_read_string(pki_reader_t *reader, pki_type_t type, uint32_t least, uint32_t most);

/* copies a string of @p least to @p most bytes, and returns its length */
size_t pki_read_copy(pki_reader_t *reader, pki_type_t type, void *out, uint32_t least,
                     uint32_t most);

/* a list of @p least to @p most parameters; those after it are zero */
void pki_read_params(pki_reader_t *reader, uint32_t least, uint32_t most, pki_params_t *params);

/* an entry, in a network of rounds or a continuous one */
void pki_read_entry(pki_reader_t *reader, bool rounds, pki_node_t *node);

/* its fields up to the public key; the others are zero */
void pki_read_entry_start(pki_reader_t *reader, bool rounds, pki_node_t *node);

/* a COSE_Sign */
void pki_read_sign(pki_reader_t *reader, pki_signed_t *out);

/* one of its signatures: returns r | s, and sets @p key_id */
const uint8_t *pki_read_signature(pki_reader_t *reader, const uint8_t **key_id);

/* the start of the routes' payload, up to the serial, which it returns; the others may be NULL */
uint32_t pki_read_routes_start(pki_reader_t *reader, uint32_t *version, uint8_t *network_id);

/* false unless @p bytes are one of the forms */
bool pki_read_parts(pki_bytes_t bytes, pki_parts_t *parts);
