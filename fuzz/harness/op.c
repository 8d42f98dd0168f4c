/* Compares targets with the reference, bit for bit. Compiled once for each op, with FUZZ_OP set to
 * it, and once without for other people's kernels, where EXACTQ_FUZZ_OP may name the op. */
#include "case/names.h"
#include "check/case_source.h"
#include "engine/input.h"
#include "engine/libfuzzer.h"
#include "engine/mutate.h"
#include "engine/report.h"
#include "engine/steering.h"
#include "engine/target_list.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Every run reads the corpus again, so long tensors are made afresh and not kept. */
enum { MAX_KEPT_ELEMENTS = 600 };

static target_list targets;
static call_filter calls;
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
}

static bool choose_calls(message *error) {
    const target_entry *first = targets.entries;
    while (!first->judged)
        first++;
    calls = (call_filter){first->judged->supports, first->judged->third_party};
#ifdef FUZZ_OP
    calls.within.ops &= UINT32_C(1) << FUZZ_OP;
#endif
    ref_op op = REF_OP_COUNT;
    if (setting("EXACTQ_FUZZ_OP")) {
        if (!op_from_name(setting("EXACTQ_FUZZ_OP"), &op, error))
            return false;
        calls.within.ops &= UINT32_C(1) << op;
    }
    if (setting("EXACTQ_FUZZ_DIALECT")) {
        ref_dialect dialect = 0;
        if (!dialect_from_name("dialect", op, setting("EXACTQ_FUZZ_DIALECT"), &dialect, error))
            return false;
        calls.within.dialects &= UINT32_C(1) << dialect;
    }
    ref_call sample;
    if (!call_filter_generate(&(rng){0}, &calls, &sample, error))
        return false;
    call_free(&sample);
    return true;
}

/* An adapter that names no dialect follows whichever it is told to, but only one. */
static bool lacks_a_dialect(void) {
    return calls.inside_domain && calls.within.dialects == support_everything().dialects;
}

/* libFuzzer's default of 4096 bytes has no room for long tensors. Its weighing of stored inputs
 * takes a tenth of the time, and most cases start from none. Later options override these. */
static void set_default_options(int *argc, char ***argv) {
    static message option;
    static char unweighted[] = "-entropic=0";
    static char **arguments;
    message_set(&option, "-max_len=%d", INPUT_MAX_BYTES);
    arguments = allocate((size_t)*argc + 3, sizeof *arguments);
    arguments[0] = (*argv)[0];
    arguments[1] = option.text;
    arguments[2] = unweighted;
    for (int i = 1; i < *argc; i++)
        arguments[i + 2] = (*argv)[i];
    *argc += 2;
    *argv = arguments;
}

int LLVMFuzzerInitialize(int *argc, char ***argv) {
    message error;
    if (!target_list_open(&targets, &error) || !choose_calls(&error))
        give_up(error.text);
    if (lacks_a_dialect())
        give_up("dialect: the adapter declares none, so name one in EXACTQ_FUZZ_DIALECT");
    set_default_options(argc, argv);
    atexit(finish);
    return 0;
}

static _Noreturn void stop_at(const target_entry *entry, trial *finding) {
    cases++;
    const ref_call *call = &finding->call;
    const generator_options options = call_filter_options(&calls, call->op, call->dialect);
    write_statistics(report_finding(entry->judged, &options, finding, &earlier).text);
    /* Fuzzing fleets listen for a crash. A kernel's author wants the explanation last. */
    if (targets.worker)
        _Exit(1);
    abort();
}

/* Returns whether any target answered. MPFR is the slow side, so all trials share its answer. */
static bool compare(const fuzz_input *input) {
    const ref_call *call = &input->call;
    trial item = {.call = *call, .how = input->how, .expected = result_allocate(call)};
    ref_evaluate(call, &item.expected);
    bool compared = false;
    for (size_t slot = 0; slot < targets.count; slot++) {
        target_entry *entry = &targets.entries[slot];
        target *judged = entry->judged;
        if (!judged)
            continue;
        item.actual = result_allocate(call);
        item.outcome = target_run(judged, call, &item.how, &item.actual, &item.why);
        if (item.outcome == OUTCOME_BROKEN)
            give_up(item.why.text);
        if (item.outcome == OUTCOME_ANSWERED)
            item.difference =
                result_compare(call, &item.expected, &item.actual, judged->third_party);
        entry->cases += item.outcome != OUTCOME_SKIPPED;
        compared |= item.outcome != OUTCOME_SKIPPED;
        if (trial_is_finding(&item))
            stop_at(entry, &item);
        steering_take(slot, &judged->seen);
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

/* The mutator makes only usable inputs, so this one was stored: unless it is one of the two, of at
 * most a byte, that libFuzzer starts with. */
static void pass_over(size_t size, message why) {
    if (size > 1 && passed_over++ == 0)
        first_excuse = why;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_input input;
    if (!input_decode(data, size, &input)) {
        pass_over(size, input_refusal(data, size));
        return REJECT_INPUT;
    }
    const bool allowed = call_filter_includes(&calls, &input.call);
    if (!allowed)
        pass_over(size, (message){"its call is not one that this harness makes"});
    const bool compared = allowed && compare(&input);
    cases += compared;
    const size_t count = ref_element_count(&input.call);
    elements += compared ? count : 0;
    call_free(&input.call);
    return compared && count <= MAX_KEPT_ELEMENTS ? KEEP_INPUT : REJECT_INPUT;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed) {
    return mutate(&calls, data, size, capacity, seed);
}
