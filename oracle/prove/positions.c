/* In a sweep, an input's neighbours nearly always share its output, its lane follows from its bits,
 * and all channels have the same parameters. This pass makes up for that. */
#include "prove/positions.h"

#include <stdlib.h>
#include <string.h>

enum {
    ROW_LENGTH = MOST_STEP_SIDES + 35, /* a prime, unlike any vector's length */
    GROUP = 8,                         /* channels that go through every length together */
    MOST_ENTRIES = 1 << 22,            /* the rows of a table with very many channels are shorter */
    MOST_ELEMENTS = 1 << 18,           /* in a shape that was not given */
};

void shuffle_keys(rng *random, uint32_t *keys, size_t count) {
    for (size_t i = 1; i < count; i++) {
        const size_t other = (size_t)rng_below(random, i + 1);
        const uint32_t key = keys[i];
        keys[i] = keys[other];
        keys[other] = key;
    }
}

/* Keeps the keys that are judged, and adds more of the same and keys between them. The order is
 * random, so that no mix-up of lanes can map it to itself. */
static void choose_keys(position_pass *self, const parameter_set *set, uint32_t *keys, size_t given,
                        size_t capacity) {
    size_t count = 0;
    for (size_t i = 0; i < given; i++)
        if (proof_judges(self->how, set, keys[i]))
            keys[count++] = keys[i];
    if (count == 0)
        keys[count++] = neutral_key(set);
    for (size_t i = count; i < capacity; i++) {
        const uint32_t a = keys[rng_below(&self->random, count)];
        const uint32_t b = keys[rng_below(&self->random, count)];
        const uint32_t between = (uint32_t)rng_between(&self->random, a < b ? a : b, a < b ? b : a);
        keys[i] = i % 2 && proof_judges(self->how, set, between) ? between : a;
    }
    shuffle_keys(&self->random, keys, capacity);
}

void start_table(position_pass *self, const parameter_set *sets, size_t rows, size_t length) {
    free(self->table);
    free(self->keys);
    self->table = allocate(rows * length, sizeof *self->table);
    self->keys = allocate(rows * length, sizeof *self->keys);
    self->sets = sets;
    self->turns = (rotation){
        .row_count = (uint32_t)rows, .row_length = (uint32_t)length, .table = self->table};
}

void fill_row(position_pass *self, const parameter_set *set, size_t row, uint32_t *keys,
              size_t count, size_t capacity) {
    choose_keys(self, set, keys, count, capacity);
    const size_t length = self->turns.row_length;
    for (size_t i = 0, at = row * length; i < length; i++, at++) {
        self->keys[at] = keys[i];
        const uint32_t output = reference_output(set, keys[i]);
        const bool is_open = output == 0 && self->how->subject->third_party;
        self->table[at] = (known_answer){input_bits(set, keys[i]), output,
                                         is_open ? conceded_zero(set, keys[i]) : 0};
    }
}

/* A row for each set, with the sides of its steps. */
static void make_table(position_pass *self, const parameter_set *sets, size_t rows,
                       key_range range) {
    start_table(self, sets, rows, least(ROW_LENGTH, MOST_ENTRIES / rows + 1));
    for (size_t row = 0; row < rows; row++) {
        uint32_t keys[ROW_LENGTH];
        fill_row(self, &sets[row], row, keys, find_step_sides(&sets[row], range, keys), ROW_LENGTH);
    }
}

void try_request(position_pass *self, const ref_call *call, modifiers way,
                 const sweep_request *request) {
    key_range ranges[SWEEP_REPLY_RANGES];
    tally part = {.ranges = ranges, .capacity = SWEEP_REPLY_RANGES};
    set_result *found = self->found;
    found->ending = proof_request(self->how, call, &way, request, &part, &found->why);
    if (found->ending == OUTCOME_ANSWERED && part.differing > 0) {
        const size_t entry = part.last_differing % (self->turns.row_count * self->turns.row_length);
        tally_differing(&found->judged, (key_range){self->keys[entry], self->keys[entry]});
        if (!takes_pairs(call->op))
            found->wrong_channel = self->sets->channel + entry / self->turns.row_length;
    }
    if (self->fault && !is_clean(self))
        proof_first_fault(self->how, call_copy(call), way, request, self->fault);
}

/* Puts every entry of the table somewhere in a tensor of this shape: in the plain way, against the
 * other guard page, and in a random way. The plain way goes on for about `effort` elements, or
 * until every entry has been in every position. */
