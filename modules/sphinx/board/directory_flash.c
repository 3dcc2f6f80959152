/* SPDX-License-Identifier: LGPL-2.1-only */

/* A sensor's directory, parsed into flash to spare a kilobyte of RAM. This is only a copy: each
 * boot checks the stored one, and writes it here again unless it is the same. */

#include <string.h>

#include "board.h"
#include "layout.h"

typedef struct {
    pki_directory_t dir;
    pki_node_t nodes[CONFIG_PKI_NODES_MAX];
} parsed_t;

_Static_assert(sizeof(parsed_t) <= SPHINX_FLASH_UNIT, "a sensor holds only the routes' nodes");

static unsigned _spare; /* the half that is not in use */

/* not inlined, so that this and the check of the signatures take the stack in turn */
__attribute__((noinline)) static bool _write(const pki_cbor_t *file)
{
    sphinx_writer_t writer = { .area = SPHINX_AREA_PARSED(_spare) };
    parsed_t parsed;

    memset(&parsed, 0, sizeof(parsed));
    pki_cbor_copy(file, &parsed.dir, parsed.nodes);
    parsed.dir.nodes = ((const parsed_t *)(const void *)writer.area.start)->nodes;
    return memcmp(writer.area.start, &parsed, sizeof(parsed)) == 0 ||
           (sphinx_writer_append(&writer, &parsed, sizeof(parsed)) &&
            sphinx_writer_finish(&writer));
}

const char *sphinx_board_read_directory(void *arg, const pki_trust_t *trust, unsigned forms,
                                        const uint8_t *data, size_t length, pki_directory_t *header,
                                        unsigned *form)
{
    (void)arg;
    pki_cbor_t file;
    const char *fault = pki_cbor_open(&file, trust, forms, data, length);

    *header = file.header;
    *form = file.form;
    return fault || _write(&file) ? fault : "the flash has failed";
}

const pki_directory_t *sphinx_board_keep_directory(void *arg)
{
    (void)arg;
    const void *parsed = SPHINX_AREA_PARSED(_spare).start;

    _spare = !_spare;
    return parsed;
}
