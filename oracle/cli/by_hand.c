/* `identify` for a device that is reached by hand. */
#include "check/explain.h"
#include "cli/judge.h"
#include "run/run.h"

#include <stdlib.h>
#include <string.h>

/* The default probe has whole steps of any width, and a tail. */
enum { PROBE_ELEMENTS = 1027, MOST_PROBE_ELEMENTS = 1 << 22, CHUNK = 1 << 14 };

/* The call that the flags describe, without `x`, in the first dialect that takes it. */
static bool describe_call(const field_flags *fields, ref_op op, const ref_shape *shape,
                          ref_call *call, message *error) {
    field_flags typed = cli_default_types(fields, op);
    message later_error;
    for (size_t i = 0; i < ref_op_of(op)->variant_count; i++) {
        typed.dialect = ref_op_of(op)->variants[i].dialect;
        if (cli_fields_to_shaped_call(&typed, op, shape, call, i ? &later_error : error))
            return true;
    }
    return false;
}

static bool parse_shape(const char *text, ref_shape *shape) {
    constraint list;
    bool valid = cli_parse_list(text, false, &list, &(message){0}) && list.count <= REF_MAX_RANK;
    for (shape->rank = 0; valid && shape->rank < list.count; shape->rank++) {
        const double size = list.values[shape->rank];
        valid = size >= 1 && size == ref_round_to(REF_I32, size);
        shape->dims[shape->rank] = valid ? (size_t)size : 0;
    }
    free((void *)list.values);
    return valid && shape->rank > 0;
}

static bool save_probe(const invocation *given, ref_call *call, const char *path, message *error) {
    if (ref_element_count(call) > MOST_PROBE_ELEMENTS)
        return message_fail(error, "--shape: a probe has 1 to %d elements", MOST_PROBE_ELEMENTS);
    call_add(call, REF_X);
    json_t *groups = probe_fill(call, 1);
    npy_writer writer;
    const bool saved = output_declare("--probe", path, error) &&
                       npy_create(&writer, path, call->in, &call->shape, error) &&
                       npy_write(&writer, call->x.data, call->x.count, error) &&
                       outputs_commit(error);
    if (saved && given->json) {
        json_write_line(stdout, json_pack("{s:O}", "groups", groups));
    } else if (saved) {
        printf("wrote %zu %s values to %s. The answer can tell these lines apart:\n", call->x.count,
               ref_type_of(call->in)->name, path);
        for (size_t i = 0; i < json_array_size(groups); i++)
            print_names(stdout, "  ", json_array_get(groups, i));
    }
    json_decref(groups);
    return saved;
}

int write_probe(const invocation *given, ref_op op, const char *path, const char *shape) {
    ref_shape sizes = {1, {PROBE_ELEMENTS}};
    if (shape && !parse_shape(shape, &sizes))
        return cli_fail("--shape: must be 1 to %d positive sizes, such as 1,8,8,3", REF_MAX_RANK);
    ref_call call;
    message error;
    if (!describe_call(&given->fields, op, &sizes, &call, &error))
        return cli_fail("%s%s", error.text, shape ? "" : " (--shape sets the probe's shape)");
    const bool saved = save_probe(given, &call, path, &error);
    call_free(&call);
    return saved ? EXIT_AGREE : cli_fail("%s", error.text);
}

typedef struct file_pair {
    npy_reader x, y;
    ref_call call;
    candidates dialects;
    double first_answer;
    bool answers_vary, any_unsaturated;
} file_pair;

static bool describe_pair(const invocation *given, ref_op op, file_pair *pair, message *error) {
    const ref_shape *shape = &pair->x.shape;
    if (shape->rank != pair->y.shape.rank ||
        memcmp(shape->dims, pair->y.shape.dims, shape->rank * sizeof *shape->dims) != 0)
        return message_fail(error, "%s and %s differ in shape", pair->x.name, pair->y.name);
    field_flags fields = given->fields;
    fields.dialect = NULL;
    return cli_infer_types(&fields, op, &pair->x, &pair->y, error) &&
           describe_call(&fields, op, shape, &pair->call, error);
}

static ref_terms terms_at(const ref_call *call, size_t index, double x) {
    ref_terms terms = ref_channel_terms(call, ref_channel_of(call, index));
    terms.x = x;
    terms.place = index;
    terms.length = ref_element_count(call);
    return terms;
}

static void judge_answer(file_pair *pair, size_t index, double x, double y) {
    const ref_terms terms = terms_at(&pair->call, index, x);
    judge_element(pair->dialects, index, &terms, y);
    const ref_type_info *out = ref_type_of(pair->call.out);
    if (index == 0)
        pair->first_answer = y;
    pair->answers_vary |= !same_value(y, pair->first_answer);
    pair->any_unsaturated |= y > out->min && y < out->max;
}

