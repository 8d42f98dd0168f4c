/* Compares targets with the reference, bit for bit. It is linked once for each op, and once for
 * other people's kernels, where EXACTQ_FUZZ_OP may name the op. */
#include "case/names.h"
#include "check/case_source.h"
#include "engine/compare.h"
#include "engine/input.h"
#include "engine/libfuzzer.h"
#include "engine/mutate.h"
#include "known/known.h"

#include <inttypes.h>
#include <string.h>

/* Every run reads the corpus again, so long tensors are made afresh and not kept. */
enum { MAX_KEPT_ELEMENTS = 600 };

static target_list targets;
static generator_options calls;
static known_findings known; /* of a user's kernel */
static uint64_t cases, elements;
static length_record lengths;
static call_history earlier; /* kept for a user's kernel; libexactq has no state */
static uint64_t passed_over; /* stored inputs that could not be used */
static message first_excuse;

static void write_statistics(const char *finding) {
    const char *path = setting("EXACTQ_FUZZ_STATISTICS");
    json_t *statistics =
        json_pack("{sI sI so ss?}", "cases", (json_int_t)cases, "elements", (json_int_t)elements,
                  "targets", target_list_to_json(&targets), "finding", finding);
    if (path && json_dump_file(statistics, path, 0) != 0)
        fprintf(stderr, "EXACTQ_FUZZ_STATISTICS: cannot write %s\n", path);
    json_decref(statistics);
}

static _Noreturn void give_up(const char *why) {
    fprintf(stderr, "fuzz: %s\n", why);
    _Exit(2);
}

static void finish(void) {
    write_statistics(NULL);
    known_free(&known);
    target_list_close(&targets);
    if (passed_over)
        fprintf(stderr,
                "fuzz: passed over %" PRIu64 " of the stored inputs, the first because %s\n",
                passed_over, first_excuse.text);
    if (passed_over && cases == 0)
        give_up("nothing was compared");
    if (!targets.worker)
        return;
    if (cases == 0)
        give_up("the kernel took none of the cases, so nothing was compared");
    message error;
    if (!lengths_suffice(&lengths, &error))
        give_up(error.text);
    history_clear(&earlier);
    fprintf(stderr, "%" PRIu64 " cases agreed with the reference, bit for bit.\n", cases);
    if (undefined_summarize())
        _Exit(1);
}

/* The ops are tried from the last, so that an error lists the dialects of the first chosen one. */
static bool choose_dialect(const char *name, message *error) {
    const support declared = calls.within;
    bool is_known = false;
    calls.within.ops = calls.within.dialect_count = 0;
    for (ref_op op = REF_OP_COUNT; op-- > 0;) {
        const bool is_chosen = ref_set_has(declared.ops, op);
        const ref_variant *variant = NULL;
        message ignored;
        if (!dialect_from_name("dialect", op, name, &variant,
                               is_chosen || !declared.ops ? error : &ignored))
            continue;
        if (ref_recipe_choices(variant) && !targets.worker)
            return message_fail(error, "dialect: libexactq has no kernels for a recipe");
        is_known = true;
        if (is_chosen && support_has_variant(&declared, variant)) {
            calls.within.ops |= REF_BIT(op);
            calls.within.dialects[calls.within.dialect_count++] = variant->dialect;
        }
    }
    return is_known;
}

static target *first_target(void) {
    const target_entry *first = targets.entries;
    while (!first->judged)
        first++;
    return first->judged;
}

static target *with_known_findings(target *judged) {
    return judged == known.inner ? &known.base : judged;
}

static bool choose_calls(message *error) {
    calls.within = first_target()->supports;
    calls.inside_domain = first_target()->third_party;
    if (harness_op && op_from_name(harness_op, &calls.op, error))
        calls.within.ops &= REF_BIT(calls.op);
    const char *op = setting("EXACTQ_FUZZ_OP"), *dialect = setting("EXACTQ_FUZZ_DIALECT");
    if (op && !op_from_name(op, &calls.op, error))
        return false;
    if (op)
        calls.within.ops &= REF_BIT(calls.op);
    ref_call sample;
    if (dialect && !choose_dialect(dialect, error))
        return false;
    /* The corpus may hold inputs from a run that was held to another recipe. */
    calls.within.lists_recipes = true;
    if (!generate_any(&(rng){0}, calls, &sample, error))
        return false;
    call_free(&sample);
    /* An adapter that names no dialect follows whichever it is told to, but only one. */
    return !calls.inside_domain || calls.within.dialect_count > 0 ||
           message_fail(error,
                        "dialect: the adapter declares none, so name one in EXACTQ_FUZZ_DIALECT");
}