static void try_shape(position_pass *self, ref_call outline, size_t effort) {
    const target *subject = self->how->subject;
    const size_t count = ref_element_count(&outline);
    const size_t length = self->turns.row_length;
    if (takes_pairs(outline.op)) {
        if (count == 1) /* place_pairs has a table for that */
            return;
        outline.w_shape = outline.shape;
    }
    ref_call call = call_of_sets(outline, self->sets, self->turns.row_count);
    uint32_t *row_of = allocate(count, sizeof *row_of);
    for (size_t i = 0; i < count; i++)
        row_of[i] = (uint32_t)(ref_channel_of(&call, i) % self->turns.row_count);
    sweep_request request = request_outline(self->sets, count, subject->third_party);
    rotation *turns = &request.rotation;
    *turns = self->turns;
    turns->row_of = row_of;

    modifiers ways[] = {{0}, {.guard_before = true}, generate_modifiers(&self->random)};
    ways[2].one_call = false; /* a sweep runs whole plans */
    memset(ways[2].splits, 0, sizeof ways[2].splits);
    const size_t in_a_row = count > turns->row_count ? count / turns->row_count : 1;
    for (size_t i = 0; i < (subject->sweep ? 3 : 1) && is_clean(self); i++, effort = 0) {
        const size_t needed = (length + in_a_row - 1) / in_a_row;
        const size_t wanted = least(length, effort / in_a_row / turns->row_count);
        turns->calls = (uint32_t)(needed > wanted ? needed : wanted);
        turns->stride = (uint32_t)(in_a_row < length && wanted < length ? in_a_row : 1);
        turns->start = (uint32_t)rng_below(&self->random, length);
        try_request(self, &call, ways[i], &request);
    }
    free(row_of);
    call_free(&call);
}

/* The dimension that a kernel's inner loop runs along, or repeats its channels along. */
static size_t free_dimension(const ref_call *tensor) {
    const size_t last = tensor->shape.rank - 1;
    const bool ends_in_channels = tensor->layout != REF_PER_TENSOR && ref_axis_of(tensor) == last;
    return last - (ends_in_channels && !tensor->block && last > 0);
}

/* Every length up to LANES, alone and after a whole vector of LANES. */
static void try_every_length(position_pass *self, ref_call tensor, bool thorough) {
    tensor.shape = unit_shape(tensor.shape.rank);
    if (tensor.layout != REF_PER_TENSOR)
        tensor.shape.dims[ref_axis_of(&tensor)] = self->turns.row_count;
    const support *takes = &self->how->subject->supports;
    const size_t limit = takes->max_elements / self->turns.row_count;
    const size_t vector = support_fit_length(takes, LANES), longest = least(2 * vector, limit);
    for (size_t length = support_fit_length(takes, 1); length <= longest && is_clean(self);
         length = support_fit_length(takes, length + 1)) {
        tensor.shape.dims[free_dimension(&tensor)] = length;
        const bool everywhere = length == least(vector, longest) || (thorough && length < LANES);
        try_shape(self, tensor, everywhere ? SIZE_MAX : 0);
    }
}

/* All of the channels together: in the shape that was given, or else in a few. */
static void try_whole_tensor(position_pass *self, ref_call tensor, bool has_shape, bool thorough) {
    static const size_t lengths[] = {1, 2, 3, 7, 33, 257, 1031, 4099, 16411, 70001};
    const size_t effort = thorough ? 1 << 21 : 1 << 15;
    const size_t limit = self->how->subject->supports.max_elements;
    if (has_shape) {
        try_shape(self, tensor, 64 * effort);
        return;
    }
    const size_t axis = tensor.layout == REF_PER_TENSOR ? tensor.shape.rank : ref_axis_of(&tensor);
    const size_t channels = ref_channel_count(&tensor);
    const size_t whole_blocks = channels * (tensor.block ? tensor.block : 1);
    const size_t other = tensor.shape.rank > 4 ? 2 : 3;
    const size_t along = free_dimension(&tensor);
    for (size_t i = 0; i < sizeof lengths / sizeof *lengths && is_clean(self); i++) {
        ref_call sized = tensor;
        for (size_t d = 0; d < sized.shape.rank && i > 0; d++)
            sized.shape.dims[d] = d == axis ? whole_blocks : other;
        sized.shape.dims[along] = (along == axis ? sized.shape.dims[along] : 1) * lengths[i];
        if (axis != sized.shape.rank - 1) {
            size_t *last = &sized.shape.dims[sized.shape.rank - 1];
            *last = support_fit_length(&self->how->subject->supports, *last);
        }
        const size_t count = ref_element_count(&sized);
        if (count <= limit && (i == 0 || count <= MOST_ELEMENTS + 128 * channels))
            try_shape(self, sized, effort);
    }
}

void place_steps(position_pass *self, const parameter_set *set, key_range keys, bool thorough) {
    const proof *how = self->how;
    const ref_call tensor = proof_tensor(how, set);
    const size_t channels = ref_channel_count(&tensor);
    const size_t channel = channels > 1 ? set->channel : 0;
    const bool can_group = tensor.shape.rank > 1 && !tensor.block &&
                           how->subject->supports.max_elements / GROUP >= 2 * (size_t)LANES;
    const size_t group = can_group ? GROUP : 1;
    if (channel % group == 0) {
        make_table(self, set, least(group, channels - channel), keys);
        try_every_length(self, tensor, thorough);
    }
    if (channel == 0 && is_clean(self)) {
        if (channels > group)
            make_table(self, set, channels, keys);
        try_whole_tensor(self, tensor, set->has_shape, thorough);
    }
}

void proof_positions(const proof *how, const parameter_set *set, key_range keys, set_result *found,
                     reproduction *fault) {
    /* A step between two shards belongs to both. */
    keys.first -= keys.first > 0;
    keys.last += keys.last < input_count(&set->call) - 1;
    position_pass self = {.how = how, .random = {set->channel}, .found = found, .fault = fault};
    const bool thorough = how->subject->sweep && !how->sample;
    (takes_pairs(set->call.op) ? place_pairs : place_steps)(&self, set, keys, thorough);
    free(self.table);
    free(self.keys);
}
