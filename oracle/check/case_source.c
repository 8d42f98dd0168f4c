#include "check/case_source.h"

/* A kind may have this many skips for each answer, and once more. Past that it is sent ever more
 * rarely, but never dropped, since its skips may have had other causes. */
enum { FREE_SKIPS = 8, MOST_SKIPS_IN_A_ROW = 3000 };

enum { SHORTEST_CONVINCING = 16, MOST_LONGER_SKIPS = 16 };

/* Copies of one value count as one element, and zeros of either sign as none. */
static size_t varied_length(const ref_call *call) {
    if (call->bytes.data)
        return ref_element_count(call);
    const ref_tensor *x = &call->x;
    for (size_t i = 1; i < x->count; i++)
        if (ref_get(x, i) != ref_get(x, 0))
            return x->count;
    for (ref_field slot = x->data ? REF_X : 0; slot <= REF_X; slot++)
        if (call->slots[slot].count && ref_field_of(slot)->role != REF_ROLE_CLAMP &&
            ref_value(call, slot, 0) != 0)
            return 1;
    return 0;
}

void lengths_add(length_record *self, const ref_call *call, bool skipped) {
    const size_t length = varied_length(call);
    if (length > self->longest && skipped)
        self->longer_skipped++;
    else if (length > self->longest)
        *self = (length_record){.longest = length};
}

bool lengths_suffice(const length_record *self, message *error) {
    if (self->longest == 0 && self->longer_skipped >= MOST_LONGER_SKIPS)
        return message_fail(error, "next to nothing was judged: the target answered only zeros");
    return self->longest >= SHORTEST_CONVINCING || self->longer_skipped < MOST_LONGER_SKIPS ||
           message_fail(
               error,
               "next to nothing was judged: the target skipped every tensor with more than "
               "%zu varied elements. If that is its limit, give it as --max-elements, or as "
               "the adapter's max_elements",
               self->longest);
}

size_t kind_of(const ref_call *call) {
    if (call->format)
        return TYPE_KINDS + (size_t)call->format * REF_TYPE_COUNT + call->in;
    return ((size_t)call->in * REF_TYPE_COUNT + call->out) * 2 + ref_is_per_tensor(call);
}

static ref_block_format format_of(size_t kind) {
    return (ref_block_format)(kind < TYPE_KINDS ? 0 : (kind - TYPE_KINDS) / REF_TYPE_COUNT);
}

static ref_type input_of(size_t kind) {
    return (ref_type)(format_of(kind) ? (kind - TYPE_KINDS) % REF_TYPE_COUNT
                                      : kind / 2 / REF_TYPE_COUNT);
}

static ref_type output_of(size_t kind) {
    return (ref_type)(kind / 2 % REF_TYPE_COUNT);
}

message kind_name(size_t kind) {
    const ref_type in = input_of(kind), out = output_of(kind);
    message name;
    if (format_of(kind)) {
        const char *format = ref_block_format_of(format_of(kind))->name;
        message_set(&name, "%s to %s", in ? ref_type_of(in)->name : format, in ? format : "f32");
        return name;
    }
    message_set(&name, "%s", ref_type_of(in ? in : out ? out : REF_F64)->name);
    if (in && out)
        message_set(&name, "%s to %s", name.text, ref_type_of(out)->name);
    if (in)
        message_set(&name, "%s, %s", name.text, kind % 2 ? "per tensor" : "on an axis");
    return name;
}

void narrow_to_kind(support *within, size_t kind) {
    within->in_types = REF_BIT(input_of(kind));
    if (format_of(kind)) {
        within->formats = REF_BIT(format_of(kind));
        return;
    }
    within->out_types = REF_BIT(output_of(kind));
    within->per_tensor = kind % 2;
    within->per_channel &= !within->per_tensor;
    if (within->per_tensor)
        support_exclude(within, REF_BLOCK);
}

/* Picks among the kinds that the target has taken, by how readily it takes them. */
static bool generate_taken_kind(case_source *self, ref_call *call) {
    unsigned weights[KIND_COUNT] = {0};
    for (size_t kind = 0; kind < KIND_COUNT; kind++) {
        const case_counts counts = self->kinds[kind];
        if (counts.judged)
            weights[kind] = 1 + (unsigned)(100 * counts.judged / (counts.judged + counts.skipped));
    }
    generator_options narrow = self->options;
    narrow_to_kind(&narrow.within, RNG_WEIGHTED(&self->random, weights));
    message ignored;
    return self->total.judged > 0 && generate_call(&self->random, &narrow, call, &ignored);
}

bool case_source_next(case_source *self, ref_call *call, message *error) {
    if (!generate_call(&self->random, &self->options, call, error))
        return false;
    const case_counts counts = self->kinds[kind_of(call)];
    if (rng_below(&self->random, counts.skipped) < FREE_SKIPS * (counts.judged + 1))
        return true;
    ref_call likelier;
    if (generate_taken_kind(self, &likelier)) {
        call_free(call);
        *call = likelier;
    }
    return true;
}

bool case_source_count(case_source *self, const trial *done, message *error) {
    const size_t kind = kind_of(&done->call);
    if (done->outcome == OUTCOME_BROKEN) {
        *error = done->why;
        return false;
    }
    if (done->outcome != OUTCOME_SKIPPED || self->kinds[kind].judged)
        lengths_add(&self->lengths, &done->call, done->outcome == OUTCOME_SKIPPED);
    if (done->outcome != OUTCOME_SKIPPED) {
        self->kinds[kind].judged++;
        self->total.judged++;
        self->skips_in_a_row = 0;
        return true;
    }
    self->kinds[kind].skipped++;
    self->total.skipped++;
    self->last_skip = done->why;
    if (++self->skips_in_a_row < MOST_SKIPS_IN_A_ROW)
        return true;
    message_set(error,
                "the target skipped %d cases in a row, after answering %zu; narrow the cases to "
                "what it takes. Its last reason: %s",
                MOST_SKIPS_IN_A_ROW, self->total.judged, done->why.text);
    return false;
}
