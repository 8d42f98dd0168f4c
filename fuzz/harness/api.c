/* Sends damaged calls to the public API. It must refuse exactly those that the reference refuses,
 * and every misuse, and a refusal must write nothing. An input is three damages, then a valid call
 * in the usual encoding. The first damage chooses the misuse. */
#include "case/names.h"
#include "engine/damage.h"
#include "engine/input.h"
#include "engine/libfuzzer.h"
#include "engine/mutate.h"
#include "harness/api_blocks.h"
#include "target/translate.h"

#include <string.h>

enum { MAX_ELEMENTS = 64, FILL = 0xa5, DAMAGES = 3, PREFIX = DAMAGES * DAMAGE_BYTES };
enum { MISUSES = 16, MISUSES_IN_VERSION_1 = 12 };

/* Everything that a call may write, with room for any type that a damage may name. */
typedef struct outputs {
    uint8_t y[MAX_ELEMENTS * sizeof(double)];
    exactq_params params[MAX_ELEMENTS];
    float min[MAX_ELEMENTS], max[MAX_ELEMENTS];
    int32_t multiplier, shift;
    const exactq_plan *plan;
    uint8_t memory[1 << 16];
} outputs;

static outputs written, untouched;
static const ref_call *current;
static exactq_dialect dialect; /* that of the current call, unless it is one that the op lacks */

static bool is_valid(const ref_call *call) {
    return dialect == library_dialect(call->variant) && ref_accepts(call) &&
           broadcast_of(call) != BROADCAST_OTHER;
}

static bool has_plans(ref_op op) {
    return ref_op_gives(op, REF_Y) && ref_op_takes(op, REF_ZERO_POINT);
}

static message describe(const ref_call *call) {
    message text = {"the call is valid"};
    if (dialect != library_dialect(call->variant))
        message_set(&text, "the op lacks the library's dialect number %d", dialect);
    else
        call_check(call, 0, &text);
    message_set(&text, "%s\n%s, %s, axis %d", text.text, ref_op_name(call->op),
                dialect_name(call->variant), call->axis);
    for (ref_field field = REF_FIELD_COUNT; field-- > 0;) {
        if (ref_is_given(call, field))
            message_set(&text, "%s\n%s", text.text, ref_field_of(field)->name);
        for (size_t i = 0; field != REF_X && i < ref_length(call, field); i++)
            message_set(&text, "%s %.17g", text.text, ref_value(call, field, i));
    }
    return text;
}

static void check(const char *entry, exactq_status status, bool valid) {
    const char *complaint = NULL;
    if (valid != (status == EXACTQ_OK))
        complaint = valid ? exactq_status_message(status) : "accepted an invalid call";
    else if (!valid && memcmp(&written, &untouched, sizeof written) != 0)
        complaint = "wrote something before it refused";
    else if (*exactq_status_message(status) == '\0')
        complaint = "gave a status with no message";
    REQUIRE(!complaint, "%s %s\nThe reference says: %s", entry, complaint, describe(current).text);
    written = untouched;
}

static bool is_small(const ref_call *call) {
    return ref_element_count(call) <= MAX_ELEMENTS && ref_output_count(call) <= MAX_ELEMENTS &&
           ref_channel_count(call) <= MAX_ELEMENTS;
}

/* Calls every entry point that takes the op's descriptor. */
static void call_with(const exactq_desc *desc, const ref_call *call, bool valid) {
    if (call->op == REF_CHOOSE_PARAMS) {
        const float min = (float)ref_get(&call->min, 0), max = (float)ref_get(&call->max, 0);
        check("exactq_choose", exactq_choose(desc, min, max, written.params), valid);
    } else if (call->op == REF_MIN_MAX) {
        check("exactq_min_max", exactq_min_max(desc, call->x.data, written.min, written.max),
              valid);
    } else if (call->op == REF_DYNAMIC_QUANTIZE) {
        check("exactq_dynamic_quantize",
              exactq_dynamic_quantize(desc, call->x.data, written.y, written.params), valid);
    } else {
        check("exactq_apply", exactq_apply(desc, call->x.data, written.y), valid && !call->w.data);
        check("exactq_apply_binary",
              exactq_apply_binary(desc, call->x.data, call->w.data, written.y), valid);
        check("exactq_plan_init",
              exactq_plan_init(desc, written.memory, sizeof written.memory, &written.plan), valid);
    }
}

