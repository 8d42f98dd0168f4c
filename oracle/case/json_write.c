#include "case/json.h"
#include "case/json_values.h"
#include "case/names.h"

#include <inttypes.h>
#include <math.h>

json_t *value_to_json(ref_type type, double value) {
    if (ref_type_of(type)->is_integer)
        return json_integer((json_int_t)value);
    if (isnan(value))
        return json_string("nan");
    if (isinf(value))
        return json_string(value > 0 ? "inf" : "-inf");
    return json_real(value);
}

static json_t *tensor_to_json(ref_type type, const void *tensor, size_t count) {
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(list, value_to_json(type, ref_load(type, tensor, i)));
    return list;
}

static void put_params(json_t *object, param_fields fields, const ref_params *params, size_t count,
                       bool as_lists) {
    for (size_t f = 0; f < fields.count; f++) {
        const param_field *field = &fields.items[f];
        json_t *list = json_array();
        for (size_t i = 0; i < count; i++)
            json_array_append_new(list, value_to_json(field->type, field_get(field, &params[i])));
        json_object_set(object, field->name, as_lists ? list : json_array_get(list, 0));
        json_decref(list);
    }
}

static void put_integer(json_t *object, const char *key, json_int_t value) {
    json_object_set_new(object, key, json_integer(value));
}

static void put_text(json_t *object, const char *key, const char *text) {
    if (text)
        json_object_set_new(object, key, json_string(text));
}

json_t *shape_to_json(size_t rank, const size_t *shape) {
    json_t *list = json_array();
    for (size_t i = 0; i < rank; i++)
        json_array_append_new(list, json_integer((json_int_t)shape[i]));
    return list;
}

static void put_form(json_t *object, const ref_call *call) {
    json_object_set_new(object, "shape", shape_to_json(call->rank, call->shape));
    put_text(object, "layout", layout_name(call->layout));
    if (call->layout == REF_PER_AXIS)
        put_integer(object, "axis", call->axis);
    if (call->block > 0)
        put_integer(object, "block", (json_int_t)call->block);
}

static void put_output_params(json_t *object, const ref_call *call) {
    if (call->op == REF_REQUANTIZE)
        json_object_set_new(object, "out_scale", value_to_json(REF_F32, call->out_scale));
    if (call->op == REF_REQUANTIZE || call->op == REF_RESCALE)
        put_integer(object, "out_zero_point", call->out_zero_point);
    if (call->has_clamp) {
        put_integer(object, "out_min", call->out_min);
        put_integer(object, "out_max", call->out_max);
    }
    const ref_type_info *out = ref_type_of(call->out);
    if ((!out->is_integer && out->bits == 8) || (call->no_saturate && op_gives_tensor(call->op)))
        json_object_set_new(object, "saturate", json_boolean(!call->no_saturate));
}

json_t *call_to_json(const ref_call *call) {
    json_t *object = json_object();
    put_text(object, "op", ref_op_name(call->op));
    if (call->op != REF_MIN_MAX)
        put_text(object, "dialect", ref_dialect_name(call->dialect));
    if (op_takes_tensor(call->op))
        put_text(object, "in", ref_type_of(call->in)->name);
    if (op_gives_tensor(call->op) || call->op == REF_CHOOSE_PARAMS)
        put_text(object, "out", ref_type_of(call->out)->name);
    if (call->op == REF_SPLIT_MULTIPLIER) {
        json_object_set_new(object, "real", value_to_json(REF_F64, call->real));
    } else if (call->op == REF_CHOOSE_PARAMS) {
        json_object_set_new(object, "min", value_to_json(REF_F32, call->min));
        json_object_set_new(object, "max", value_to_json(REF_F32, call->max));
    } else {
        put_form(object, call);
        put_params(object, call_fields(call), call->params, call->param_count, true);
        put_output_params(object, call);
        json_object_set_new(object, "x",
                            tensor_to_json(call->in, call->x, ref_element_count(call)));
    }
    return object;
}

/* "nan" reads as one NaN of the type, so the others get their bits. */
static void spell_out_nans(json_t *x, const ref_call *call) {
    uint64_t usual = 0;
    for (size_t i = 0; i < json_array_size(x); i++) {
        if (!isnan(ref_load(call->in, call->x, i)))
            continue;
        ref_store(call->in, &usual, 0, NAN);
        const uint64_t bits = ref_load_bits(call->in, call->x, i);
        if (bits != ref_load_bits(call->in, &usual, 0))
            json_array_set_new(x, i, json_sprintf("nan:0x%" PRIx64, bits));
    }
}

json_t *case_to_json(const test_case *item) {
    json_t *object = call_to_json(&item->call);
    spell_out_nans(json_object_get(object, "x"), &item->call);
    json_t *how = how_to_json(item);
    if (json_object_size(how))
        json_object_set(object, "how", how);
    json_decref(how);
    if (item->has_expect)
        json_object_set_new(object, "expect", result_to_json(&item->call, &item->expect));
    put_text(object, "note", item->note);
    put_text(object, "source", item->source);
    return object;
}

json_t *result_params_to_json(const ref_call *call, const ref_result *result) {
    json_t *object = json_object();
    put_params(object, result_fields(call), result->params, result->param_count,
               call->layout != REF_PER_TENSOR);
    return object;
}

json_t *result_to_json(const ref_call *call, const ref_result *result) {
    json_t *object = result_params_to_json(call, result);
    if (op_gives_tensor(call->op))
        json_object_set_new(object, "y",
                            tensor_to_json(call->out, result->y, ref_element_count(call)));
    return object;
}

bool json_write_line(FILE *stream, json_t *value) {
    const bool written = json_dumpf(value, stream, JSON_COMPACT) == 0 &&
                         fputc('\n', stream) != EOF && fflush(stream) == 0;
    json_decref(value);
    return written;
}
