/* SPDX-License-Identifier: LGPL-2.1-only */

/* The simulator's view of psa.c. cffi reads this file too, so it has no directives. */

/* work that has been done, from which a board's time follows */
typedef struct {
    uint64_t agreements;
    uint64_t tabled;    /* those of them whose point has a table */
    uint64_t hops;      /* those that are a hop's first */
    uint64_t symmetric; /* calls of HMAC and ChaCha20 */
} sim_work_t;

extern sim_work_t sim_work;
extern unsigned sim_tables; /* how many the board has in RAM */
extern unsigned sim_spoils; /* whether the sensor at work spoils its sum */

void sim_seed(uint64_t seed);