/* Sets an option that the op lacks. A damage has done so where only the dialect lacks it. */
static bool misuse_option(exactq_desc *desc, ref_op op, damage how) {
    static const ref_field options[] = {REF_SCALE_TYPE, REF_PRECISION, REF_SYMMETRIC};
    const ref_field option = options[how.index % 3];
    desc->symmetric |= option == REF_SYMMETRIC;
    if (option != REF_SYMMETRIC)
        *(option == REF_PRECISION ? &desc->precision : &desc->scale_type) = EXACTQ_F32;
    return !ref_op_takes(op, option);
}

/* Gives w_scale or bias a count without values, values without a count, too long a count, or to an
 * op that lacks it. */
static bool misuse_epilogue(exactq_desc *desc, ref_op op, damage how) {
    static const float w_scale = 1;
    static const int32_t bias = 0;
    const int way = how.index / 2 % 4;
    const size_t counts[] = {1, 0, desc->param_count + 2 + how.value % UINT32_MAX, 1};
    if (how.index % 2) {
        desc->w_scale = way ? &w_scale : NULL;
        desc->w_scale_count = counts[way];
    } else {
        desc->bias = way ? &bias : NULL;
        desc->bias_count = counts[way];
    }
    return !ref_op_takes(op, how.index % 2 ? REF_W_SCALE : REF_BIAS) ||
           (way != 3 && desc->param_count > 0);
}

/* Breaks a valid descriptor in a way that a case cannot express; false if this way does not apply.
 */
static bool misuse_desc(exactq_desc *desc, ref_op op, damage how) {
    const int beyond = 64 + (int)(how.value % INT16_MAX);
    const int unknown = how.index % 2 ? beyond : -beyond;
    const bool has_shape = ref_op_takes(op, REF_SHAPE), has_options = ref_has_dialects(op);
    /* Each enumeration is stored as an int. */
    void *const enumerations[MISUSES] = {[1] = has_plans(op) ? &desc->op : NULL,
                                         [2] = has_options ? &desc->dialect : NULL,
                                         [3] = has_shape ? &desc->in : NULL,
                                         [4] = ref_op_takes(op, REF_OUT) ? &desc->out : NULL,
                                         [5] = has_shape ? &desc->layout : NULL,
                                         [12] = has_options ? &desc->scale_type : NULL,
                                         [13] = has_options ? &desc->precision : NULL};
    const int way = how.code % MISUSES;
    switch (way) {
    case 0:
        desc->size = how.value % offsetof(exactq_desc, out_scale);
        return true;
    case 6:
        desc->isa = (exactq_isa)(how.index % 2 ? unknown : (int)(how.value % 16));
        return desc->isa != EXACTQ_ISA_BEST && !exactq_isa_available(desc->isa);
    case 7:
        desc->rank = EXACTQ_MAX_RANK + 1 + how.value % UINT32_MAX;
        return has_shape;
    case 8:
        desc->shape = NULL;
        return desc->rank > 0;
    case 9:
        desc->scale = NULL;
        desc->scale_f64 = NULL;
        *(how.index % 2 ? &desc->multiplier : &desc->shift) = NULL;
        return has_plans(op) && desc->param_count > 0;
    case 10:
        desc->zero_point_count = desc->param_count + 2 + how.value % UINT32_MAX;
        return has_plans(op);
    case 11:
        desc->param_count += 1 + how.value % UINT32_MAX;
        return has_shape;
    case 14:
        return has_options && misuse_option(desc, op, how);
    case 15:
        return has_options && misuse_epilogue(desc, op, how);
    default:
        return enumerations[way] && memcpy(enumerations[way], &unknown, sizeof unknown);
    }
}

