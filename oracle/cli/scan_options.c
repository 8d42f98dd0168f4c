#include "cli/scan_options.h"

#include "system/programs.h"

#include <ctype.h>
#include <stdlib.h>

enum { MAX_JOBS = 512, MAX_SHARDS = 1 << 20 };

static const char *sets_file, *shard_text;
static int jobs;
int scan_everywhere;

struct poptOption scan_options[] = {
    {"sets", 0, POPT_ARG_STRING, (void *)&sets_file, 0,
     "take the parameters from a file of cases, in place of flags", "FILE"},
    {"shard", 0, POPT_ARG_STRING, (void *)&shard_text, 0,
     "do the Ith of N equal slices of the inputs; I may run from 1 to N, or from 0 to N-1", "I/N"},
    {"everywhere", 0, POPT_ARG_NONE, &scan_everywhere, 0,
     "take parameters, and judge a kernel or command, outside the dialect's domain too", NULL},
    {"jobs", 0, POPT_ARG_INT, &jobs, 0, "processes to use (default: one a core)", "N"},
    POPT_TABLEEND};

static bool read_shard(scan *plan, message *error) {
    char *end = NULL;
    const char *text = shard_text ? shard_text : "1/1";
    const unsigned long index = strtoul(text, &end, 10);
    const bool shaped = isdigit((unsigned char)*text) && *end == '/';
    const unsigned long count = shaped ? strtoul(end + 1, &end, 10) : 0;
    if (*end || count == 0 || count > MAX_SHARDS || index > count)
        return message_fail(error, "--shard: must be I/N with I up to N and N from 1 to %d, not %s",
                            MAX_SHARDS, text);
    plan->shard = (uint32_t)(index ? index : count);
    plan->shard_count = (uint32_t)count;
    return true;
}

static bool read_jobs(scan *plan, message *error) {
    if (jobs < 0 || jobs > MAX_JOBS)
        return message_fail(error, "--jobs: must be from 1 to %d", MAX_JOBS);
    plan->jobs = jobs ? (size_t)jobs : core_count();
    return true;
}

static bool read_file(const invocation *given, set_list *sets, message *error) {
    for (ref_field field = 0; field < REF_FIELD_COUNT; field++)
        if (given->fields.given[field].count > 0)
            return message_fail(error, "--sets: takes the place of flags for types and parameters");
    ref_op op = REF_OP_COUNT;
    const ref_variant *variant = NULL;
    return (given->argument_count == 0 || cli_op(given, &op, &variant, error)) &&
           sets_add_file(sets, sets_file, op, given->fields.dialect, error);
}

/* Both operands have one type, which either flag may give. */
static bool read_pair_flags(const field_flags *given, ref_op op, ref_call *call, message *error) {
    if (given->given[REF_W_SHAPE].count)
        return message_fail(error, "--w-shape: each form of w is tried without it; a line of "
                                   "--sets can give both shapes");
    field_flags fields = *given;
    if (!cli_type(&fields, REF_IN))
        cli_set_type(&fields, REF_IN, cli_type(&fields, REF_W_TYPE));
    fields = cli_default_types(&fields, op);
    if (!cli_type(&fields, REF_W_TYPE))
        cli_set_type(&fields, REF_W_TYPE, cli_type(&fields, REF_IN));
    fields.given[REF_W_SHAPE] = (constraint){.count = 1, .values = &(double){1}};
    return cli_fields_to_shaped_call(&fields, op, &(ref_shape){1, {1}}, call, error);
}

static bool read_flags(const invocation *given, const support *declared, set_list *sets,
                       message *error) {
    field_flags fields = given->fields;
    const constraint *flags = fields.given;
    ref_call call = {0};
    if (given->argument_count == 0)
        return message_fail(error, "name an op, or give --sets");
    if (flags[REF_AXIS].count && flags[REF_LAYOUT].count)
        return message_fail(error, "--layout: takes the place of --axis, so give only one");
    if (flags[REF_BLOCK].count && flags[REF_BLOCK].values[0] < 0)
        return message_fail(error, "--block: must not be negative");
    if (!cli_op_with_dialect(given, &call.op, &call.variant, error))
        return false;
    if (declared)
        cli_adopt_declaration(&fields, call.op, declared);
    const field_flags typed = cli_default_types(&fields, call.op);
    if (!can_sweep(call.op, cli_type(&typed, REF_IN), error) ||
        !(takes_pairs(call.op) ? read_pair_flags : cli_fields_to_call)(&fields, call.op, &call,
                                                                       error))
        return false;
    const size_t channels = ref_channel_count(&call);
    call.layout = REF_PER_TENSOR;
    for (ref_field attribute = REF_SLOT_COUNT; attribute < REF_FIELD_COUNT; attribute++)
        if (flags[attribute].count > 0)
            ref_assign(&call, attribute, 0, flags[attribute].values[0]);
    const bool added = sets_add_call(sets, &call, channels, error);
    call_free(&call);
    return added;
}

bool read_scan(const invocation *given, const support *declared, scan *plan, message *error) {
    return read_shard(plan, error) && read_jobs(plan, error) &&
           (sets_file ? read_file(given, &plan->sets, error)
                      : read_flags(given, declared, &plan->sets, error));
}

bool check_sets(scan *plan, const parameter_set *sets, message *error) {
    for (size_t i = 0; i < plan->sets.count; i++) {
        key_range keys;
        if (!scan_everywhere && sets[i].channel == 0 && !cli_check_domain(&sets[i].call, error))
            return false;
        if (needs_model(&sets[i]) && scan_slice(plan, i, &keys) &&
            !model_matches_mpfr(&sets[i], keys, &plan->model_inputs, error))
            return false;
    }
    return true;
}
