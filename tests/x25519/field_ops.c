/* SPDX-License-Identifier: LGPL-2.1-only */

/* Runs the module's operations on byte strings, in the same way on the host and in the emulator. */

#include "field_ops.h"

#include "fe.h"
#include "x25519.h"

static x25519_comb_t _table[X25519_COMBS_MAX];

/* Unlike the module's own encoding, these two keep all 256 bits as they are. */
static void _load(fe_t *r, const uint8_t *in)
{
    for (unsigned i = 0; i < FE_LIMBS; i++, in += 4) {
        r->limb[i] = in[0] | (uint32_t)in[1] << 8 | (uint32_t)in[2] << 16 | (uint32_t)in[3] << 24;
    }
}

static void _store(uint8_t *out, const fe_t *a)
{
    for (unsigned i = 0; i < FE_BYTES; i++) {
        out[i] = (uint8_t)(a->limb[i / 4] >> 8 * (i % 4));
    }
}

static void _run_on_bytes(request_t *request)
{
    uint8_t *out = request->slot[request->target];
    fe_t work[2];

    switch (request->operation) {
    case OP_SCALARMULT:
        x25519_scalarmult(out, request->slot[0], request->slot[1]);
        break;
    case OP_BUILD:
        out[0] = x25519_table_build(_table, request->parameter, request->slot[0]);
        break;
    case OP_TABLED:
        x25519_scalarmult_table(out, request->slot[0], _table, request->parameter);
        break;
    case OP_BASE:
        x25519_scalarmult_table(out, request->slot[0], x25519_base_table, X25519_BASE_COMBS);
        break;
    case OP_DECODE:
        x25519_fe_decode(&work[0], request->slot[0]);
        _store(out, &work[0]);
        break;
    default:
        _load(&work[0], request->slot[0]);
        _load(&work[1], request->slot[1]);
        x25519_fe_encode_ratio(out, work);
        break;
    }
}

static void _run_on_elements(request_t *request)
{
    fe_t slot[SLOTS];
    fe_t scratch;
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
        x25519_fe_invert(r);
        break;
    case OP_REDUCE:
        x25519_fe_reduce(r);
        break;
    case OP_NEGATE:
        x25519_fe_negate_if(r, &scratch, request->parameter);
        break;
    case OP_LOOKUP:
        x25519_fe_lookup(slot, &x25519_base_table[request->parameter / 8], request->parameter % 8);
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
        if (requests[i].operation <= OP_RATIO) {
            _run_on_bytes(&requests[i]);
        }
        else {
            _run_on_elements(&requests[i]);
        }
    }
}
