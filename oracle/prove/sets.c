#include "prove/sets.h"

#include "case/json.h"
#include "case/json_values.h"
#include "case/lines.h"

#include <stdlib.h>
#include <string.h>

static void add_set(set_list *sets, const ref_call *call, const ref_params *params) {
    if (sets->count == sets->capacity) {
        sets->capacity = 2 * sets->capacity + 1;
        ref_call *larger = allocate(sets->capacity, sizeof *larger);
        if (sets->count > 0)
            memcpy(larger, sets->calls, sets->count * sizeof *larger);
        free(sets->calls);
        sets->calls = larger;
    }
    ref_call *set = &sets->calls[sets->count++];
    *set = *call;
    set->layout = call->layout == REF_PER_TENSOR ? REF_PER_TENSOR : REF_PER_AXIS;
    set->axis = 0;
    set->block = 0;
    set->rank = set->shape[0] = set->param_count = 1;
    set->params = memcpy(allocate(1, sizeof *params), params, sizeof *params);
    set->x = NULL;
}

bool sets_add_call(set_list *sets, const ref_call *call, message *error) {
    if (!op_takes_params(call->op))
        return message_fail(error,
                            "op: %s has no single input to sweep; quantize, dequantize, rescale "
                            "and requantize do",
                            ref_op_name(call->op));
    if (call->in == REF_F64)
        return message_fail(error, "in: f64 has 2^64 values, which would take centuries to try; "
                                   "`exactq check` samples them");
    for (size_t i = 0; i < call->param_count; i++)
        add_set(sets, call, &call->params[i]);
    return true;
}

/* Without a shape, the lists are those of a tensor's only axis. */
static void supply_shape(json_t *object) {
    if (!json_is_object(object) || json_object_get(object, "shape"))
        return;
    const json_t *scale = json_object_get(object, "scale");
    const size_t count = list_length(scale ? scale : json_object_get(object, "multiplier"));
    json_object_set_new(object, "shape", json_pack("[f]", (double)count));
    if (count > 1 || json_object_get(object, "axis"))
        json_object_set_new(object, "axis", json_real(0));
}

static bool is_wanted(const ref_call *call, set_filter filter) {
    return (filter.op == REF_OP_COUNT || filter.op == call->op) &&
           (filter.dialect == REF_DIALECT_COUNT || filter.dialect == call->dialect);
}

static bool add_line(set_list *sets, const line_reader *reader, set_filter filter, message *error) {
    message cause;
    ref_call call = {0};
    json_t *object = json_from_text(reader->text, reader->length, &cause);
    supply_shape(object);
    const bool added = object && call_from_json(object, &call, &cause) &&
                       (!is_wanted(&call, filter) || sets_add_call(sets, &call, &cause));
    call_free(&call);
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
        call_free(&sets->calls[i]);
    free(sets->calls);
    *sets = (set_list){0};
}
