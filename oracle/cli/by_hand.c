#include "cli/by_hand.h"

#include "check/explain.h"
#include "check/identify/probe.h"
#include "check/quantities.h"
#include "cli/dialect_sets.h"
#include "run/compare.h"

#include <stdlib.h>
#include <string.h>

/* The default probe has whole steps of any width, and a tail. */
enum { PROBE_ELEMENTS = 1027, MOST_PROBE_ELEMENTS = 1 << 22, CHUNK = 1 << 14 };

/* The call that the flags describe, without `x`, in the first dialect that takes it. */
static bool describe_call(const field_flags *fields, ref_op op, size_t rank, const size_t *shape,
                          ref_call *call, message *error) {
    field_flags typed = cli_default_types(fields, op);
    typed.has_dialect = true;
    message later_error;
    for (typed.dialect = 0; typed.dialect < REF_DIALECT_COUNT; typed.dialect++) {
        if (!ref_has_dialect(op, typed.dialect))
            continue;
        if (cli_fields_to_shaped_call(&typed, op, rank, shape, call, error))
            return true;
        error = &later_error;
    }
    return false;
}

/* Returns the rank, or 0 if the text is no shape. */
static size_t parse_shape(const char *text, size_t shape[REF_MAX_RANK]) {
    fixed_list list;
    message unused;
    const bool valid = cli_parse_list(text, false, &list, &unused) && list.count <= REF_MAX_RANK;
    size_t rank = valid ? list.count : 0;
    for (size_t i = 0; i < rank; i++) {
        const double size = list.values[i];
        if (size >= 1 && size == ref_round_to(REF_I32, size))
            shape[i] = (size_t)size;
        else
            rank = 0;
    }
    free((void *)list.values);
    return rank;
}

static void report_probe(const invocation *given, const ref_call *call, const char *path,
                         const dialect_set *alike) {
    json_t *groups = json_array();
    if (!given->json)
        printf("wrote %zu %s values to %s. The answer can tell these lines apart:\n",
               ref_element_count(call), ref_type_of(call->in)->name, path);
    for (ref_dialect dialect = 0; dialect < REF_DIALECT_COUNT; dialect++) {
        if (!alike[dialect] || (ref_dialect)__builtin_ctz(alike[dialect]) != dialect)
            continue;
        json_array_append_new(groups, dialects_to_json(alike[dialect]));
        if (!given->json)
            print_dialects(stdout, "  ", alike[dialect]);
    }
    if (given->json)
        json_write_line(stdout, json_pack("{s:O}", "groups", groups));
    json_decref(groups);
}

int write_probe(const invocation *given, ref_op op, const char *path, const char *shape) {
    size_t sizes[REF_MAX_RANK] = {PROBE_ELEMENTS};
    const size_t rank = shape ? parse_shape(shape, sizes) : 1;
    if (rank == 0)
        return cli_fail("--shape: must be 1 to %d positive sizes, such as 1,8,8,3", REF_MAX_RANK);
    ref_call call;
    message error;
    if (!describe_call(&given->fields, op, rank, sizes, &call, &error))
        return cli_fail("%s%s", error.text, shape ? "" : " (--shape sets the probe's shape)");
    const size_t count = ref_element_count(&call);
    bool saved = count <= MOST_PROBE_ELEMENTS ||
                 message_fail(&error, "--shape: a probe has 1 to %d elements", MOST_PROBE_ELEMENTS);
    dialect_set alike[REF_DIALECT_COUNT];
    if (saved) {
        call.x = allocate(ref_bytes(call.in, count), 1);
        probe_fill(&call, 1, alike);
        npy_writer writer;
        saved = output_declare("--probe", path, &error) &&
                npy_create(&writer, path, call.in, call.rank, call.shape, &error) &&
                npy_write(&writer, call.x, count, &error) && outputs_commit(&error);
    }
    if (saved)
        report_probe(given, &call, path, alike);
    call_free(&call);
    return saved ? EXIT_AGREE : cli_fail("%s", error.text);
}

typedef struct file_pair {
    npy_reader x, y;
    ref_call call;
    dialect_scores tally;
    double first_answer;
    bool answers_vary, any_unsaturated;
    struct {
        size_t index;
        double x, y;
    } first_wrong[REF_DIALECT_COUNT];
} file_pair;

static bool describe_pair(const invocation *given, ref_op op, file_pair *pair, message *error) {
    if (pair->x.rank != pair->y.rank ||
        memcmp(pair->x.shape, pair->y.shape, pair->x.rank * sizeof(size_t)) != 0)
        return message_fail(error, "%s and %s differ in shape", pair->x.name, pair->y.name);
    field_flags fields = given->fields;
    fields.has_dialect = false;
    return cli_infer_types(&fields, op, &pair->x, &pair->y, error) &&
           describe_call(&fields, op, pair->x.rank, pair->x.shape, &pair->call, error);
}

