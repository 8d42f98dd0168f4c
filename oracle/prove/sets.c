#include "prove/sets.h"

#include "case/json.h"
#include "case/json_values.h"
#include "case/lines.h"
#include "case/names.h"

#include <stdlib.h>

enum { MAX_SHAPE_ELEMENTS = 1 << 25 };

void *grow_for_one(void *items, size_t count, size_t size) {
    items = count & (count - 1) ? items : reallocarray(items, 2 * count + 1, size);
    if (!items)
        out_of_memory();
    return items;
}

/* The least shape that has the call's channels or blocks. An axis that is counted from the front is
 * not the last, and one counted from the back is not the first. The reference refuses a bad one. */
static void imply_shape(ref_call *call, size_t channels) {
    int64_t rank = call->axis < 0 ? 1 - (int64_t)call->axis : (int64_t)call->axis + 2;
    if (call->layout != REF_PER_AXIS)
        rank = call->layout == REF_PER_TENSOR ? 1 : call->layout == REF_OI ? 2 : 4;
    call->shape = unit_shape(rank < REF_MAX_RANK ? (size_t)rank : REF_MAX_RANK);
    if (call->layout != REF_PER_TENSOR && ref_axis_of(call) < call->shape.rank)
        call->shape.dims[ref_axis_of(call)] = (channels - 1) * (call->block ? call->block : 1) + 1;
}

parameter_set set_for_length(const parameter_set *set, size_t length) {
    parameter_set sized = *set;
    if (takes_pairs(set->call.op)) {
        sized.call.shape = sized.call.w_shape = (ref_shape){1, {length}};
        sized.has_shape = false;
    }
    return sized;
}

bool can_sweep(ref_op op, ref_type in, message *error) {
    if (!ref_is_elementwise(op) && !takes_pairs(op))
        return message_fail(error,
                            "op: %s has no single input or pair of inputs to sweep; `exactq check` "
                            "samples it",
                            ref_op_name(op));
    if (takes_pairs(op) && ref_type_of(in)->bits > 8)
        return message_fail(error,
                            "in: %s has too many pairs of %s to try; only those of 8 bits are "
                            "swept, and `exactq check` samples the rest",
                            ref_op_name(op), ref_type_of(in)->name);
    return ref_type_of(in)->bits < 64 ||
           message_fail(error,
                        "in: %s has 2^64 values, which would take centuries to try; `exactq check` "
                        "samples them",
                        ref_type_of(in)->name);
}

bool can_sweep_dialect(const ref_variant *variant, message *error) {
    return !ref_depends_on_position(variant) ||
           message_fail(error,
                        "dialect: %s rounds by position, so an input has no single answer; `exactq "
                        "check` takes it",
                        variant->dialect);
}

static bool add_channels(set_list *sets, parameter_set set, message *error) {
    ref_call *call = &set.call;
    if (!can_sweep(call->op, call->in, error) || !call_check_attributes(call, error))
        return false;
    if (!can_sweep_dialect(call->variant, error))
        return false;
    if (ref_element_count(call) == 0 || ref_element_count(call) > MAX_SHAPE_ELEMENTS)
        return message_fail(error, "shape: must have from 1 to %d elements", MAX_SHAPE_ELEMENTS);
    if (ref_output_count(call) != ref_element_count(call))
        return message_fail(error, "shape: a sweep broadcasts only w, and not x; leave the shapes "
                                   "out, or let `exactq check` sample such calls");
    if (!set.has_shape)
        set = set_for_length(&set, 2);
    if (call->shape.rank == 0)
        call->shape = unit_shape(1);
    call->x = call->w = (ref_tensor){0};
    *call = call_copy(call);
    bool valid = true;
    for (; valid && set.channel < ref_channel_count(call); set.channel++) {
        valid = set_prepare(&set, error);
        sets->items = grow_for_one(sets->items, sets->count, sizeof set);
        sets->items[sets->count++] = set;
    }
    return valid;
}

bool sets_add_call(set_list *sets, const ref_call *call, size_t channels, message *error) {
    parameter_set set = {.call = *call, .has_layout = call->layout != REF_PER_TENSOR};
    if (!set.has_layout && channels > 1 && call->block == 0)
        set.call.layout = REF_PER_AXIS;
    imply_shape(&set.call, channels);
    return add_channels(sets, set, error);
}

/* Gives a line that has no shape the least one, so that it can be read as a case. Lists without a
 * layout are those of axis 0. */