/* Gives x or y any row stride. The op harnesses run the valid ones that need a larger buffer. */
static void misuse_stride(exactq_desc desc, const ref_call *call, damage how) {
    const bool is_of_y = call->out && how.index % 2;
    const ref_type type = is_of_y ? call->out : call->in;
    const size_t bits = (size_t)ref_type_of(type)->bits, count = ref_element_count(call);
    const size_t row = desc.rank ? desc.shape[desc.rank - 1] : 1, stride = how.value;
    *(is_of_y ? &desc.y_row_stride : &desc.x_row_stride) = stride;
    size_t extent = count;
    bool valid = stride == 0 || stride >= row;
    if (stride > row && count > 0)
        valid = !call->w.data && row * bits % 8 == 0 && stride * bits % 8 == 0 &&
                !__builtin_mul_overflow(count / row - 1, stride, &extent) &&
                !__builtin_add_overflow(extent, row, &extent);
    if (!valid || extent == count) {
        call_with(&desc, call, valid);
    } else if (has_plans(call->op) && extent < sizeof written.memory / 16) {
        check("exactq_plan_size, given padded rows,", exactq_plan_size(&desc, &(size_t){0}), true);
        uint8_t *first = written.memory, *last = first + ref_bytes(type, extent) - 1;
        check("exactq_apply, given a buffer that starts in the other's last row,",
              exactq_apply(&desc, is_of_y ? last : first, is_of_y ? first : last), false);
    }
}

static void misuse_plan(const exactq_desc *desc, const ref_call *call, damage how) {
    size_t bytes = 0;
    check("exactq_plan_size", exactq_plan_size(desc, &bytes), true);
    check("exactq_plan_init, given too little memory,",
          exactq_plan_init(desc, written.memory, how.value % bytes, &written.plan), false);
    void *memory = allocate(bytes, 1);
    const exactq_plan *plan = NULL;
    check("exactq_plan_init", exactq_plan_init(desc, memory, bytes, &plan), true);

    const size_t count = ref_element_count(call);
    const size_t granule = exactq_plan_granule(plan);
    const size_t begin = how.index % (count + 2);
    const size_t end = how.value % (count + 2);
    const void *w = call->w.data;
    check("exactq_run_binary_range",
          exactq_run_binary_range(plan, call->x.data, w, written.y, begin, end),
          begin <= end && end <= count && (begin % granule == 0 || begin == count) &&
              (end % granule == 0 || end == count));
    if (count > 0) {
        check("exactq_run, given no input,", exactq_run_binary(plan, NULL, w, written.y), false);
        check("exactq_run, given no output,", exactq_run_binary(plan, call->x.data, w, NULL),
              false);
        const size_t shift = how.value % ref_bytes(how.index % 2 ? call->in : call->out, count);
        const uint8_t *x = written.y + (how.index % 2 ? 0 : shift);
        uint8_t *y = written.y + (how.index % 2 ? shift : 0);
        const bool in_place = x == y && ref_type_of(call->in)->bits == ref_type_of(call->out)->bits;
        check("exactq_run, given buffers that overlap,", exactq_run_binary(plan, x, w, y),
              in_place);
        check("exactq_apply, given buffers that overlap,", exactq_apply_binary(desc, x, w, y),
              in_place);
        check("exactq_run_binary, given a w only where there is none,",
              exactq_run_binary(plan, call->x.data, w ? NULL : call->x.data, written.y), false);
    }
    if (w) {
        const size_t shift = how.value % ref_bytes(call->out, count);
        check("exactq_run_binary, given a w inside y,",
              exactq_run_binary(plan, call->x.data, written.y + shift, written.y),
              shift == 0 && call->w.count == count);
    }
    free(memory);
}

/* Breaks the second operand's description, or starts one for an op that has none. */
static void misuse_w(exactq_desc desc, const ref_call *call, damage how) {
    switch (how.index % 4) {
    case 0:
        desc.w_type = desc.w_type == EXACTQ_I8 ? EXACTQ_U8 : EXACTQ_I8;
        break;
    case 1:
        desc.w_rank = EXACTQ_MAX_RANK + 1 + how.value % UINT16_MAX;
        break;
    case 2:
        desc.w_rank = 1;
        desc.w_shape = NULL;
        break;
    default:
        desc.w_zero_point_count ^= 1 + how.value % UINT16_MAX;
    }
    call_with(&desc, call, false);
}

