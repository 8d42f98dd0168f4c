#include "cli/case_options.h"

#include "check/quantities.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>

static long long cases = DEFAULT_CASES;
static long long seed = 1;
static long long max_elements = LLONG_MAX;
static double min_scale = 0;
static double max_scale = INFINITY;
static int min_shift = INT_MIN;
static int max_shift = INT_MAX;
static int per_tensor, per_channel, blocks, clamps;
static char *timeout;
static double shrink_seconds = 30;

#define WITH_DEFAULT(type) ((type) | POPT_ARGFLAG_SHOW_DEFAULT)

struct poptOption case_option_table[] = {
    {"cases", 0, WITH_DEFAULT(POPT_ARG_LONGLONG), &cases, 0, "cases to judge, not counting skips",
     "N"},
    {"seed", 0, WITH_DEFAULT(POPT_ARG_LONGLONG), &seed, 0, "the same seed gives the same cases",
     "S"},
    {"per-tensor", 0, POPT_ARG_NONE, &per_tensor, 0, "only cases without an axis", NULL},
    {"per-channel", 0, POPT_ARG_NONE, &per_channel, 0, "only cases with an axis", NULL},
    {"blocks", 0, POPT_ARG_NONE, &blocks, 0, "send blocked cases to a --command too", NULL},
    {"clamps", 0, POPT_ARG_NONE, &clamps, 0, "send output clamps to a --command too", NULL},
    {"max-elements", 0, POPT_ARG_LONGLONG, &max_elements, 0, "no larger tensors", "N"},
    {"min-scale", 0, POPT_ARG_DOUBLE, &min_scale, 0, "no smaller scales", "X"},
    {"max-scale", 0, POPT_ARG_DOUBLE, &max_scale, 0, "no larger scales", "X"},
    {"min-shift", 0, POPT_ARG_INT, &min_shift, 0, "no smaller shifts", "N"},
    {"max-shift", 0, POPT_ARG_INT, &max_shift, 0, "no larger shifts", "N"},
    {"timeout", 0, POPT_ARG_STRING, &timeout, 0, "to wait for an answer (default: 10, at first 30)",
     "SECONDS"},
    {"shrink-seconds", 0, WITH_DEFAULT(POPT_ARG_DOUBLE), &shrink_seconds, 0,
     "the most to spend on shrinking a finding", "SECONDS"},
    POPT_TABLEEND};

static bool is_positive_number(const char *text) {
    char *end = NULL;
    const double value = strtod(text, &end);
    return value > 0 && isfinite(value) && *end == '\0';
}

static const char *flaw_in_layout(const field_flags *fields) {
    const fixed_list axis = fields->fixed.axis, block = fields->fixed.block;
    if (per_tensor && (per_channel || blocks || axis.count || block.count))
        return "per-tensor: rules out --per-channel, --blocks, --axis and --block";
    if (fields->layout != REF_PER_TENSOR)
        return "layout: cannot be fixed here; give its --axis";
    if (axis.count && (axis.values[0] < -REF_MAX_RANK || axis.values[0] >= REF_MAX_RANK))
        return "axis: must be in -8..7, since the rank is at most 8";
    if (block.count && block.values[0] < 0)
        return "block: must not be negative";
    return NULL;
}

static const char *flaw_in_flags(const field_flags *fields) {
    if (cases < 1)
        return "cases: must be at least 1, or nothing is compared";
    if (seed < 0)
        return "seed: must not be negative";
    if (max_elements < 1)
        return "max-elements: must be at least 1";
    if (!(min_scale <= max_scale))
        return "min-scale: must not be above max-scale";
    if (min_shift > max_shift)
        return "min-shift: must not be above max-shift";
    if (timeout && !is_positive_number(timeout))
        return "timeout: must be a positive number of seconds";
    if (!(shrink_seconds >= 0))
        return "shrink-seconds: must not be negative";
    if (fields->no_saturate || fields->nudged_min.count || fields->nudged_max.count)
        return "saturate, nudged_min and nudged_max cannot be fixed here";
    return flaw_in_layout(fields);
}

