#include "prove/sets.h"

#include "case/json.h"
#include "case/json_values.h"
#include "case/lines.h"
#include "case/names.h"

#include <stdlib.h>

enum { MAX_SHAPE_ELEMENTS = 1 << 25 };

static void add_set(set_list *sets, parameter_set set) {
    if (sets->count == sets->capacity) {
        sets->capacity = 2 * sets->capacity + 1;
        sets->items = reallocarray(sets->items, sets->capacity, sizeof set);
        if (!sets->items)
            out_of_memory();
    }
    set.call = set.tensor;
    set.call.params += set.channel;
    set.call.param_count = 1;
    for (size_t i = 0; i < set.call.rank; i++)
        set.call.shape[i] = 1;
    sets->items[sets->count++] = set;
}

/* The least shape that has the call's channels or blocks. An axis that is counted from the front is
 * not the last, and one counted from the back is not the first. The reference refuses a bad one. */
static void imply_shape(ref_call *call) {
    const int64_t rank = call->axis < 0 ? 1 - (int64_t)call->axis : (int64_t)call->axis + 2;
    call->rank = rank < REF_MAX_RANK ? (size_t)rank : REF_MAX_RANK;
    if (call->layout != REF_PER_AXIS)
        call->rank = call->layout == REF_PER_TENSOR ? 1 : call->layout == REF_OI ? 2 : 4;
    for (size_t i = 0; i < call->rank; i++)
        call->shape[i] = 1;
    if (call->layout != REF_PER_TENSOR && ref_axis_of(call) < call->rank)
        call->shape[ref_axis_of(call)] =
            (call->param_count - 1) * (call->block ? call->block : 1) + 1;
}

static bool add_tensor(set_list *sets, parameter_set set, message *error) {
    const ref_call *call = &set.tensor;
    if (!op_takes_params(call->op))
        return message_fail(error,
                            "op: %s has no single input to sweep; quantize, dequantize, rescale "
                            "and requantize do",
                            ref_op_name(call->op));
    if (call->in == REF_F64)
        return message_fail(error, "in: f64 has 2^64 values, which would take centuries to try; "
                                   "`exactq check` samples them");
    const char *refusal = ref_form_refusal(call);
    if (refusal)
        return message_fail(error, "%s", refusal);
    if (ref_element_count(call) == 0 || ref_element_count(call) > MAX_SHAPE_ELEMENTS)
        return message_fail(error, "shape: must have from 1 to %d elements", MAX_SHAPE_ELEMENTS);
    if (call->rank == 0)
        set.tensor.rank = set.tensor.shape[0] = 1;
    set.tensor.x = NULL;
    set.tensor = call_copy(&set.tensor);
    for (; set.channel < call->param_count; set.channel++)
        add_set(sets, set);
    return true;
}

bool sets_add_call(set_list *sets, const ref_call *call, message *error) {
    parameter_set set = {.tensor = *call, .has_layout = call->layout != REF_PER_TENSOR};
    if (!set.has_layout && call->param_count > 1 && call->block == 0)
        set.tensor.layout = REF_PER_AXIS;
    imply_shape(&set.tensor);
    return add_tensor(sets, set, error);
}

/* Gives a line that has no shape the least one, so that it can be read as a case. Lists without a
 * layout are those of axis 0. */
static void supply_shape(json_t *object) {
    const json_t *scale = json_object_get(object, "scale");
    const size_t count = list_length(scale ? scale : json_object_get(object, "multiplier"));
    const char *layout = json_string_value(json_object_get(object, "layout"));
    if (count > 1 && !layout && !json_object_get(object, "axis") &&
        !json_object_get(object, "block"))
        json_object_set_new(object, "axis", json_real(0));
    const json_t *axis = json_object_get(object, "axis");
    const double block = json_number_value(json_object_get(object, "block"));
    ref_call call = {.layout = axis ? REF_PER_AXIS : REF_PER_TENSOR,
                     .axis = (int)ref_round_to(REF_I32, json_number_value(axis)),
                     .block = block > 0 ? (size_t)ref_round_to(REF_I32, block) : 0,
                     .param_count = count ? count : 1};
    if (layout)
        layout_from_name(layout, &call.layout, &(message){""});
    imply_shape(&call);
    json_object_set_new(object, "shape", shape_to_json(call.rank, call.shape));
}

static bool is_wanted(const ref_call *call, set_filter filter) {
    return (filter.op == REF_OP_COUNT || filter.op == call->op) &&
           (filter.dialect == REF_DIALECT_COUNT || filter.dialect == call->dialect);
}

static bool add_line(set_list *sets, const line_reader *reader, set_filter filter, message *error) {
    message cause;
    json_t *object = json_from_text(reader->text, reader->length, &cause);
    parameter_set set = {.has_layout =
                             json_object_get(object, "axis") || json_object_get(object, "layout"),
                         .has_shape = json_object_get(object, "shape")};
    if (json_is_object(object) && !set.has_shape)
        supply_shape(object);
    const bool added = object && call_from_json(object, &set.tensor, &cause) &&
                       (!is_wanted(&set.tensor, filter) || add_tensor(sets, set, &cause));
    call_free(&set.tensor);
    json_decref(object);
    return added || message_fail(error, "%s:%zu: %s", reader->name, reader->number, cause.text);
}

bool sets_add_file(set_list *sets, const char *path, set_filter filter, message *error) {
    line_reader reader;
    if (!lines_open(&reader, path, error))
        return false;
    line_status status = lines_next(&reader, error);
    while (status == LINE_READ && add_line(sets, &reader, filter, error))
        status = lines_next(&reader, error);
    lines_close(&reader);
    if (status == LINE_END && sets->count == 0)
        return message_fail(error, "%s: holds no parameters to sweep", path);
    return status == LINE_END;
}

void sets_free(set_list *sets) {
    for (size_t i = 0; i < sets->count; i++)
        if (sets->items[i].channel == 0)
            call_free(&sets->items[i].tensor);
    free(sets->items);
    *sets = (set_list){0};
}