/* The table, x and y lie anywhere in one buffer, or are NULL. */
static void call_lookup(size_t count, damage how) {
    enum { TABLE = 256, PLACES = 3 * TABLE / 2 };
    const size_t table = how.value % PLACES, y = how.value / PLACES % PLACES;
    const size_t x = y + (size_t)(how.code % 2 ? 0 : how.index) - y / 4 * (how.code % 4 == 2);
    const int missing = how.code / 4 % 16;
    const exactq_isa isa = (exactq_isa)(how.code < 192 ? 0 : how.index % 16);
    const bool are_apart =
        (table + TABLE <= y || y + count <= table) && (x == y || x + count <= y || y + count <= x);
    uint8_t *memory = written.memory;
    check("exactq_lookup",
          exactq_lookup(isa, missing == 1 ? NULL : memory + table, missing == 2 ? NULL : memory + x,
                        count, missing == 3 ? NULL : memory + y),
          (isa == EXACTQ_ISA_BEST || exactq_isa_available(isa)) &&
              (count == 0 || (are_apart && (missing < 1 || missing > 3))));
}

static void call_and_misuse(const exactq_desc *desc, const ref_call *call, damage misuse) {
    const bool valid = is_valid(call);
    call_with(desc, call, valid);
    exactq_desc misused = *desc;
    if (valid && misuse_desc(&misused, call->op, misuse))
        call_with(&misused, call, false);
    if (valid && ref_has_dialects(call->op))
        misuse_w(*desc, call, misuse);
    if (valid && call->x.data)
        misuse_stride(*desc, call, misuse);
    if (valid && has_plans(call->op))
        misuse_plan(desc, call, misuse);
}

static void call_scalar_op(const ref_call *call, damage misuse) {
    const ref_terms terms = ref_channel_terms(call, 0);
    if (call->op == REF_SPLIT_MULTIPLIER) {
        check("exactq_split_multiplier",
              exactq_split_multiplier(dialect, terms.real, &written.multiplier, &written.shift),
              is_valid(call));
        return;
    }
    exactq_call owner = bind_call(call, EXACTQ_ISA_BEST);
    exactq_desc desc = owner.desc;
    desc.dialect = dialect;
    call_and_misuse(&desc, call, misuse);
    if (!desc.clamp && !desc.symmetric)
        check("exactq_choose_params",
              exactq_choose_params(dialect, desc.out, (float)terms.min, (float)terms.max,
                                   written.params),
              is_valid(call));
    bound_call_free(&owner);
}

/* Whether the count fits size_t, but no buffer could hold it. Either side may refuse that. */
static bool is_beyond_memory(const ref_call *call) {
    size_t count = 1;
    for (size_t i = 0; i < call->shape.rank; i++)
        if (__builtin_mul_overflow(count, call->shape.dims[i], &count))
            return false;
    return count > PTRDIFF_MAX / sizeof(double);
}

/* Gives `x` the type and shape that the damaged attributes call for, and the other slots the type.
 * A slot whose length no longer fits stays as it is. */
static void fit_slots(ref_call *call) {
    ref_call spare = call_like(call);
    const size_t had = ref_bytes(call->x.type, call->x.count),
                 has = ref_bytes(call->in, spare.x.count);
    memcpy(spare.x.data, call->x.data, had < has ? had : has);
    for (ref_field slot = 0; slot <= REF_W; slot++) {
        const ref_tensor old = call->slots[slot];
        if (slot >= REF_X || old.count == spare.slots[slot].count) {
            call->slots[slot] = spare.slots[slot];
            spare.slots[slot] = old;
        }
    }
    call_free(&spare);
}

/* The reference refuses a layer that is empty or too much work, but the library takes it. */
static bool is_empty_or_large(const ref_shape *shape) {
    size_t room = MAX_ELEMENTS;
    for (size_t i = 0; i < shape->rank; i++)
        room = shape->dims[i] ? room / shape->dims[i] : 0;
    return room == 0;
}