static bool op_uses_fixed(ref_op op, const fixed_params *fixed, message *error) {
    const ref_call full = {
        .op = op, .param_count = op_takes_params(op), .has_clamp = op_gives_tensor(op)};
    if (!op_takes_tensor(op) && (fixed->axis.count || fixed->block.count))
        return message_fail(error, "axis, block: not fields of %s", ref_op_name(op));
    for (quantity which = 0; which < QUANTITY_X; which++)
        if (quantity_fixed(fixed, which).count && !quantity_length(&full, which))
            return message_fail(error, "%s: not a field of %s", quantity_name(which),
                                ref_op_name(op));
    return true;
}

/* Lists set the channel count. If no tensor could hold that many, only empty ones would be sent. */
static bool lists_fit(const fixed_params *fixed, size_t most_elements, message *error) {
    const size_t block = fixed->block.count ? (size_t)fmax(fixed->block.values[0], 1) : 1;
    size_t channels = 1;
    for (quantity which = 0; which < QUANTITY_X; which++) {
        const size_t count = quantity_fixed(fixed, which).count;
        if (count <= 1)
            continue;
        if (channels > 1 && count != channels)
            return message_fail(error, "%s: has %zu values, but another list has %zu",
                                quantity_name(which), count, channels);
        if ((count - 1) * block >= most_elements)
            return message_fail(error, "%s: %zu values need a tensor of more than %zu elements",
                                quantity_name(which), count, most_elements);
        channels = count;
    }
    return true;
}

static bool narrow_types(uint32_t *types, bool is_given, ref_type type, const char *side,
                         message *error) {
    if (is_given)
        *types &= 1U << type;
    return !is_given || *types ||
           message_fail(error, "%s: the kernel does not declare %s", side, ref_type_of(type)->name);
}

static bool narrow(const invocation *given, support *within, message *error) {
    const field_flags *fields = &given->fields;
    /* A command declares nothing, and few take these. */
    if (given->command) {
        within->blocks = blocks || fields->fixed.block.count;
        within->clamps = clamps || fields->fixed.out_min.count || fields->fixed.out_max.count;
    }
    within->per_tensor &= !per_channel;
    within->per_channel &= !per_tensor;
    within->blocks &= !per_tensor;
    if ((unsigned long long)max_elements < within->max_elements)
        within->max_elements = (size_t)max_elements;
    within->min_scale = fmax(within->min_scale, min_scale);
    within->max_scale = fmin(within->max_scale, max_scale);
    within->min_shift = min_shift > within->min_shift ? min_shift : within->min_shift;
    within->max_shift = max_shift < within->max_shift ? max_shift : within->max_shift;
    return lists_fit(&fields->fixed, within->max_elements, error) &&
           narrow_types(&within->in_types, fields->has_in, fields->in, "in", error) &&
           narrow_types(&within->out_types, fields->has_out, fields->out, "out", error);
}

static bool declares(const support *set, ref_op op, const field_flags *fields, message *error) {
    if (!(set->ops >> op & 1))
        return message_fail(error, "op: the kernel does not declare %s", ref_op_name(op));
    return !fields->has_dialect || (set->dialects >> fields->dialect & 1) ||
           message_fail(error, "dialect: the kernel does not declare %s",
                        ref_dialect_name(fields->dialect));
}

target *open_with_case_options(const invocation *given, ref_op op, case_options *out,
                               message *error) {
    const field_flags *fields = &given->fields;
    const char *flaw = flaw_in_flags(fields);
    if (flaw)
        message_set(error, "%s", flaw);
    if (flaw || !op_uses_fixed(op, &fields->fixed, error))
        return NULL;
    if (timeout)
        setenv("EXACTQ_TIMEOUT", timeout, 1);
    target *opened = cli_open_target(given, error);
    if (!opened)
        return NULL;
    *out = (case_options){{op, fields->dialect, opened->supports, true, fields->fixed},
                          (size_t)cases,
                          (uint64_t)seed,
                          shrink_seconds};
    if (declares(&opened->supports, op, fields, error) &&
        narrow(given, &out->options.within, error))
        return opened;
    target_close(opened);
    return NULL;
}
