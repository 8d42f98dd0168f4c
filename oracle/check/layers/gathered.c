/* Shows which inputs and weights one output of a layer reads. */
#include "check/explain.h"
#include "check/layers/layers.h"

enum { MOST_SHOWN = 12 };

typedef struct listing {
    FILE *out;
    const ref_call *call;
    size_t count;
} listing;

/* Counts a term, and starts its line if it is among the first. */
static bool is_shown(listing *self) {
    if (self->count++ >= MOST_SHOWN)
        return false;
    fprintf(self->out, EXPLAIN_LABEL, self->count == 1 ? "gathered" : "");
    return true;
}

/* `x` is SIZE_MAX in the padding. `w` is not read in an op that has none. */
static void list_term(listing *self, size_t x, size_t w) {
    if (!is_shown(self))
        return;
    if (x == SIZE_MAX)
        fputs("padding", self->out);
    else
        fprintf(self->out, "x[%zu] = %.0f", x, ref_get(&self->call->x, x));
    if (self->call->w.data)
        fprintf(self->out, ", w[%zu] = %.0f", w, ref_get(&self->call->w, w));
    fputc('\n', self->out);
}

/* A position before the image wraps around, and so lies past its end too. */
static size_t position_of(sliding side, size_t output, size_t tap) {
    return output * side.stride + tap * side.dilation - side.before;
}

static void list_window(listing *self, size_t output) {
    const ref_call *call = self->call;
    const ref_shape shape = ref_output_shape(call);
    const sliding rows = layer_sliding(call, 0), columns = layer_sliding(call, 1);
    const size_t channels = shape.dims[3], channel = output % channels, pixel = output / channels;
    const size_t depth = call->shape.dims[3], taps = rows.window * columns.window;
    const size_t image = pixel / shape.dims[2] / shape.dims[1];
    const bool reads_all = call->op == REF_CONV2D;
    for (size_t tap = 0; tap < taps; tap++) {
        const size_t row =
            position_of(rows, pixel / shape.dims[2] % shape.dims[1], tap / columns.window);
        const size_t column = position_of(columns, pixel % shape.dims[2], tap % columns.window);
        const size_t first = ((image * rows.length + row) * columns.length + column) * depth +
                             (reads_all ? 0 : channel / (channels / depth));
        for (size_t i = 0; i < (reads_all ? depth : 1); i++)
            list_term(self, row < rows.length && column < columns.length ? first + i : SIZE_MAX,
                      reads_all ? (channel * taps + tap) * depth + i : tap * channels + channel);
    }
}

static void list_terms(listing *self, size_t output) {
    const ref_call *call = self->call;
    const ref_shape shape = ref_output_shape(call);
    if (ref_op_takes(call->op, REF_STRIDE)) {
        list_window(self, output);
    } else if (ref_op_takes(call->op, REF_AXES)) {
        for (size_t i = 0; i < call->x.count; i++)
            if (ref_broadcast_index(&shape, &call->shape, i) == output)
                list_term(self, i, 0);
    } else if (call->w.data && !ref_has_weights(call->op)) {
        list_term(self, ref_broadcast_index(&call->shape, &shape, output),
                  ref_broadcast_index(&call->w_shape, &shape, output));
    } else { /* a row, in fully_connected and softmax */
        const size_t depth = call->shape.dims[call->shape.rank - 1];
        const size_t width = shape.dims[shape.rank - 1];
        for (size_t i = 0; i < depth; i++)
            list_term(self, output / width * depth + i, output % width * depth + i);
    }
}

void explain_gathered(FILE *out, const ref_call *call, size_t output) {
    fprintf(out, EXPLAIN_LABEL, "layer");
    for (ref_field field = REF_SHAPE; field < REF_FIELD_COUNT; field++) {
        if (!ref_is_list(field) || !ref_is_given(call, field))
            continue;
        fprintf(out, "%s%s [", field == REF_SHAPE ? "" : ", ", ref_field_of(field)->name);
        for (size_t i = 0; i < ref_length(call, field); i++)
            fprintf(out, "%s%.0f", i ? ", " : "", ref_value(call, field, i));
        fputc(']', out);
    }
    fputc('\n', out);
    listing terms = {out, call, 0};
    list_terms(&terms, output);
    if (terms.count > MOST_SHOWN)
        fprintf(out, EXPLAIN_LABEL "and %zu more\n", "", terms.count - MOST_SHOWN);
}