static bool read_known_findings(message *error) {
    const char *path = setting("EXACTQ_FUZZ_KNOWN");
    return !path || known_open(&known, path, false, first_target(), &calls, error);
}

/* libFuzzer's default of 4096 bytes has no room for long tensors. Its weighing of stored inputs
 * takes a tenth of the time, and most cases start from none. Later options override these. */
static void set_default_options(int *argc, char ***argv) {
    static char longest[32], unweighted[] = "-entropic=0";
    static char **arguments;
    snprintf(longest, sizeof longest, "-max_len=%d", INPUT_MAX_BYTES);
    arguments = allocate((size_t)*argc + 3, sizeof *arguments);
    arguments[0] = (*argv)[0];
    arguments[1] = longest;
    arguments[2] = unweighted;
    memcpy((void *)&arguments[3], (void *)&(*argv)[1], ((size_t)*argc - 1) * sizeof *arguments);
    *argc += 2;
    *argv = arguments;
}

int LLVMFuzzerInitialize(int *argc, char ***argv) {
    message error;
    if (!target_list_open(&targets, &error) || !choose_calls(&error) ||
        !read_known_findings(&error))
        give_up(error.text);
    set_default_options(argc, argv);
    atexit(finish);
    return 0;
}

static _Noreturn void stop_at(const target_entry *entry, trial *finding) {
    cases++;
    undefined_summarize();
    calls.op = finding->call.op;
    calls.variant = finding->call.variant;
    write_statistics(
        report_finding(with_known_findings(entry->judged), &calls, finding, &earlier).text);
    /* Fuzzing fleets listen for a crash. A kernel's author wants the explanation last. */
    if (targets.worker)
        _Exit(1);
    abort();
}

/* Returns whether any target answered. MPFR is the slow side, so all trials share its answer. */
static bool compare(const test_case *input) {
    const ref_call *call = &input->call;
    trial item = {.call = *call, .how = input->how, .expected = result_of(call)};
    bool compared = false;
    for (size_t i = 0; i < targets.count; i++) {
        target_entry *entry = &targets.entries[i];
        target *judged = entry->judged;
        if (!judged)
            continue;
        item.actual = result_allocate(call);
        item.outcome =
            target_run(with_known_findings(judged), call, &item.how, &item.actual, &item.why);
        if (item.outcome == OUTCOME_BROKEN)
            give_up(item.why.text);
        if (item.outcome == OUTCOME_ANSWERED)
            item.difference = result_judge(call, &item.expected, &item.actual, judged->third_party);
        entry->cases += item.outcome != OUTCOME_SKIPPED;
        compared |= item.outcome != OUTCOME_SKIPPED;
        steering_take(i, &judged->seen);
        undefined_take(judged, &calls, input);
        if (trial_is_finding(&item))
            stop_at(entry, &item);
        result_free(&item.actual);
    }
    if (targets.worker) {
        lengths_add(&lengths, call, !compared);
        if (compared)
            history_add(&earlier, &item);
    }
    result_free(&item.expected);
    return compared;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    /* With no input of its own to keep, libFuzzer would ask whether the code is instrumented. */
    if (targets.worker && size <= 1) {
        steering_take(0, &(feedback){.edges = (const uint32_t[]){1}, .edge_count = 1});
        return KEEP_INPUT;
    }
    test_case input;
    message why;
    const bool is_usable = input_decode(data, size, &input, &why) &&
                           (options_allow(&calls, &input.call) ||
                            message_fail(&why, "its call is not one that this harness makes"));
    /* The mutator makes only usable inputs, so any other was stored: unless it is one of the two,
     * of at most a byte, that libFuzzer starts with. */
    if (!is_usable && size > 1 && passed_over++ == 0)
        first_excuse = why;
    const bool compared = is_usable && compare(&input);
    cases += compared;
    const size_t count = compared ? ref_element_count(&input.call) : 0;
    elements += count;
    call_free(&input.call);
    return compared && count <= MAX_KEPT_ELEMENTS ? KEEP_INPUT : REJECT_INPUT;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed) {
    return mutate(&calls, data, size, capacity, seed);
}
