#include "engine/damage.h"

#include "case/names.h"
#include "engine/mutate.h"

#include <math.h>
#include <string.h>

damage damage_decode(const uint8_t *bytes, size_t size) {
    damage change = {.code = bytes[0], .index = bytes[1]};
    for (size_t i = DAMAGE_BYTES_IN_VERSION_1; i-- > 2;)
        change.value = change.value << 8 | bytes[i];
    if (size == DAMAGE_BYTES)
        memcpy(change.field, bytes + DAMAGE_BYTES_IN_VERSION_1, sizeof change.field - 1);
    return change;
}

enum { TYPES = REF_E8M0 + 1 - REF_FIRST_TYPE };

static uint64_t invent_float(rng *random) {
    static const double edges[] = {0,     NAN,     INFINITY, 1,     0x1p-149,   0x1p-134, 0x1p-25,
                                   65520, 0x1p127, 0x1p-8,   0x1p7, 0x1.ffp127, 0x1p-133, 0x1p-24};
    const double edge = RNG_PICK(random, edges);
    const uint64_t bits =
        ref_load_bits(REF_F64, &(double){rng_percent(random, 25) ? -edge : edge}, 0);
    return bits + ((uint64_t)rng_between(random, -1, 1) << 29); /* an ulp of f32 */
}

static uint64_t invent_value(rng *random) {
    const uint64_t percent = rng_below(random, 100);
    if (percent < 25)
        return (uint64_t)rng_between(random, -9, 18);
    if (percent < 55)
        return invent_float(random);
    if (percent < 70)
        return percent < 65 ? steering_operand(random) : rng_next(random);
    const uint64_t power = UINT64_C(1) << rng_below(random, rng_percent(random, 75) ? 17 : 64);
    const uint64_t edge = rng_percent(random, 35) ? -power : power;
    return edge + (uint64_t)rng_between(random, -1, 1);
}

void damage_invent(rng *random, ref_op op, uint8_t bytes[DAMAGE_BYTES]) {
    static const ref_type of_scales[] = {REF_F32, REF_F16, REF_BF16, REF_E8M0};
    /* Many change nothing, so that most calls have a single fault, which no other hides. */
    const char *names[REF_FIELD_COUNT + 2] = {"dialect", "rank"};
    size_t count = 2;
    for (ref_field field = 0; field < REF_FIELD_COUNT; field++)
        if (ref_op_takes(op, field))
            names[count++] = ref_field_of(field)->name;
    const char *name = rng_percent(random, 35) ? "" : names[rng_below(random, count)];
    const ref_field field = field_named(name);
    uint64_t value = invent_value(random);
    /* The library's numbers for types and dialects never change, so these keep their meaning. */
    if (field < REF_FIELD_COUNT && ref_field_of(field)->role == REF_ROLE_TYPE)
        value = rng_percent(random, 40) ? (uint64_t)RNG_PICK(random, of_scales) - REF_FIRST_TYPE
                                        : rng_below(random, TYPES);
    if (name == names[0])
        value = rng_any_length(random, UINT8_MAX);
    bytes[0] = (uint8_t)rng_next(random);
    bytes[1] = (uint8_t)rng_next(random);
    for (size_t i = 2; i < DAMAGE_BYTES_IN_VERSION_1; i++)
        bytes[i] = (uint8_t)(value >> 8 * (i - 2));
    strncpy((char *)bytes + DAMAGE_BYTES_IN_VERSION_1, name, sizeof(damage){0}.field - 1);
}

static void damage_slot(damage change, ref_call *call, ref_field slot) {
    const ref_tensor *values = &call->slots[slot];
    const bool is_new = !values->data;
    if (is_new)
        call_add(call, slot);
    if (is_new && values->count == 1)
        ref_assign(call, ref_partner_of(slot), 0, 0);
    const bool is_integer = ref_type_of(values->type)->is_integer;
    if (values->count)
        ref_put(values, change.index % values->count,
                is_integer ? (int32_t)change.value : ref_load(REF_F64, &change.value, 0));
    /* A descriptor has room for just one scale beside a w_scale. */
    for (size_t i = 0; ref_must_share(call, REF_SCALE) && i < call->scale.count; i++)
        ref_put(&call->scale, i, ref_get(&call->scale, change.index % call->scale.count));
}

/* The shape and the block are set directly, since a double would round their largest values. */
static void damage_attribute(damage change, ref_call *call, ref_field field) {
    const ref_role role = ref_field_of(field)->role;
    const size_t length = ref_length(call, field), index = length ? change.index % length : 0;
    if (field == REF_SHAPE)
        call->shape.dims[index] = change.value;
    else if (field == REF_BLOCK)
        call->block = change.value;
    else if (field == REF_AXIS) /* ref_assign would make the layout fit */
        call->axis = (int32_t)change.value;
    else if (role == REF_ROLE_TYPE)
        ref_assign(call, field, 0, (double)(REF_FIRST_TYPE + change.value % TYPES));
    else
        ref_assign(call, field, index,
                   (double)(change.value % (role == REF_ROLE_LAYOUT ? REF_OI + 1 : INT32_MAX)));
}

void damage_apply(damage change, ref_call *call) {
    if (strcmp(change.field, "rank") == 0 && ref_op_takes(call->op, REF_SHAPE)) {
        for (size_t i = call->shape.rank; i < REF_MAX_RANK; i++)
            call->shape.dims[i] = 1;
        call->shape.rank = change.value % (REF_MAX_RANK + 1);
    }
    const ref_field field = field_named(change.field);
    if (field < REF_FIELD_COUNT && ref_op_takes(call->op, field))
        (ref_is_slot(field) ? damage_slot : damage_attribute)(change, call, field);
}
