#include "prove/diff.h"
#include "case/names.h"
#include "cli/scan_options.h"
#include "prove/steps.h"
#include "prove/summary.h"

#include <stdlib.h>

static const char *against_name;

static const struct poptOption options[] = {
    {"against", 0, POPT_ARG_STRING, (void *)&against_name, 0, "the dialect to compare with", "E"},
    {NULL, 0, POPT_ARG_INCLUDE_TABLE, scan_options, 0, NULL, NULL},
    POPT_TABLEEND};

/* One input, with the bits of each dialect's output. */
typedef struct example {
    uint32_t key, ours, theirs;
} example;

static example example_at(const ref_call *call, ref_dialect against, uint32_t key) {
    ref_call other = *call;
    other.dialect = against;
    return (example){key, reference_output(call, key), reference_output(&other, key)};
}

static json_t *example_to_json(const ref_call *call, example at) {
    return json_pack("{so so so}", "x", key_to_json(call->in, at.key), "y",
                     value_to_json(call->out, bits_value(call->out, at.ours)), "against",
                     value_to_json(call->out, bits_value(call->out, at.theirs)));
}

static json_t *differences_to_json(const ref_call *call, ref_dialect against,
                                   const set_result *found) {
    return json_pack("{so so so}", "smallest",
                     example_to_json(call, example_at(call, against, found->smallest)), "largest",
                     example_to_json(call, example_at(call, against, found->largest_at)),
                     "largest_difference", value_to_json(REF_F64, found->largest));
}

static void write_json(const scan *plan, ref_dialect against, const set_result *results,
                       scan_end end) {
    json_t *object = scan_to_json(plan, results, end);
    json_object_set_new(object, "against", json_string(ref_dialect_name(against)));
    double largest = 0;
    for (size_t i = 0; i < plan->set_count; i++) {
        if (results[i].judged.differing == 0)
            continue;
        json_object_update_new(json_array_get(json_object_get(object, "sets"), i),
                               differences_to_json(&plan->sets[i].call, against, &results[i]));
        largest = results[i].largest > largest ? results[i].largest : largest;
    }
    json_object_set_new(object, "largest_difference", value_to_json(REF_F64, largest));
    json_write_line(stdout, object);
}

static void print_example(const ref_call *call, ref_dialect against, uint32_t key) {
    const example at = example_at(call, against, key);
    printf("x = %s gives %s in %s and %s in %s\n", describe_key(call->in, key).text,
           describe_bits(call->out, at.ours).text, ref_dialect_name(call->dialect),
           describe_bits(call->out, at.theirs).text, ref_dialect_name(against));
}

static void print_result(const ref_call *call, ref_dialect against, const set_result *found) {
    const tally *judged = &found->judged;
    print_set(stdout, call);
    if (judged->differing == 0) {
        printf("\n  %s agrees on all %s inputs compared\n", ref_dialect_name(against),
               describe_count(judged->inputs).text);
        return;
    }
    printf("\n  %s differs on %s of %s inputs:\n", ref_dialect_name(against),
           describe_count(judged->differing).text, describe_count(judged->inputs).text);
    print_ranges(stdout, call->in, judged);
    printf("  smallest example: ");
    print_example(call, against, found->smallest);
    printf("  largest difference, %.10g: ", found->largest);
    print_example(call, against, found->largest_at);
}

static void write_text(const scan *plan, ref_dialect against, const set_result *results,
                       scan_end end) {
    for (size_t i = 0; i < plan->set_count; i++)
        if (results[i].judged.inputs > 0)
            print_result(&plan->sets[i].call, against, &results[i]);
    print_model_note(stdout, plan);
    if (plan->shard_count > 1)
        printf("This is shard %u of %u: a slice of the inputs.\n", plan->shard, plan->shard_count);
    if (end == SCAN_INTERRUPTED)
        puts("Interrupted: the rest of the inputs were not compared.");
}

static bool read_against(const scan *plan, ref_dialect *against, message *error) {
    if (!against_name)
        return message_fail(error, "--against: name the dialect to compare with");
    for (size_t i = 0; i < plan->set_count; i++) {
        ref_call other = plan->sets[i].call;
        if (!dialect_from_name("--against", other.op, against_name, against, error))
            return false;
        other.dialect = *against;
        const char *refusal = ref_refusal(&other);
        if (refusal)
            return message_fail(error, "--against %s: %s", against_name, refusal);
    }
    return true;
}

static void examine(void *against, const parameter_set *set, key_range keys, set_result *found) {
    diff_range(&set->call, *(const ref_dialect *)against, keys, found);
}

static int compare(const invocation *given, const scan *plan, ref_dialect against) {
    set_result *results = allocate(plan->set_count, sizeof *results);
    const scan_end end = scan_run(plan, results);
    const totals sum = add_up(plan, results);
    int status = end == SCAN_INTERRUPTED ? EXIT_INTERRUPTED : EXIT_AGREE;
    if (end == SCAN_ABANDONED) {
        status = cli_fail("%s", last_failure(plan, results)->why.text);
    } else if (end == SCAN_COMPLETE && sum.judged == 0) {
        status = cli_fail("nothing was compared: this shard is empty");
    } else {
        (given->json ? write_json : write_text)(plan, against, results, end);
        status = sum.differing > 0 ? EXIT_MISMATCH : status;
    }
    results_free(plan, results);
    return status;
}

static int run(const invocation *given) {
    message error;
    set_list sets = {0};
    ref_dialect against = REF_ONNX;
    scan plan = {.chunk_size = SWEEP_CHUNK,
                 .max_ranges = DIFF_MAX_RANGES,
                 .examine = examine,
                 .context = &against};
    const bool ready =
        read_scan(given, &sets, &plan, &error) && read_against(&plan, &against, &error) &&
        check_sets(&plan, REF_DIALECT_COUNT, &error) && check_sets(&plan, against, &error);
    const int status = ready ? compare(given, &plan, against) : cli_fail("%s", error.text);
    sets_free(&sets);
    return status;
}

const command diff_command = {
    .name = "diff",
    .summary = "Count and list the inputs on which two dialects differ",
    .arguments = "OP --dialect D --against E",
    .details = "Covers every input value for the given parameters. Exits 1 if any differ.",
    .example = "exactq diff requantize --dialect tflite --against tvm-upward --scale 0.02 "
               "--out-scale 0.37",
    .max_arguments = 1,
    .takes = TAKES_JSON | TAKES_DIALECT | TAKES_FIELDS,
    .options = options,
    .run = run,
};
