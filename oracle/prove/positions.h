/* What the second pass of a proof shares with its part for pairs. */
#ifndef ORACLE_PROVE_POSITIONS_H
#define ORACLE_PROVE_POSITIONS_H

#include "generate/generate.h"
#include "prove/proof.h"

typedef struct position_pass {
    const proof *how;
    rng random;
    set_result *found;
    reproduction *fault;
    /* The table, with a row for each of these sets, and the key of each entry. */
    const parameter_set *sets;
    rotation turns;
    known_answer *table;
    uint32_t *keys;
} position_pass;

static inline size_t least(size_t a, size_t b) {
    return a < b ? a : b;
}

static inline bool is_clean(const position_pass *self) {
    return self->found->ending == OUTCOME_ANSWERED && self->found->judged.differing == 0;
}

void shuffle_keys(rng *random, uint32_t *keys, size_t count);

/* Replaces the table by an empty one. */
void start_table(position_pass *self, const parameter_set *sets, size_t rows, size_t length);

/* Fills a row from the first `count` keys. It makes `keys` `capacity` long, at least a whole row.
 */
void fill_row(position_pass *self, const parameter_set *set, size_t row, uint32_t *keys,
              size_t count, size_t capacity);

void try_request(position_pass *self, const ref_call *call, modifiers way,
                 const sweep_request *request);

/* Puts the inputs beside the set's steps into every lane and tail. */
void place_steps(position_pass *self, const parameter_set *set, key_range keys, bool thorough);

/* The same for pairs, and then all of them in each form of the second operand. */
void place_pairs(position_pass *self, const parameter_set *set, key_range keys, bool thorough);

#endif
