/* The second pass for add, sub and mul. A kernel has a loop and a tail for each form of its second
 * operand, and two roundings may differ on just one pair, so every pair goes through each of them.
 *
 * A row of the table holds every x with one w. Each element of `w` takes a row, and the elements of
 * `x` that it serves take that row's entries in turn. */
#include "prove/positions.h"

#include <stdlib.h>

enum {
    TABLE_SIDE = BYTE_VALUES + 1, /* a prime, unlike any vector's length */
    SHORT_TAIL = 3,               /* all tail, for vectors of 4 or more */
    EVERY_TAIL = LANES - 1,       /* has a tail for every width of vector */
    ROWS_OF_X = 3,                /* a first, a middle and a last */
    SINGLE_ROWS = 4,              /* of the table, whose pairs are also sent one at a time */
};

static void make_pair_table(position_pass *self, const parameter_set *set, key_range range) {
    const uint32_t first = range.first / BYTE_VALUES, count = range.last / BYTE_VALUES - first + 1;
    uint32_t w_keys[TABLE_SIDE], keys[TABLE_SIDE];
    for (uint32_t row = 0; row < TABLE_SIDE; row++)
        w_keys[row] = first + row % count;
    shuffle_keys(&self->random, w_keys, TABLE_SIDE);
    start_table(self, set, TABLE_SIDE, TABLE_SIDE);
    for (size_t row = 0; row < TABLE_SIDE; row++) {
        for (uint32_t x = 0; x < BYTE_VALUES; x++)
            keys[x] = w_keys[row] * BYTE_VALUES + x;
        fill_row(self, set, row, keys, BYTE_VALUES, TABLE_SIDE);
    }
}

/* A call in this form whose rows have `length` elements, or as many as the target takes. */
static ref_call in_form(const position_pass *self, broadcast form, size_t length) {
    const size_t limit = self->how->subject->supports.max_elements;
    const size_t rows = form == BROADCAST_ROW ? least(ROWS_OF_X, limit / 2) : 1;
    length = least(length, limit / rows);
    ref_call outline = self->sets->call;
    outline.shape =
        form == BROADCAST_ROW ? (ref_shape){2, {rows, length}} : (ref_shape){1, {length}};
    outline.w_shape = (ref_shape){1, {form == BROADCAST_VALUE ? 1 : length}};
    return outline;
}

/* How many elements of `x` one of `w` serves. */
static size_t served(const ref_call *outline) {
    return ref_element_count(outline) / ref_shape_size(&outline->w_shape);
}

static size_t calls_for(size_t entries, size_t each) {
    return (entries + each - 1) / each;
}

/* The elements of `w` take the rows from `first_row` on. TABLE_SIDE calls put every x in every
 * position, and fewer calls each go on where the last one stopped. */
static void try_rows(position_pass *self, const ref_call *outline, size_t first_row, size_t calls,
                     modifiers way) {
    if (!is_clean(self))
        return;
    const size_t count = ref_element_count(outline);
    ref_call call = call_of_sets(*outline, self->sets, 1);
    uint32_t *row_of = allocate(count, sizeof *row_of);
    for (size_t i = 0; i < count; i++)
        row_of[i] = (uint32_t)((first_row + ref_broadcast_index(&call.w_shape, &call.shape, i)) %
                               TABLE_SIDE);
    sweep_request request = request_outline(self->sets, count, false);
    request.rotation = self->turns;
    request.rotation.row_of = row_of;
    request.rotation.calls = (uint32_t)calls;
    request.rotation.stride = (uint32_t)(calls < TABLE_SIDE ? served(outline) % TABLE_SIDE : 1);
    request.rotation.start = (uint32_t)rng_below(&self->random, TABLE_SIDE);
    try_request(self, &call, self->how->subject->ignores_how ? (modifiers){0} : way, &request);
    free(row_of);
    call_free(&call);
}

/* Some pairs: in the plain way, against the other guard page, and in a random way. */
static void try_some_pairs(position_pass *self, ref_call outline, bool every_position) {
    const modifiers ways[] = {{0}, {.guard_before = true}, generate_modifiers(&self->random)};
    const size_t few = calls_for(TABLE_SIDE, ref_element_count(&outline));
    for (size_t i = 0; i < (self->how->subject->sweep ? 3 : 1); i++)
        try_rows(self, &outline, (size_t)rng_below(&self->random, TABLE_SIDE),
                 every_position && i == 0 ? TABLE_SIDE : few, ways[i]);
}

