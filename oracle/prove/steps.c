#include "prove/steps.h"

#include <stdlib.h>

uint32_t reference_output(const parameter_set *set, uint32_t key) {
    const ref_terms terms = key_terms(set, key);
    return value_bits(set->call.out, ref_y(&set->call, &terms, NULL));
}

uint32_t conceded_zero(const parameter_set *set, uint32_t key) {
    if (ref_type_of(set->call.out)->is_integer)
        return 0;
    const ref_terms terms = key_terms(set, key);
    return element_agrees(&set->call, &terms, 0, -0.0) ? value_bits(set->call.out, -0.0) : 0;
}

/* Adds keys up to `last`, to the last plateau if that has the same output. */
static void extend(plateau_list *list, uint32_t last, uint32_t output) {
    const size_t count = list->count;
    if (count > 0 && list->items[count - 1].output == output) {
        list->items[count - 1].last = last;
        return;
    }
    list->items = grow_for_one(list->items, count, sizeof *list->items);
    list->items[list->count++] = (plateau){last, output};
}

/* Steps are nearly even, so each search starts one plateau's width on and widens from there. */
static void bisect(key_function *function, const parameter_set *set, key_range piece,
                   plateau_list *list) {
    const uint32_t final_output = function(set, piece.last);
    uint32_t output = function(set, piece.first);
    int64_t start = piece.first, width = 0;
    while (output != final_output) {
        int64_t inside = start, beyond = piece.last;
        uint32_t next_output = final_output;
        int64_t probe = start + width;
        for (int64_t reach = 1; beyond - inside > 1; reach *= reach < UINT32_MAX ? 2 : 1) {
            if (probe <= inside || probe >= beyond)
                probe = inside + (beyond - inside) / 2;
            const uint32_t found = function(set, (uint32_t)probe);
            if (found == output) {
                inside = probe;
                probe += reach;
            } else {
                beyond = probe;
                next_output = found;
                probe -= reach;
            }
        }
        extend(list, (uint32_t)inside, output);
        width = beyond - start;
        start = beyond;
        output = next_output;
    }
    extend(list, piece.last, output);
}

plateau_list find_plateaus(key_function *function, const parameter_set *set, key_range piece) {
    plateau_list list = {0};
    if (is_wide(set->call.in))
        bisect(function, set, piece, &list);
    else
        for (uint32_t key = piece.first; key <= piece.last; key++)
            extend(&list, key, function(set, key));
    return list;
}

/* Of the keys from `from` to `to`, the furthest that has the output of `from`. */
static uint32_t plateau_end(const parameter_set *set, int64_t from, int64_t to) {
    const uint32_t output = reference_output(set, (uint32_t)from);
    for (to += to < from ? -1 : 1; llabs(to - from) > 1;) {
        const int64_t middle = (from + to) / 2;
        *(reference_output(set, (uint32_t)middle) == output ? &from : &to) = middle;
    }
    return (uint32_t)from;
}

/* Adds the key below each step of a piece. Where they are too many to list, it takes the next step
 * after each of MOST_STEPS keys that are spread between the first step and the last. */
static void add_steps(const parameter_set *set, key_range piece, plateau_list *below) {
    if (!is_wide(set->call.in) || ref_type_of(set->call.out)->bits <= 8) {
        const plateau_list all = find_plateaus(reference_output, set, piece);
        for (size_t i = 0; i + 1 < all.count; i++)
            extend(below, all.items[i].last, all.items[i].last);
        free(all.items);
        return;
    }
    const int64_t first = plateau_end(set, piece.first, piece.last);
    const int64_t last = (int64_t)plateau_end(set, piece.last, piece.first) - 1;
    for (int64_t i = 0, next = first; i < MOST_STEPS && next <= last; i++) {
        const int64_t spread = first + (last - first) * i / (MOST_STEPS - 1);
        const uint32_t key = plateau_end(set, spread > next ? spread : next, piece.last);
        extend(below, key, key);
        next = (int64_t)key + 1;
    }
}

/* Pairs reach each output by many steps. A hash picks one, so that the picks are spread over w. */
static void add_pair_steps(const parameter_set *set, key_range keys, plateau_list *below) {
    const plateau_list all = find_plateaus(reference_output, set, keys);
    uint32_t picks[BYTE_VALUES] = {0}, hashes[BYTE_VALUES] = {0};
    for (size_t i = 0; i + 1 < all.count; i++) {
        const plateau step = all.items[i];
        const uint32_t hash = (step.last + 1) * 0x9e3779b1U;
        if (hash > hashes[step.output]) {
            hashes[step.output] = hash;
            picks[step.output] = step.last;
        }
    }
    for (size_t output = 0; output < BYTE_VALUES; output++)
        if (hashes[output])
            extend(below, picks[output], picks[output]);
    free(all.items);
}

size_t find_step_sides(const parameter_set *set, key_range keys, uint32_t sides[MOST_STEP_SIDES]) {
    key_range pieces[MAX_PIECES];
    const size_t piece_count = cut_into_pieces(set, keys, pieces);
    plateau_list below = {0};
    size_t count = 0;
    for (const key_range *piece = pieces; piece < pieces + piece_count; piece++) {
        const uint32_t inwards = piece->first < piece->last;
        sides[count++] = piece->first;
        sides[count++] = piece->first + inwards;
        sides[count++] = piece->last - inwards;
        sides[count++] = piece->last;
        if (!takes_pairs(set->call.op))
            add_steps(set, *piece, &below);
    }
    if (takes_pairs(set->call.op))
        add_pair_steps(set, keys, &below);
    const size_t taken = below.count < MOST_STEPS ? below.count : MOST_STEPS;
    for (size_t i = 0; i < taken; i++) {
        const uint32_t key = below.items[i ? i * (below.count - 1) / (taken - 1) : 0].last;
        sides[count++] = key;
        sides[count++] = key + 1;
    }
    free(below.items);
    return count;
}
