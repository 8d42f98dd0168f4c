/* A fault that needs a whole group of blocks, or a tail after one, keeps them, as blocks of zeros
 * if it can. */
#include "check/blocks/blocks.h"

#include <math.h>
#include <string.h>

enum { MOST_SIMPLIFIED = 8 };

static const ref_call *best_call(const shrinker *self) {
    return &self->best->call;
}

static bool try_without(shrinker *self, size_t first, size_t dropped) {
    const ref_call *call = best_call(self);
    const size_t count = ref_channel_count(call) - dropped;
    ref_call rest = call_of_blocks(call, count);
    for (size_t i = 0; i < count; i++)
        call_copy_block(&rest, i, call, i < first ? i : i + dropped);
    return shrinker_try(self, rest);
}

static bool try_copies(shrinker *self, size_t source, size_t count) {
    ref_call copies = call_of_blocks(best_call(self), count);
    for (size_t i = 0; i < count; i++)
        call_copy_block(&copies, i, best_call(self), source);
    return shrinker_try(self, copies);
}

/* A computed tensor scale would change when blocks are cut away. */
static void fix_tensor_scale(shrinker *self) {
    const ref_call *call = best_call(self);
    if (!ref_takes(call, REF_TENSOR_SCALE) || ref_is_given(call, REF_TENSOR_SCALE))
        return;
    ref_call fixed = call_copy(call);
    call_add(&fixed, REF_TENSOR_SCALE);
    ref_put(&fixed.tensor_scale, 0, ref_tensor_scale(call));
    shrinker_try(self, fixed);
}

static void cut_blocks(shrinker *self) {
    try_without(self, 0, 0);
    if (ref_channel_count(best_call(self)) < 2)
        return;
    fix_tensor_scale(self);
    const size_t focus = block_of_difference(best_call(self), self->best->difference);
    if (try_copies(self, focus, 1))
        return;
    /* With the wrong block everywhere, a fault that needs a position survives any cut. */
    try_copies(self, focus, ref_channel_count(best_call(self)));
    for (size_t size = ref_channel_count(best_call(self)) / 2; size > 0; size /= 2) {
        for (bool was_cut = true; was_cut && !self->stopped;) {
            const size_t count = ref_channel_count(best_call(self));
            was_cut = count > size &&
                      (try_without(self, count - size, size) || try_without(self, 0, size));
        }
    }
}

static const ref_tensor *data_of(const ref_call *call) {
    return &call->slots[data_slot_of(call)];
}

/* Sets a stretch of the data to +0, or else each half of it, and so on. */
static void clear(shrinker *self, size_t first, size_t count) { // NOLINT(misc-no-recursion)
    const ref_tensor *data = data_of(best_call(self));
    bool is_clear = true;
    for (size_t i = first; i < first + count; i++)
        is_clear &= ref_load_bits(data->type, data->data, i) == 0;
    if (is_clear || self->stopped)
        return;
    ref_call cleared = call_copy(best_call(self));
    memset((char *)data_of(&cleared)->data + ref_bytes(data->type, first), 0,
           ref_bytes(data->type, count));
    if (shrinker_try(self, cleared) || count == 1)
        return;
    clear(self, first, count / 2);
    clear(self, first + count / 2, count - count / 2);
}

static bool try_value(shrinker *self, ref_field slot, size_t index, double value) {
    const ref_tensor *values = &best_call(self)->slots[slot];
    if (same_value(ref_round_to(values->type, value), ref_get(values, index)))
        return false;
    ref_call changed = call_copy(best_call(self));
    ref_put(&changed.slots[slot], index, value);
    return shrinker_try(self, changed);
}

static void move_to_front(shrinker *self) {
    const ref_call *call = best_call(self);
    ref_call moved = call_like(call);
    for (size_t i = 0, kept = 0; i < call->x.count; i++)
        if (ref_load_bits(call->x.type, call->x.data, i) != 0)
            ref_store_bits(call->x.type, moved.x.data, kept++,
                           ref_load_bits(call->x.type, call->x.data, i));
    shrinker_try(self, moved);
}

/* A power of two changes only the scale, unless the fault needs that magnitude. */
static bool try_times(shrinker *self, double factor) {
    ref_call scaled = call_copy(best_call(self));
    for (size_t i = 0; i < scaled.x.count; i++)
        ref_put(&scaled.x, i, ref_get(&scaled.x, i) * factor);
    if (ref_is_given(&scaled, REF_TENSOR_SCALE))
        ref_put(&scaled.tensor_scale, 0, ref_get(&scaled.tensor_scale, 0) * fabs(factor));
    return shrinker_try(self, scaled);
}

static void bring_near_one(shrinker *self) {
    const ref_tensor *x = &best_call(self)->x;
    double peak = 0;
    for (size_t i = 0; i < x->count; i++)
        peak = fabs(ref_get(x, i)) > fabs(peak) ? ref_get(x, i) : peak;
    if (peak == 0 || isinf(peak))
        return;
    const double factor = ldexp(1, 2 - ilogb(peak));
    if (!(peak < 0 && try_times(self, -factor)) && factor != 1)
        try_times(self, factor);
}

static void shorten(shrinker *self, ref_field slot, size_t index) {
    const double value = ref_get(&best_call(self)->slots[slot], index);
    for (int bits = 1; isfinite(value) && value != 0 && bits < ref_precision_of(REF_F32); bits++) {
        const int last_bit = ilogb(value) + 1 - bits;
        const double shorter = ldexp(rint(ldexp(value, -last_bit)), last_bit);
        if (shorter == value || try_value(self, slot, index, shorter))
            return;
    }
}

static void simplify_values(shrinker *self) {
    const bool quantizes = best_call(self)->op == REF_BLOCK_QUANTIZE;
    if (best_call(self)->x.count && ref_channel_count(best_call(self)) == 1)
        move_to_front(self);
    if (best_call(self)->scale.count == 1)
        try_value(self, REF_SCALE, 0, 1);
    if (quantizes)
        bring_near_one(self);
    if (ref_is_given(best_call(self), REF_TENSOR_SCALE) && !try_value(self, REF_TENSOR_SCALE, 0, 1))
        shorten(self, REF_TENSOR_SCALE, 0);
    for (size_t i = 0, tried = 0;
         quantizes && i < best_call(self)->x.count && tried < MOST_SIMPLIFIED; i++) {
        tried += ref_get(&best_call(self)->x, i) != 0;
        shorten(self, REF_X, i);
    }
}

void shrink_blocks(shrinker *self) {
    cut_blocks(self);
    clear(self, 0, data_of(best_call(self))->count);
    simplify_values(self);
    clear(self, 0, data_of(best_call(self))->count);
}
