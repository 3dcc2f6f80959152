/* SPDX-License-Identifier: LGPL-2.1-only */

/**
 * @ingroup     sys_x25519
 * @{
 *
 * @file
 * @brief       Building a point's table
 *
 * One chain of doublings passes every tooth of every comb. Each tooth is added to and subtracted
 * from the comb's entries so far, which doubles their number. Until the end an entry holds X, Y and
 * Z, with x = X / Z and y = Y / Z. Nothing here is secret.
 *
 * @}
 */

#include "edwards.h"

#define MONTGOMERY_A 486662

enum {
    X,
    Y,
    Z
};

/* -121665 / 121666 */
static const fe_t _d = { { 0x135978a3, 0x75eb4dca, 0x4141d8ab, 0x00700a4d, 0x7779e898, 0x8cc74079,
                           0x2b6ffe73, 0x52036cee } };

static const fe_t _root_of_minus_one = { { 0x4a0ea0b0, 0xc4ee1b27, 0xad2fe478, 0x2f431806,
                                           0x3dfbd7a7, 0x2b4d0099, 0x4fc1df0b, 0x2b832480 } };

/* Whether root^2 is `square`, a least residue */
static bool _is_root(const fe_t *root, const fe_t *square, fe_t *scratch)
{
    x25519_fe_sqr(scratch, root);
    x25519_fe_reduce(scratch);
    for (unsigned i = 0; i < FE_LIMBS; i++) {
        if (scratch->limb[i] != square->limb[i]) {
            return false;
        }
    }
    return true;
}

/* False if the least residue `square` has no root, or is zero */
static bool _square_root(fe_t *root, const fe_t *square, fe_t *scratch)
{
    /* Raise to (p + 3) / 8 = 2 (2^251 - 1). The exponent's run of ones grows by the bits of 251. */
    x25519_fe_copy(root, square);
    for (unsigned shift = 7; shift-- > 0;) {
        x25519_fe_copy(scratch, root);
        for (unsigned ones = 251 >> (shift + 1); ones > 0; ones--) {
            x25519_fe_sqr(root, root);
        }
        x25519_fe_mul(root, root, scratch);
        if (251 >> shift & 1) {
            x25519_fe_sqr(root, root);
            x25519_fe_mul(root, root, square);
        }
    }
    x25519_fe_sqr(root, root);

    /* That is a root of the number or of its negative. Only for zero is it both. */
    bool found = _is_root(root, square, scratch);

    x25519_fe_mul(scratch, root, &_root_of_minus_one);
    if (!found) {
        x25519_fe_copy(root, scratch);
    }
    return found != _is_root(scratch, square, scratch);
}

/* With c = -(A + 2) and v^2 = u^3 + A u^2 + u: x = c u / sqrt(c v^2) and y = (u - 1) / (u + 1) */
static bool _lift(edwards_t *p, const uint8_t encoded[32])
{
    fe_t *u = &p->h, *square = &p->f, *t = &p->scratch;

    x25519_fe_decode(u, encoded);
    x25519_fe_set(t, MONTGOMERY_A + 2);
    x25519_fe_mul(&p->e, u, t);
    x25519_fe_negate_if(&p->e, t, 1);

    x25519_fe_set(t, MONTGOMERY_A);
    x25519_fe_add(square, u, t);
    x25519_fe_mul(square, square, u);
    x25519_fe_set(t, 1);
    x25519_fe_add(square, square, t);
    x25519_fe_mul(square, square, &p->e);
    x25519_fe_reduce(square);
    bool found = _square_root(&p->g, square, t);

    x25519_fe_set(t, 1);
    x25519_fe_add(&p->f, u, t);
    x25519_fe_sub(&p->h, u, t);
    return found;
}

static void _project(fe_t out[3], const edwards_t *p)
{
    x25519_fe_mul(&out[X], &p->e, &p->f);
    x25519_fe_mul(&out[Y], &p->h, &p->g);
    x25519_fe_mul(&out[Z], &p->f, &p->g);
}

/* sum = point + tooth, and then point = point - tooth. `sum` may be `tooth`.
 *
 * The formula is Bernstein, Birkner, Joye, Lange and Peters's (2008), and the two results share
 * nearly all of its products. */
