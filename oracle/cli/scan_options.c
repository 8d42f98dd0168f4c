#include "cli/scan_options.h"

#include "prove/steps.h"

#include <ctype.h>
#include <sched.h>
#include <stdlib.h>

enum { MAX_JOBS = 512, MAX_SHARDS = 1 << 20 };

static const char *sets_file;
static const char *shard_text;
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
    cpu_set_t allowed; /* a batch system grants only some of the machine's cores */
    const int cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
    plan->jobs = (size_t)(jobs ? jobs : cores);
    return true;
}

static bool read_file(const invocation *given, set_list *sets, message *error) {
    field_flags others = given->fields;
    others.has_dialect = false;
    json_t *flags = cli_fields_to_json(&others, REF_QUANTIZE);
    const size_t flag_count = json_object_size(flags) - 1;
    json_decref(flags);
    if (flag_count > 0)
        return message_fail(error, "--sets: takes the place of flags for types and parameters");
    set_filter filter = {REF_OP_COUNT,
                         given->fields.has_dialect ? given->fields.dialect : REF_DIALECT_COUNT};
    return (given->argument_count == 0 || cli_op(given, &filter.op, error)) &&
           sets_add_file(sets, sets_file, filter, error);
}

static bool read_layout(const field_flags *fields, ref_call *call, message *error) {
    const fixed_list axis = fields->fixed.axis;
    const fixed_list block = fields->fixed.block;
    if (axis.count && fields->layout != REF_PER_TENSOR)
        return message_fail(error, "--layout: takes the place of --axis, so give only one");
    if (block.count && block.values[0] < 0)
        return message_fail(error, "--block: must not be negative");
    call->layout = axis.count ? REF_PER_AXIS : fields->layout;
    call->axis = axis.count ? (int)axis.values[0] : 0;
    call->block = block.count ? (size_t)block.values[0] : 0;
    return true;
}

static bool read_flags(const invocation *given, set_list *sets, message *error) {
    ref_op op = REF_QUANTIZE;
    if (given->argument_count == 0)
        return message_fail(error, "name an op, or give --sets");
    if (!cli_op_with_dialect(given, &op, error))
        return false;
    if (!op_takes_params(op) || (given->fields.has_in && given->fields.in == REF_F64))
        return sets_add_call(sets, &(ref_call){.op = op, .in = REF_F64}, error); /* says why not */
    ref_call call;
    if (!cli_fields_to_call(&given->fields, op, &call, error))
        return false;
    const bool added =
        read_layout(&given->fields, &call, error) && sets_add_call(sets, &call, error);
    call_free(&call);
    return added;
}

bool read_scan(const invocation *given, set_list *sets, scan *plan, message *error) {
    if (!read_shard(plan, error) || !read_jobs(plan, error) ||
        !(sets_file ? read_file : read_flags)(given, sets, error))
        return false;
    plan->sets = sets->items;
    plan->set_count = sets->count;
    return true;
}

bool check_sets(scan *plan, ref_dialect dialect, message *error) {
    for (size_t i = 0; i < plan->set_count; i++) {
        ref_call call = plan->sets[i].call;
        call.dialect = dialect == REF_DIALECT_COUNT ? call.dialect : dialect;
        if (!scan_everywhere && !cli_check_domain(&call, error))
            return false;
        key_range keys;
        if (needs_model(&call) && scan_slice(plan, i, &keys)) {
            const exact_model model = model_of(&call);
            if (!model_matches_mpfr(&call, &model, keys, &plan->model_inputs, error))
                return false;
        }
    }
    return true;
}
