/* Which cases to make, and how many. */
#include "cli/judge.h"
#include "cli/source_options.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>

static long long cases = 3000;
static long long seed = 1;
static long long max_elements = LLONG_MAX;
static double min_scale = NAN, max_scale = INFINITY;
static double min_x = -INFINITY, max_x = INFINITY;
static int min_shift = INT_MIN, max_shift = INT_MAX;
static int per_tensor, per_channel, blocks, clamps, epilogues, scale_types;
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
    {"epilogues", 0, POPT_ARG_NONE, &epilogues, 0, "send w_scale and bias to a --command too",
     NULL},
    {"scale-types", 0, POPT_ARG_NONE, &scale_types, 0,
     "send scale_type and precision to a --command too", NULL},
    {"max-elements", 0, POPT_ARG_LONGLONG, &max_elements, 0, "no larger tensors", "N"},
    {"min-x", 0, POPT_ARG_DOUBLE, &min_x, 0, "no smaller inputs", "X"},
    {"max-x", 0, POPT_ARG_DOUBLE, &max_x, 0, "no larger inputs", "X"},
    {"min-scale", 0, POPT_ARG_DOUBLE, &min_scale, 0, "no smaller scales; 0 rules out negative ones",
     "X"},
    {"max-scale", 0, POPT_ARG_DOUBLE, &max_scale, 0, "no larger scales, of either sign", "X"},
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

static const char *flaw_in_layout(const constraint *fixed) {
    const constraint axis = fixed[REF_AXIS], block = fixed[REF_BLOCK];
    if (per_tensor && (per_channel || blocks || axis.count || block.count))
        return "per-tensor: rules out --per-channel, --blocks, --axis and --block";
    for (ref_field attribute = REF_SLOT_COUNT; attribute < REF_FIELD_COUNT; attribute++)
        if (fixed[attribute].count > REF_MAX_RANK)
            return "w_shape, window, stride, dilation, padding and axes take at most 8 values";
    if (fixed[REF_LAYOUT].count)
        return "layout: cannot be fixed here; give its --axis";
    if (axis.count && (axis.values[0] < -REF_MAX_RANK || axis.values[0] >= REF_MAX_RANK))
        return "axis: must be in -8..7, since the rank is at most 8";
    if (block.count && block.values[0] < 0)
        return "block: must not be negative";
    return NULL;
}

static const char *flaw_in_flags(const constraint *fixed) {
    if (cases < 1)
        return "cases: must be at least 1, or nothing is compared";
    if (seed < 0)
        return "seed: must not be negative";
    if (max_elements < 1)
        return "max-elements: must be at least 1";
    if (min_scale > max_scale || isnan(max_scale))
        return "min-scale: must not be above max-scale";
    if (!(min_x <= max_x))
        return "min-x: must not be above max-x";
    if (min_shift > max_shift)
        return "min-shift: must not be above max-shift";
    if (timeout && !is_positive_number(timeout))
        return "timeout: must be a positive number of seconds";
    if (!(shrink_seconds >= 0))
        return "shrink-seconds: must not be negative";
    if ((fixed[REF_SATURATE].count && !fixed[REF_SATURATE].values[0]) ||
        fixed[REF_NUDGED_MIN].count || fixed[REF_NUDGED_MAX].count)
        return "saturate, nudged_min and nudged_max cannot be fixed here";
    return flaw_in_layout(fixed);
}

/* Lists set the channel count. If no tensor could hold that many, only empty ones would be sent. */
static bool lists_fit(const support *within, message *error) {
    const constraint *block = &within->fields[REF_BLOCK];
    const size_t channels = support_channel_count(within);
    const size_t width = block->count ? (size_t)fmax(block->values[0], 1) : 1;
    for (ref_field slot = 0; slot < REF_X; slot++) {
        const size_t count = within->fields[slot].count;
        const char *name = ref_field_of(slot)->name;
        if (count > 1 && count != channels)
            return message_fail(error, "%s: has %zu values, but another list has %zu", name, count,
                                channels);
        if (count > 1 && (count - 1) * width >= within->max_elements)
            return message_fail(error, "%s: %zu values need a tensor of more than %zu elements",
                                name, count, within->max_elements);
    }
    return true;
}