static void judge_element(file_pair *pair, dialect_set among, size_t index, double x, double y) {
    const ref_call *call = &pair->call;
    const dialect_set wrong = scores_judge_element(
        &pair->tally, call, among, &call->params[ref_channel_of(call, index)], x, y);
    const ref_type_info *out = ref_type_of(call->out);
    if (index == 0)
        pair->first_answer = y;
    pair->answers_vary |= !same_value(y, pair->first_answer);
    pair->any_unsaturated |= y > out->min && y < out->max;
    for (ref_dialect dialect = 0; wrong && dialect < REF_DIALECT_COUNT; dialect++) {
        if (set_has(wrong, dialect) && pair->tally.wrong[dialect] == 1) {
            pair->first_wrong[dialect].index = index;
            pair->first_wrong[dialect].x = x;
            pair->first_wrong[dialect].y = y;
        }
    }
}

static bool judge_pair(file_pair *pair, message *error) {
    const ref_call *call = &pair->call;
    const dialect_set among = dialects_taking(call, dialects_of(call->op));
    void *x = allocate(ref_bytes(call->in, CHUNK), 1);
    double *y = allocate(CHUNK, sizeof *y);
    bool readable = true;
    for (size_t begin = 0; readable && begin < pair->x.count; begin += CHUNK) {
        const size_t count = pair->x.count - begin < CHUNK ? pair->x.count - begin : CHUNK;
        readable = npy_read(&pair->x, call->in, x, count, error) &&
                   npy_read_answers(&pair->y, call->out, y, count, error);
        for (size_t i = 0; readable && i < count; i++)
            judge_element(pair, among, begin + i, ref_load(call->in, x, i), y[i]);
    }
    free(x);
    free(y);
    return readable;
}

/* A dialect that was right on the few elements inside its domain has not been matched. */
static bool is_conclusive(file_pair *pair, message *error) {
    dialect_scores *tally = &pair->tally;
    bool any_unproven = false;
    for (ref_dialect dialect = 0; dialect < REF_DIALECT_COUNT; dialect++) {
        if (!tally->wrong[dialect] && too_few_judged(tally->compared[dialect], pair->x.count)) {
            any_unproven |= tally->compared[dialect] > 0;
            tally->compared[dialect] = 0;
        }
    }
    if (!scores_nearest(tally))
        return message_fail(error, "%s lies in a dialect's domain",
                            any_unproven ? "next to nothing was compared: hardly an element"
                                         : "nothing was compared: no element");
    return !scores_matches(tally) || (pair->answers_vary && pair->any_unsaturated) ||
           message_fail(error,
                        "%s: shows next to nothing, since its values are all %s; --probe "
                        "writes a better input",
                        pair->y.name, pair->answers_vary ? "saturated" : "the same");
}

static void print_conversions(const invocation *given, const file_pair *pair) {
    npy_print_bits_note(stderr, &pair->x, pair->call.in);
    npy_print_bits_note(stderr, &pair->y, pair->call.out);
    if (!given->fields.has_in && pair->x.dtype.kind == 'f' && pair->x.dtype.size == 8)
        fprintf(stderr, "%s holds float64, which is rounded to f32; --in f64 keeps it\n",
                pair->x.name);
    else if (pair->x.rounded > 0)
        fprintf(stderr, "%s: rounded to %s, which changed %zu of its values\n", pair->x.name,
                ref_type_of(pair->call.in)->name, pair->x.rounded);
}

static int report_pair(const invocation *given, const file_pair *pair) {
    const dialect_set matches = scores_matches(&pair->tally);
    const ref_dialect nearest = (ref_dialect)__builtin_ctz(scores_nearest(&pair->tally));
    FILE *out = given->json ? stderr : stdout;
    print_dialects(out, "matches: ", matches);
    fprintf(out, "The files were judged as %s to %s.\n", ref_type_of(pair->call.in)->name,
            ref_type_of(pair->call.out)->name);
    print_scores(out, &pair->tally);
    if (matches & (matches - 1))
        fputs("These files do not tell the matches apart. --probe writes a tensor that tries to.\n",
              out);
    json_t *summary = json_pack("{s:o}", "matches", dialects_to_json(matches));
    if (!matches) {
        const ref_call call = in_dialect(&pair->call, nearest);
        const size_t index = pair->first_wrong[nearest].index;
        fprintf(out, "nearest: %s, which first differs here:\n", ref_dialect_name(nearest));
        explain_element(out, &call, index, &call.params[ref_channel_of(&call, index)],
                        pair->first_wrong[nearest].x, pair->first_wrong[nearest].y);
        json_object_update_new(summary, json_pack("{s:s,s:I}", "nearest", ref_dialect_name(nearest),
                                                  "element", (json_int_t)index));
    }
    if (given->json)
        json_write_line(stdout, json_incref(summary));
    json_decref(summary);
    return matches ? EXIT_AGREE : EXIT_MISMATCH;
}

int identify_files(const invocation *given, ref_op op, const char *x_path, const char *y_path) {
    file_pair pair = {0};
    message error;
    if (!npy_open(&pair.x, x_path, &error))
        return cli_fail("%s", error.text);
    bool judged = npy_open(&pair.y, y_path, &error);
    if (judged) {
        judged = describe_pair(given, op, &pair, &error) && judge_pair(&pair, &error) &&
                 is_conclusive(&pair, &error);
        if (judged)
            print_conversions(given, &pair);
        npy_close(&pair.y);
    }
    npy_close(&pair.x);
    const int status = judged ? report_pair(given, &pair) : cli_fail("%s", error.text);
    call_free(&pair.call);
    return status;
}
