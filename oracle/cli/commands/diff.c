#include "case/names.h"
#include "cli/scan_options.h"

#include <math.h>
#include <stdlib.h>

/* Enough for every range between two dialects with outputs of up to 16 bits. */
enum { MAX_RANGES = 1 << 17 };

static const char *against_name;
static const parameter_set *ours;
static parameter_set *theirs; /* the same sets in the other dialect */

static const struct poptOption options[] = {
    {"against", 0, POPT_ARG_STRING, (void *)&against_name, 0,
     "the dialect, recipe or runtime to compare with", "E"},
    {NULL, 0, POPT_ARG_INCLUDE_TABLE, scan_options, 0, NULL, NULL},
    POPT_TABLEEND};

static json_t *example_to_json(size_t set, uint32_t key) {
    const ref_type out = ours[set].call.out;
    const ref_type in = ours[set].call.in;
    const ref_terms terms = key_terms(&ours[set], key);
    return json_pack("{so so* so so}", "x", value_to_json(in, terms.x), "w",
                     takes_pairs(ours[set].call.op) ? value_to_json(in, terms.w) : NULL, "y",
                     value_to_json(out, bits_value(out, reference_output(&ours[set], key))),
                     "against",
                     value_to_json(out, bits_value(out, reference_output(&theirs[set], key))));
}

static void write_json(const scan *plan) {
    json_t *object = scan_to_json(plan);
    json_object_set_new(object, "against", json_string(dialect_name(theirs->call.variant)));
    double largest = 0;
    for (size_t i = 0; i < plan->sets.count; i++) {
        const set_result *found = &plan->results[i];
        if (found->judged.differing > 0)
            json_object_update_new(
                json_array_get(json_object_get(object, "sets"), i),
                json_pack("{so so so}", "smallest", example_to_json(i, found->smallest), "largest",
                          example_to_json(i, found->largest_at), "largest_difference",
                          value_to_json(REF_F64, found->largest)));
        largest = fmax(largest, found->largest);
    }
    json_object_set_new(object, "largest_difference", value_to_json(REF_F64, largest));
    json_write_line(stdout, object);
}

static void print_example(size_t set, uint32_t key) {
    const ref_call *call = &ours[set].call;
    printf("%s = %s gives %s in %s and %s in %s\n", takes_pairs(call->op) ? "(x, w)" : "x",
           describe_input(&ours[set], key).text,
           describe_bits(call->out, reference_output(&ours[set], key)).text,
           dialect_name(call->variant),
           describe_bits(call->out, reference_output(&theirs[set], key)).text,
           dialect_name(theirs[set].call.variant));
}

static void print_result(size_t set, const set_result *found) {
    const tally *judged = &found->judged;
    print_set(&ours[set]);
    if (judged->differing == 0) {
        printf("\n  %s agrees on all %s inputs compared\n", dialect_name(theirs[set].call.variant),
               describe_count(judged->inputs).text);
        return;
    }
    printf("\n  %s differs on %s of %s inputs:\n", dialect_name(theirs[set].call.variant),
           describe_count(judged->differing).text, describe_count(judged->inputs).text);
    print_ranges(&ours[set], judged);
    printf("  smallest example: ");
    print_example(set, found->smallest);
    printf("  largest difference, %.10g: ", found->largest);
    print_example(set, found->largest_at);
}

static void write_text(const scan *plan) {
    for (size_t i = 0; i < plan->sets.count; i++)
        if (plan->results[i].judged.inputs > 0)
            print_result(i, &plan->results[i]);
    print_model_note(plan);
    if (plan->shard_count > 1)
        printf("This is shard %u of %u: a slice of the inputs.\n", plan->shard, plan->shard_count);
    if (plan->end == SCAN_INTERRUPTED)
        puts("Interrupted: the rest of the inputs were not compared.");
}

static bool take_other_dialect(ref_call *call, message *error) {
    const ref_runtime *runtime = NULL;
    if (dialect_from_name("--against", call->op, against_name, &call->variant, error))
        return true;
    if (!runtime_from_name("", against_name, &runtime, &(message){""}))
        return false;
    call->variant = ref_runtime_variant(runtime, call);
    return call->variant ||
           message_fail(error, "--against: %s has no dialect for %s with these types",
                        runtime->name, ref_op_name(call->op));
}

static bool read_against(const scan *plan, message *error) {
    if (!against_name)
        return message_fail(error, "--against: name the dialect to compare with");
    ours = plan->sets.items;
    theirs = allocate(plan->sets.count, sizeof *theirs);
    for (size_t i = 0; i < plan->sets.count; i++) {
        theirs[i] = ours[i];
        ref_call *call = &theirs[i].call;
        if (!take_other_dialect(call, error) || !can_sweep_dialect(call->variant, error))
            return false;
        if ((ours[i].channel == 0 && !call_check(call, 0, error)) ||
            !set_prepare(&theirs[i], error))
            return message_fail(error, "--against %s: %s", against_name, error->text);
    }
    return true;
}

static void examine(const parameter_set *set, key_range keys, set_result *found) {
    diff_range(set, &theirs[set - ours], keys, found);
}

static int compare(const invocation *given, scan *plan) {
    scan_run(plan);
    if (plan->end == SCAN_ABANDONED)
        return cli_fail("%s", last_failure(plan));
    if (plan->end == SCAN_COMPLETE && add_up(plan).judged == 0)
        return cli_fail("nothing was compared: this shard is empty");
    (given->json ? write_json : write_text)(plan);
    if (add_up(plan).differing > 0)
        return EXIT_MISMATCH;
    return plan->end == SCAN_INTERRUPTED ? EXIT_INTERRUPTED : EXIT_AGREE;
}

static int run(const invocation *given) {
    message error;
    scan plan = {.chunk_size = SWEEP_CHUNK, .max_ranges = MAX_RANGES, .examine = examine};
    const bool ready = read_scan(given, NULL, &plan, &error) && read_against(&plan, &error) &&
                       check_sets(&plan, ours, &error) && check_sets(&plan, theirs, &error);
    const int status = ready ? compare(given, &plan) : cli_fail("%s", error.text);
    scan_free_results(&plan);
    sets_free(&plan.sets);
    free(theirs);
    return status;
}

const command diff_command = {
    .name = "diff",
    .summary = "Count and list the inputs on which two dialects differ",
    .arguments = "OP --dialect D --against E",
    .details = "Covers every input value, or every pair of an 8-bit add, sub or mul, for the given "
               "parameters. Exits 1 if any differ.",
    .example = "exactq diff requantize --dialect tflite --against tvm-upward --scale 0.02 "
               "--out-scale 0.37",
    .max_arguments = 1,
    .takes = TAKES_JSON | TAKES_DIALECT | TAKES_FIELDS,
    .options = options,
    .run = run,
};