/* Every pair: somewhere in the tensor, or in every position along a row. */
static void try_every_pair(position_pass *self, ref_call outline, bool every_position) {
    const size_t w_count = ref_shape_size(&outline.w_shape), step = every_position ? 1 : w_count;
    const size_t calls =
        every_position && w_count == 1 ? TABLE_SIDE : calls_for(TABLE_SIDE, served(&outline));
    for (size_t row = 0; row < TABLE_SIDE && is_clean(self); row += step)
        try_rows(self, &outline, row, calls, (modifiers){.guard_before = row % 2});
}

/* Short calls come first, so that a finding is small. */
static void try_form(position_pass *self, broadcast form) {
    static const size_t long_lengths[] = {1031, 4099, 70001};
    const target *subject = self->how->subject;
    const bool is_broadcast = form != BROADCAST_NONE; /* else place_steps tries each length */
    const ref_call first = in_form(self, form, 2);
    if (!ref_set_has(subject->supports.broadcasts, form) || broadcast_of(&first) != form)
        return;
    try_some_pairs(self, first, false);
    /* A command declares nothing, so it declines a broadcast by skipping these first calls. */
    if (!subject->sweep && is_broadcast && self->found->ending == OUTCOME_SKIPPED) {
        self->found->ending = OUTCOME_ANSWERED;
        return;
    }
    self->found->forms |= REF_BIT(form);
    try_every_pair(self, in_form(self, form, SHORT_TAIL), false);
    for (size_t length = 2; is_broadcast && length <= 2 * (size_t)LANES; length++)
        try_some_pairs(self, in_form(self, form, length), length == LANES);
    try_every_pair(self, in_form(self, form, LANES), false);
    for (size_t i = 0; is_broadcast && i < sizeof long_lengths / sizeof *long_lengths; i++)
        try_some_pairs(self, in_form(self, form, long_lengths[i]), false);
}

static void try_form_thoroughly(position_pass *self, broadcast form) {
    try_every_pair(self, in_form(self, form, EVERY_TAIL), true);
    for (size_t length = 2; form != BROADCAST_NONE && length < LANES; length++)
        try_some_pairs(self, in_form(self, form, length), true);
}

/* Tensors of several elements. The cheap parts come first, so that most faults are found soon. */
static void try_tensors(position_pass *self, const parameter_set *set, key_range keys,
                        bool thorough) {
    const parameter_set vector = set_for_length(set, 2);
    place_steps(self, &vector, keys, false);
    make_pair_table(self, &vector, keys);
    for (broadcast form = 0; form < BROADCAST_OTHER && is_clean(self); form++)
        try_form(self, form);
    if (set->has_shape && ref_element_count(&set->call) > 1) {
        try_some_pairs(self, set->call, false);
        if (ref_element_count(&set->call) <= PAIR_COUNT)
            try_every_pair(self, set->call, false);
    }
    for (broadcast form = 0; form < BROADCAST_OTHER && thorough; form++)
        if (ref_set_has(self->found->forms, form))
            try_form_thoroughly(self, form);
    if (thorough && is_clean(self))
        place_steps(self, &vector, keys, true);
}

static void try_single_pairs(position_pass *self, const parameter_set *set, key_range keys,
                             bool thorough) {
    const parameter_set alone = set_for_length(set, 1);
    make_pair_table(self, &alone, keys);
    for (int i = 0; i < SINGLE_ROWS; i++)
        try_some_pairs(self, alone.call, false);
    if (set->has_shape && ref_element_count(&set->call) == 1)
        try_every_pair(self, set->call, false);
    else if (thorough)
        try_every_pair(self, alone.call, false);
}

void place_pairs(position_pass *self, const parameter_set *set, key_range keys, bool thorough) {
    const target *subject = self->how->subject;
    thorough = thorough && !subject->emulated && !subject->over_link; /* calls are slow there */
    if (subject->supports.max_elements > 1)
        try_tensors(self, set, keys, thorough);
    if (is_clean(self))
        try_single_pairs(self, set, keys, thorough);
    self->found->forms = is_clean(self) ? self->found->forms | REF_BIT(BROADCAST_NONE) : 0;
}
