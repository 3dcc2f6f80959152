/* SPDX-License-Identifier: LGPL-2.1-only */

/**
 * @ingroup     sys_x25519
 * @{
 *
 * @file
 * @brief       Doubling and addition on the Edwards form
 *
 * The comments name the extended coordinates: x = X / Z, y = Y / Z and x y = T / Z.
 *
 * @}
 */

#include "edwards.h"

#ifndef X25519_ARMV7EM /* which has edwards_armv7em.S */

void x25519_edwards_double(edwards_t *p)
{
    fe_t *t = &p->scratch;

    x25519_fe_mul(&p->e, &p->e, &p->f); /* X */
    x25519_fe_mul(&p->h, &p->h, &p->g); /* Y */
    x25519_fe_mul(&p->f, &p->f, &p->g); /* Z */

    x25519_fe_add(t, &p->e, &p->h);
    x25519_fe_sqr(t, t);
    x25519_fe_sqr(&p->e, &p->e);
    x25519_fe_sqr(&p->h, &p->h);
    x25519_fe_sqr(&p->f, &p->f);

    x25519_fe_sub(&p->g, &p->e, &p->h); /* X^2 - Y^2 */
    x25519_fe_add(&p->h, &p->e, &p->h); /* X^2 + Y^2 */
    x25519_fe_sub(&p->e, &p->h, t);     /* -2 X Y */
    x25519_fe_add(t, &p->g, &p->f);
    x25519_fe_add(&p->f, t, &p->f); /* X^2 - Y^2 + 2 Z^2 */
}

void x25519_edwards_add(edwards_t *p, const fe_t entry[3], uint32_t negate)
{
    fe_t *t = &p->scratch;

    x25519_fe_negate_if(&p->e, t, negate);
    x25519_fe_mul(t, &p->e, &p->f);     /* X */
    x25519_fe_mul(&p->e, &p->e, &p->h); /* T */
    x25519_fe_mul(&p->f, &p->f, &p->g); /* Z */
    x25519_fe_mul(&p->h, &p->h, &p->g); /* Y */

    x25519_fe_mul(&p->e, &p->e, &entry[EDWARDS_PRODUCT]);
    x25519_fe_add(&p->g, &p->f, &p->e);
    x25519_fe_sub(&p->f, &p->f, &p->e);

    x25519_fe_sub(&p->e, &p->h, t);
    x25519_fe_add(&p->h, &p->h, t);
    x25519_fe_mul(t, &p->e, &entry[EDWARDS_MINUS]);
    x25519_fe_mul(&p->h, &p->h, &entry[EDWARDS_PLUS]);
    x25519_fe_sub(&p->e, &p->h, t);
    x25519_fe_add(&p->h, &p->h, t);
}

#endif