static bool judge_pair(file_pair *pair, message *error) {
    const ref_call *call = &pair->call;
    set_current_call(pair->dialects, call);
    void *x = allocate(ref_bytes(call->in, CHUNK), 1);
    double *y = allocate(CHUNK, sizeof *y);
    bool readable = true;
    for (size_t begin = 0; readable && begin < pair->x.count; begin += CHUNK) {
        const size_t count = pair->x.count - begin < CHUNK ? pair->x.count - begin : CHUNK;
        readable = npy_read(&pair->x, call->in, x, count, error) &&
                   npy_read_answers(&pair->y, call->out, y, count, error);
        for (size_t i = 0; readable && i < count; i++)
            judge_answer(pair, begin + i, ref_load(call->in, x, i), y[i]);
    }
    free(x);
    free(y);
    return readable;
}

/* A dialect that was right on the few elements inside its domain has not been matched. */
static bool is_conclusive(file_pair *pair, message *error) {
    bool any_unproven = false;
    for (candidate *c = pair->dialects.begin; c < pair->dialects.end; c++) {
        if (is_match(c) && too_few_judged(c->compared, pair->x.count)) {
            any_unproven = true;
            c->compared = 0;
        }
    }
    if (!nearest_candidate(pair->dialects, pair->dialects))
        return message_fail(error, "%s lies in a dialect's domain",
                            any_unproven ? "next to nothing was compared: hardly an element"
                                         : "nothing was compared: no element");
    return !activate_matches(pair->dialects) || (pair->answers_vary && pair->any_unsaturated) ||
           message_fail(error,
                        "%s: shows next to nothing, since its values are all %s; --probe "
                        "writes a better input",
                        pair->y.name, pair->answers_vary ? "saturated" : "the same");
}

static void print_reading_notes(const invocation *given, const file_pair *pair) {
    npy_print_bits_note(stderr, &pair->x, pair->call.in);
    npy_print_bits_note(stderr, &pair->y, pair->call.out);
    if (!cli_type(&given->fields, REF_IN) && pair->x.dtype.kind == 'f' && pair->x.dtype.size == 8)
        fprintf(stderr, "%s holds float64, which is rounded to f32; --in f64 keeps it\n",
                pair->x.name);
    else if (pair->x.rounded > 0)
        fprintf(stderr, "%s: rounded to %s, which changed %zu of its values\n", pair->x.name,
                ref_type_of(pair->call.in)->name, pair->x.rounded);
}

static int report_pair(const invocation *given, const file_pair *pair) {
    const size_t matches = activate_matches(pair->dialects);
    FILE *out = given->json ? stderr : stdout;
    print_reading_notes(given, pair);
    json_t *summary = present_matches(out, given, pair->call.op, pair->dialects);
    fprintf(out, "The files were judged as %s to %s.\n", ref_type_of(pair->call.in)->name,
            ref_type_of(pair->call.out)->name);
    print_scores(out, pair->dialects);
    if (activate_matches(best_matches(pair->dialects)) > 1)
        fputs("These files do not tell the matches apart. --probe writes a tensor that tries to.\n",
              out);
    if (!matches) {
        const candidate *nearest = nearest_candidate(pair->dialects, pair->dialects);
        const wrong_element first = nearest->first_wrong;
        const ref_terms terms = terms_at(&nearest->view, first.index, first.x);
        fprintf(out, "nearest: %s, which first differs here:\n", nearest->variant->dialect);
        explain_element(out, &nearest->view, first.index, &terms, first.y);
        json_object_update_new(summary, json_pack("{s:s,s:I}", "nearest", nearest->variant->dialect,
                                                  "element", (json_int_t)first.index));
    }
    if (given->json)
        json_write_line(stdout, json_incref(summary));
    json_decref(summary);
    return matches ? EXIT_AGREE : EXIT_MISMATCH;
}

int identify_files(const invocation *given, ref_op op, const char *x_path, const char *y_path) {
    file_pair pair = {.dialects = candidates_of(op)};
    message error;
    const bool judged = npy_open(&pair.x, x_path, &error) && npy_open(&pair.y, y_path, &error) &&
                        describe_pair(given, op, &pair, &error) && judge_pair(&pair, &error) &&
                        is_conclusive(&pair, &error);
    const int status = judged ? report_pair(given, &pair) : cli_fail("%s", error.text);
    npy_close(&pair.x);
    npy_close(&pair.y);
    call_free(&pair.call);
    candidates_free(pair.dialects);
    return status;
}