static void _spread(fe_t sum[3], fe_t point[3], const fe_t tooth[3], fe_t t[3])
{
    x25519_fe_mul(&t[0], &point[X], &tooth[Y]);
    x25519_fe_mul(&t[1], &point[Y], &tooth[X]);
    x25519_fe_mul(&point[X], &point[X], &tooth[X]);
    x25519_fe_mul(&point[Y], &point[Y], &tooth[Y]);
    x25519_fe_mul(&point[Z], &point[Z], &tooth[Z]);
    x25519_fe_mul(&t[2], &point[X], &point[Y]);
    x25519_fe_mul(&t[2], &t[2], &_d);

    /* the numerators */
    x25519_fe_add(&sum[Y], &point[Y], &point[X]);
    x25519_fe_sub(&point[Y], &point[Y], &point[X]);
    x25519_fe_add(&sum[X], &t[0], &t[1]);
    x25519_fe_sub(&point[X], &t[0], &t[1]);

    /* the denominators, each of which is one result's for x and the other's for y */
    x25519_fe_sqr(&t[1], &point[Z]);
    x25519_fe_sub(&t[0], &t[1], &t[2]);
    x25519_fe_add(&t[1], &t[1], &t[2]);
    x25519_fe_mul(&sum[Z], &t[0], &t[1]);
    x25519_fe_mul(&t[0], &t[0], &point[Z]);
    x25519_fe_mul(&t[1], &t[1], &point[Z]);

    x25519_fe_mul(&sum[X], &sum[X], &t[0]);
    x25519_fe_mul(&sum[Y], &sum[Y], &t[1]);
    x25519_fe_mul(&point[X], &point[X], &t[1]);
    x25519_fe_mul(&point[Y], &point[Y], &t[0]);
    x25519_fe_copy(&point[Z], &sum[Z]);
}

FE_OWN_FRAME static bool _fill(x25519_comb_t *table, unsigned combs, const uint8_t u[32])
{
    unsigned span = x25519_edwards_span(combs);
    unsigned doubled = 0;
    edwards_t p;
    fe_t scratch[3];

    if (!_lift(&p, u)) {
        return false;
    }
    for (unsigned tooth = 0; tooth < EDWARDS_TEETH; tooth++) {
        for (unsigned c = 0; c < combs; c++) {
            fe_t(*entry)[3] = table[c].entry;
            unsigned count = 1U << tooth >> 1; /* of the entries so far */

            for (; doubled < 3 + tooth * EDWARDS_COLUMNS + c * span; doubled++) {
                x25519_edwards_double(&p);
            }
            /* The tooth waits in the last of the new entries. */
            fe_t *last = entry[(1U << tooth) - 1];

            _project(last, &p);
            for (unsigned i = 0; i < count; i++) {
                _spread(entry[count + i], entry[i], last, scratch);
            }
        }
    }
    return true;
}

static fe_t *_entry(x25519_comb_t *table, unsigned index)
{
    return table[index / X25519_COMB_ENTRIES].entry[index % X25519_COMB_ENTRIES];
}

/* One inversion serves all entries: each is first multiplied by the Z of those before it. */
FE_OWN_FRAME static void _normalise(x25519_comb_t *table, unsigned count)
{
    fe_t product, t;

    x25519_fe_set(&product, 1);
    for (unsigned i = 0; i < count; i++) {
        fe_t *entry = _entry(table, i);

        x25519_fe_add(&t, &entry[Y], &entry[X]);
        x25519_fe_sub(&entry[EDWARDS_MINUS], &entry[Y], &entry[X]);
        x25519_fe_mul(&entry[EDWARDS_MINUS], &entry[EDWARDS_MINUS], &product);
        x25519_fe_mul(&entry[EDWARDS_PLUS], &t, &product);
        x25519_fe_mul(&product, &product, &entry[Z]);
    }
    x25519_fe_add(&product, &product, &product);
    x25519_fe_invert(&product);

    for (unsigned i = count; i-- > 0;) {
        fe_t *entry = _entry(table, i);

        x25519_fe_mul(&entry[EDWARDS_PLUS], &entry[EDWARDS_PLUS], &product);
        x25519_fe_mul(&entry[EDWARDS_MINUS], &entry[EDWARDS_MINUS], &product);
        x25519_fe_mul(&product, &product, &entry[Z]);

        x25519_fe_sub(&t, &entry[EDWARDS_PLUS], &entry[EDWARDS_MINUS]);
        x25519_fe_add(&entry[Z], &entry[EDWARDS_PLUS], &entry[EDWARDS_MINUS]);
        x25519_fe_mul(&t, &t, &entry[Z]);
        x25519_fe_mul(&entry[EDWARDS_PRODUCT], &t, &_d);
    }
}

bool x25519_table_build(x25519_comb_t *table, unsigned combs, const uint8_t u[32])
{
    if (combs < 1 || combs > X25519_COMBS_MAX || !_fill(table, combs, u)) {
        return false;
    }
    _normalise(table, combs * X25519_COMB_ENTRIES);
    return true;
}
