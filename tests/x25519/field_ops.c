/* SPDX-License-Identifier: LGPL-2.1-only */

/* Runs the module's operations on byte strings, in the same way on the host and in the emulator. */

#include "field_ops.h"

#include "fe.h"
#include "x25519.h"

/* Unlike x25519_fe_decode() and x25519_fe_encode(), these two keep all 256 bits as they are. */
static void _load(fe_t *r, const uint8_t *in)
{
    for (unsigned i = 0; i < FE_LIMBS; i++) {
        r->limb[i] = 0;
        for (unsigned j = 0; j < FE_LIMB_BITS; j += 8) {
            r->limb[i] |= (fe_limb_t)*in++ << j;
        }
    }
}

static void _store(uint8_t *out, const fe_t *a)
{
    for (unsigned i = 0; i < FE_LIMBS; i++) {
        for (unsigned j = 0; j < FE_LIMB_BITS; j += 8) {
            *out++ = (uint8_t)(a->limb[i] >> j);
        }
    }
}

static void _run_on_bytes(request_t *request)
{
    uint8_t *out = request->slot[request->target];

    if (request->operation == OP_SCALARMULT) {
        x25519_scalarmult(out, request->slot[0], request->slot[1]);
    }
    else if (request->operation == OP_DECODE) {
        fe_t decoded;

        x25519_fe_decode(&decoded, request->slot[0]);
        _store(out, &decoded);
    }
    else {
        fe_t element;

        _load(&element, request->slot[0]);
        x25519_fe_encode(out, &element);
    }
}

static void _run_on_elements(request_t *request)
{
    fe_t slot[SLOTS];
    fe_t scratch[4];
    fe_t *r = &slot[request->target];

    for (unsigned i = 0; i < SLOTS; i++) {
        _load(&slot[i], request->slot[i]);
    }
    switch (request->operation) {
    case OP_ADD:
        x25519_fe_add(r, &slot[0], &slot[1]);
        break;
    case OP_SUB:
        x25519_fe_sub(r, &slot[0], &slot[1]);
        break;
    case OP_MUL:
        x25519_fe_mul(r, &slot[0], &slot[1]);
        break;
    case OP_SQR:
        x25519_fe_sqr(r, &slot[0]);
        break;
    case OP_ADD_A24:
        x25519_fe_add_a24(r, &slot[0], &slot[1]);
        break;
    case OP_INVERT:
        x25519_fe_invert(r, scratch);
        break;
    default:
        x25519_fe_select(&slot[0], &slot[2], request->operation == OP_TAKE);
        break;
    }
    for (unsigned i = 0; i < SLOTS; i++) {
        _store(request->slot[i], &slot[i]);
    }
}

void run_requests(request_t *requests, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        if (requests[i].operation <= OP_ENCODE) {
            _run_on_bytes(&requests[i]);
        }
        else {
            _run_on_elements(&requests[i]);
        }
    }
}