static void call_tensor_op(ref_call *call, damage misuse) {
    if (call->w.data && is_empty_or_large(&call->shape))
        return;
    const bool well_formed = !ref_check_attributes(call).reason;
    if (well_formed ? !is_small(call) : is_beyond_memory(call))
        return;
    if (well_formed)
        fit_slots(call);
    /* The translation is for valid calls, so it does not get to see the shape and layout. */
    ref_call flat = *call;
    flat.layout = REF_PER_TENSOR;
    flat.shape.rank = flat.block = 0;
    exactq_call owner = bind_call(&flat, EXACTQ_ISA_BEST);
    exactq_desc desc = owner.desc;
    desc.dialect = dialect;
    desc.rank = call->shape.rank;
    desc.shape = call->shape.dims;
    desc.layout = (exactq_layout)call->layout;
    desc.axis = call->axis;
    desc.block = call->block;
    if (well_formed && !has_plans(call->op))
        desc.param_count = ref_channel_count(call);
    call_and_misuse(&desc, call, misuse);
    bound_call_free(&owner);
}

static void apply(damage change, ref_call *call) {
    damage_apply(change, call);
    if (strcmp(change.field, "dialect") != 0 || !ref_has_dialects(call->op))
        return;
    dialect = (exactq_dialect)(1 + (uint8_t)change.value);
    const ref_op_info *op = ref_op_of(call->op);
    for (size_t i = 0; i < op->variant_count; i++)
        if (library_dialect(&op->variants[i]) == dialect)
            call->variant = &op->variants[i];
}

/* Where a call of version 1 starts with its version, later inputs have a byte of a field's name. */
static size_t prefix_of(const uint8_t *data, size_t size) {
    const size_t old = (size_t)DAMAGES * DAMAGE_BYTES_IN_VERSION_1;
    return size > old && data[old] == 1 ? old : PREFIX;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const size_t prefix = prefix_of(data, size), each = prefix / DAMAGES;
    test_case input = {0};
    message ignored;
    ref_call *call = &input.call;
    if (size < prefix || !input_decode(data + prefix, size - prefix, &input, &ignored) ||
        !is_small(call) || !library_has(call->op, call->variant)) {
        call_free(call);
        return REJECT_INPUT;
    }
    memset(&untouched, FILL, sizeof untouched);
    written = untouched;
    current = call;
    dialect = library_dialect(call->variant);
    damage changes[DAMAGES];
    for (size_t i = 0; i < DAMAGES; i++) {
        changes[i] = damage_decode(data + i * each, each);
        if (i > 0 && prefix != PREFIX)
            changes[i] = damage_from_version_1(changes[i], call);
    }
    if (prefix != PREFIX)
        changes[0].code %= MISUSES_IN_VERSION_1;
    if (is_lookup(call->op) || ref_has_blocks(call->op)) {
        if (is_lookup(call->op))
            call_lookup(changes[1].index % (call->x.count + 1), changes[0]);
        else
            misuse_blocks(call, changes, DAMAGES);
        call_free(call);
        return KEEP_INPUT;
    }
    /* The slots come first, while the attributes that give their lengths are still sound. */
    for (int of_slots = 1; of_slots >= 0; of_slots--)
        for (size_t i = 1; i < DAMAGES; i++)
            if (ref_is_slot(field_named(changes[i].field)) == of_slots)
                apply(changes[i], call);
    if (call->x.data)
        call_tensor_op(call, changes[0]);
    else
        call_scalar_op(call, changes[0]);
    call_free(call);
    return KEEP_INPUT;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed) {
    const size_t prefix = prefix_of(data, size);
    size_t length = size > prefix ? size - prefix : 0;
    if (capacity <= PREFIX + length)
        return size;
    memmove(data + PREFIX, data + prefix, length);
    const bool has_damages = length > 0 && prefix == PREFIX;
    if (!has_damages)
        memset(data, 0, PREFIX);
    rng random = {seed};
    generator_options calls = {.within = library_support()};
    calls.within.max_elements = MAX_ELEMENTS;
    if (!length || rng_percent(&random, 50))
        length = mutate(&calls, data + PREFIX, length, capacity - PREFIX, seed);
    test_case input;
    message ignored;
    const bool has_call = input_decode(data + PREFIX, length, &input, &ignored);
    for (size_t i = 0; has_call && i < DAMAGES; i++)
        if (!has_damages || rng_percent(&random, 60))
            damage_invent(&random, input.call.op, data + i * DAMAGE_BYTES);
    call_free(&input.call);
    return PREFIX + length;
}