static void supply_shape(json_t *object) {
    size_t count = 1;
    for (ref_field slot = 0; slot < REF_X; slot++) {
        const size_t length = list_length(json_object_get(object, ref_field_of(slot)->name));
        count = length > count ? length : count;
    }
    const char *layout = json_string_value(json_object_get(object, "layout"));
    if (count > 1 && !layout && !json_object_get(object, "axis") &&
        !json_object_get(object, "block"))
        json_object_set_new(object, "axis", json_real(0));
    const json_t *axis = json_object_get(object, "axis");
    const double block = json_number_value(json_object_get(object, "block"));
    ref_call call = {.layout = axis ? REF_PER_AXIS : REF_PER_TENSOR,
                     .axis = (int)ref_round_to(REF_I32, json_number_value(axis)),
                     .block = block > 0 ? (size_t)ref_round_to(REF_I32, block) : 0};
    if (layout)
        layout_from_name(layout, &call.layout, &(message){""});
    imply_shape(&call, count);
    json_object_set_new(object, "shape", json_array());
    for (size_t i = 0; i < call.shape.rank; i++)
        json_array_append_new(json_object_get(object, "shape"),
                              json_real((double)call.shape.dims[i]));
}

/* What a line leaves out about its second operand is as for the first. */
static void supply_second_operand(json_t *object) {
    const char *name = json_string_value(json_object_get(object, "op"));
    ref_op op = REF_OP_COUNT;
    if (!name || !op_from_name(name, &op, &(message){""}) || !takes_pairs(op))
        return;
    if (!json_object_get(object, "shape") && json_object_get(object, "w_shape"))
        json_object_set(object, "shape", json_object_get(object, "w_shape"));
    json_object_update_missing_new(object, json_pack("{s[f]}", "shape", 1.0));
    json_object_update_missing_new(object,
                                   json_pack("{sO* sO}", "w_type", json_object_get(object, "in"),
                                             "w_shape", json_object_get(object, "shape")));
}

static bool is_wanted(const ref_call *call, ref_op op, const char *dialect) {
    const ref_variant *named = NULL;
    return (op == REF_OP_COUNT || op == call->op) &&
           (!dialect || (dialect_from_name("", call->op, dialect, &named, &(message){""}) &&
                         named == call->variant));
}

static bool add_line(set_list *sets, const line_reader *reader, ref_op op, const char *dialect,
                     message *error) {
    message cause;
    json_t *object = json_from_text(reader->text, reader->length, &cause);
    parameter_set set = {.has_layout =
                             json_object_get(object, "axis") || json_object_get(object, "layout"),
                         .has_shape = json_object_get(object, "shape")};
    supply_second_operand(object);
    if (json_is_object(object) && !json_object_get(object, "shape"))
        supply_shape(object);
    const bool added = object && call_from_json(object, &set.call, &cause) &&
                       (!is_wanted(&set.call, op, dialect) || add_channels(sets, set, &cause));
    call_free(&set.call);
    json_decref(object);
    return added || message_fail(error, "%s:%zu: %s", reader->name, reader->number, cause.text);
}

bool sets_add_file(set_list *sets, const char *path, ref_op op, const char *dialect,
                   message *error) {
    line_reader reader;
    if (!lines_open(&reader, path, error))
        return false;
    line_status status = lines_next(&reader, error);
    while (status == LINE_READ && add_line(sets, &reader, op, dialect, error))
        status = lines_next(&reader, error);
    lines_close(&reader);
    if (status == LINE_END && sets->count == 0)
        return message_fail(error, "%s: holds no parameters to sweep", path);
    return status == LINE_END;
}

void sets_free(set_list *sets) {
    for (size_t i = 0; i < sets->count; i++)
        if (sets->items[i].channel == 0)
            call_free(&sets->items[i].call);
    free(sets->items);
}

/* It stores the terms as they are, since call_put_channel would round each with MPFR. */
ref_call call_of_sets(ref_call outline, const parameter_set *sets, size_t count) {
    for (ref_field slot = 0; slot < REF_X; slot++) {
        ref_tensor *values = &outline.slots[slot];
        if (!values->data)
            continue;
        values->count = ref_grain_count(&outline, ref_op_of(outline.op)->takes[slot].grain);
        values->data = allocate(ref_bytes(values->type, values->count), 1);
        for (size_t i = 0; i < values->count; i++)
            ref_store(values->type, values->data, i, sets[i % count].terms.slots[slot]);
    }
    call_add(&outline, REF_X);
    if (takes_pairs(outline.op))
        call_add(&outline, REF_W);
    return outline;
}