static bool narrow_field(generator_options *options, ref_field field, const constraint *fixed,
                         message *error) {
    support *within = &options->within;
    const ref_field_info *info = ref_field_of(field);
    const double mirrored = max_scale > 0 ? -max_scale : -INFINITY;
    if (info->role == REF_ROLE_SCALE)
        support_bound(within, field,
                      (ref_interval){isnan(min_scale) ? mirrored : min_scale, max_scale});
    if (info->role == REF_ROLE_SHIFT)
        support_bound(within, field, (ref_interval){min_shift, max_shift});
    if (field == REF_X)
        support_bound(within, field, (ref_interval){min_x, max_x});
    if (fixed->count == 0)
        return true;
    if (field == REF_IN || field == REF_OUT) {
        const ref_type type = (ref_type)fixed->values[0];
        ref_set *types = field == REF_IN ? &within->in_types : &within->out_types;
        *types &= REF_BIT(type);
        return *types || message_fail(error, "%s: the kernel does not declare %s", info->name,
                                      ref_type_of(type)->name);
    }
    within->fields[field].count = fixed->count;
    within->fields[field].values = fixed->values;
    const bool is_asked_for = ref_is_slot(field) || fixed->values[0] != 0;
    if (is_asked_for && !support_allows(within, field))
        return message_fail(error, "%s: the kernel does not declare that it takes it", info->name);
    if (is_asked_for && options->variant && ref_op_takes(options->op, field) &&
        !ref_takes(&(ref_call){.op = options->op, .variant = options->variant}, field))
        return message_fail(error, "%s: %s does not have it in dialect %s", info->name,
                            ref_op_name(options->op), dialect_name(options->variant));
    if (ref_op_takes(options->op, field))
        return true;
    if (field == REF_AXIS || field == REF_BLOCK)
        return message_fail(error, "axis, block: not fields of %s", ref_op_name(options->op));
    return message_fail(error, "%s: not a field of %s", info->name, ref_op_name(options->op));
}

/* Whether --in and --out leave the dialect only the types of its extras. */
static bool names_extra_types(const generator_options *options, const constraint *fixed) {
    ref_call call = {.op = options->op, .variant = options->variant};
    for (call.in = 0; call.variant && call.in < REF_TYPE_COUNT; call.in++)
        for (call.out = 0; call.out < REF_TYPE_COUNT; call.out++)
            if (ref_set_has(options->within.in_types | 1, call.in) &&
                ref_set_has(options->within.out_types | 1, call.out) && ref_takes_types(&call) &&
                !ref_has_extra_types(&call))
                return false;
    return fixed[REF_IN].count || fixed[REF_OUT].count;
}

/* A command declares nothing, so it gets what few commands take only when a flag asks. A clamp is
 * usual in the layers that runtimes fuse an activation into. */
static void narrow_for_command(generator_options *options, const constraint *fixed) {
    const bool is_fused = ref_op_takes(options->op, REF_W) || ref_op_takes(options->op, REF_WINDOW);
    const struct {
        ref_field field;
        int is_asked_for;
    } rare[] = {{REF_BLOCK, blocks},           {REF_OUT_MIN, clamps || is_fused},
                {REF_W_SCALE, epilogues},      {REF_BIAS, epilogues},
                {REF_SCALE_TYPE, scale_types}, {REF_PRECISION, scale_types},
                {REF_SYMMETRIC, false}};
    for (size_t i = 0; i < sizeof rare / sizeof *rare; i++) {
        const ref_field field = rare[i].field;
        if (!rare[i].is_asked_for && !ref_is_required(options->op, field) && !fixed[field].count &&
            !fixed[ref_partner_of(field)].count)
            support_exclude(&options->within, field);
    }
    options->within.shuns_extra_types = !names_extra_types(options, fixed);
}

static bool narrow(const invocation *given, generator_options *options, message *error) {
    const constraint *fixed = given->fields.given;
    support *within = &options->within;
    if (!ref_set_has(within->ops, options->op))
        return message_fail(error, "op: the kernel does not declare %s", ref_op_name(options->op));
    if (options->variant && !support_has_variant(within, options->variant))
        return message_fail(error, "dialect: the kernel does not declare %s",
                            options->variant->dialect);
    if (per_tensor)
        support_exclude(within, REF_BLOCK);
    within->per_tensor &= !per_channel;
    within->per_channel &= !per_tensor;
    if ((unsigned long long)max_elements < within->max_elements)
        within->max_elements = (size_t)max_elements;
    for (ref_field field = 0; field < REF_FIELD_COUNT; field++)
        if (!narrow_field(options, field, &fixed[field], error))
            return false;
    if (given->command)
        narrow_for_command(options, fixed);
    return lists_fit(within, error);
}

target *open_with_case_options(const invocation *given, case_options *out, message *error) {
    const char *flaw = flaw_in_flags(given->fields.given);
    if (flaw) {
        message_set(error, "%s", flaw);
        return NULL;
    }
    if (timeout)
        setenv("EXACTQ_TIMEOUT", timeout, 1);
    message number;
    message_set(&number, "%lld", seed);
    coverage_note("Seed", number.text);
    target *opened = cli_open_target(given, error);
    if (!opened)
        return NULL;
    *out = (case_options){
        {out->options.op, out->options.variant, opened->supports, true, given->fields.runtime},
        (size_t)cases,
        (uint64_t)seed,
        shrink_seconds};
    const ref_variant *variant = out->options.variant;
    if ((!variant || target_has_kernels(opened, out->options.op, variant, error)) &&
        narrow(given, &out->options, error))
        return opened;
    target_close(opened);
    return NULL;
}
