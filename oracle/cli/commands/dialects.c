/* The catalog as text, as JSON, and as a reference page. */
#include "case/names.h"
#include "cli/cli.h"
#include "target/translate.h"

#include <string.h>

static int as_markdown;

static const char *const notation[] = {
    "x is the input, s and z are the scale and zero point, and so and zo those of the output.",
    "sw is w_scale, or 1, and bias is 0 if left out. s has been rounded to scale_type.",
    "d = x + bias - z, r = f32(1 / s), and the ratio is s * sw / so. m is the multiplier.",
    "L = max(shift, 0) and R = max(-shift, 0). a = min(min, 0) and b = max(max, 0).",
    "M = max(-a, b), the range's greatest magnitude.",
    "P() rounds to the precision. By default that is the scale's type, or f32 for an e8m0 scale.",
    "lo..hi is the output type's range, and +-v or -+v is the range from -v to v.",
    "f32(), f64() and F() round to that float type, with ties to even. F is the op's own.",
    "rne(), rha() and rup() round to an integer, with ties to even, away from zero and upward.",
    "All else is exact, and an integer result is then clamped. Other letters are defined in place.",
    "\"Its rescale\" is rescale in the same dialect, and a \"split\" is split_multiplier.",
    "In a layer, e = w - zw has the scale sw, W = f64(s * sw / so) and N = f32(f32(s * sw) / so).",
    "R(n, r) is rescale of n by the split of r, as tflite except in tflite-single and neon-double.",
    "With an i64 bias R is tflite-16x8. R16 is neon-double in whole groups of 16 of a row.",
    "fma(a, b, c) = f32(a * b + c). sat() holds a value to i32. bits is the output type's width.",
    "EXP(a, f) and INV(a) are gemmlowp's 2^31 * exp(a / 2^f) and 2^30 / (1 + a / 2^31).",
    "In a block, a is the largest magnitude, and p the first element that has it, or +0.",
    "Its scale is d, 2^e with e held to +-127, or s. q is a stored element, and t is tensor_scale.",
    "N is 16 in q4 and 32 in q5. inv(d) = f32(1 / d), or 0 if d = 0. lg(v) = f32(log2 v).",
    "In MX, L is the elements' largest value, and E = floor(log2 L).",
    "A recipe, such as scale=reciprocal,round=away,zero=before, may stand for a dialect's name.",
    "A step that it leaves out has its first choice. Only a scaling that multiplies can be fused.",
    "The upstream is the code that defines a dialect. The domain is where it promises a result.",
    "No domain holds a NaN that would have to become a number. exactq has a result everywhere."};

/* Adds the names of some types to the text, and gives them as a JSON list. */
static json_t *list_types(ref_set types, const char *separator, message *text) {
    json_t *names = json_array();
    for (ref_type type = REF_FIRST_TYPE; type < REF_TYPE_COUNT; type++) {
        if (!ref_set_has(types, type))
            continue;
        json_array_append_new(names, json_string(ref_type_of(type)->name));
        message_set(text, "%s%s%s", text->text, separator, ref_type_of(type)->name);
        separator = ", ";
    }
    return names;
}

/* A variant's signatures as text, such as "i8 to i8; u8 to u8", and as items of a JSON list. */
static message types_of(ref_op op, const ref_variant *variant, json_t *list) {
    message text = {""};
    const size_t usual = sizeof variant->types / sizeof *variant->types;
    for (size_t i = 0; i < usual + (variant->extras != NULL); i++) {
        const ref_signature types = i < usual ? variant->types[i] : variant->extras->types;
        const ref_set in = ref_op_takes(op, REF_IN) ? types.in : 0;
        const ref_set out = ref_op_takes(op, REF_OUT) ? types.out : 0;
        if (!in && !out)
            continue;
        json_t *ins = list_types(in, i > 0 ? "; " : "", &text);
        json_t *outs = list_types(out, in ? " to " : i > 0 ? ", " : "to ", &text);
        json_array_append_new(list, json_pack("{s:o, s:o}", "in", ins, "out", outs));
    }
    return *text.text ? text : (message){"none"};
}

/* A block op's input types are followed by its formats, which also go into a JSON list. */
static message with_formats(ref_op op, const ref_variant *variant, message types, json_t *list) {
    const char *separator = "";
    if (!ref_has_blocks(op))
        return types;
    if (op == REF_BLOCK_QUANTIZE)
        message_set(&types, "%s to ", types.text);
    else
        types = (message){""};
    for (ref_block_format format = 0; format < REF_FORMAT_COUNT; format++) {
        if (!ref_set_has(ref_formats_of(op, variant), format))
            continue;
        json_array_append_new(list, json_string(ref_block_format_of(format)->name));
        message_set(&types, "%s%s%s", types.text, separator, ref_block_format_of(format)->name);
        separator = ", ";
    }
    message_set(&types, "%s%s", types.text, op == REF_BLOCK_QUANTIZE ? "" : " to f32");
    return types;
}

/* The fields that only some of the op's dialects take, as text and as items of a JSON list. */
static message extra_fields_of(ref_op op, const ref_variant *variant, json_t *list) {
    message text = {""};
    for (ref_field field = 0; field < REF_FIELD_COUNT; field++) {
        if (ref_op_of(op)->takes[field].need != REF_EXTRA ||
            !ref_takes(&(ref_call){.op = op, .variant = variant}, field))
            continue;
        json_array_append_new(list, json_string(ref_field_of(field)->name));
        message_set(&text, "%s%s%s", text.text, *text.text ? ", " : "", ref_field_of(field)->name);
        if (field == REF_SYMMETRIC)
            json_decref(list_types(variant->extras->symmetric_types, " for ", &text));
    }
    return text;
}

static void print_escaped(const char *before, const char *text, const char *after) {
    for (fputs(before, stdout); *text; text++)
        printf("%s%c", as_markdown && strchr("\\`*_[]<>|~&$", *text) ? "\\" : "", *text);
    fputs(after, stdout);
}

/* A clamp needs an integer output, and `saturate` a float8. */
static bool suits_output(ref_field field, const ref_type_info *out) {
    if (field == REF_SATURATE)
        return !out->is_integer && out->bits == 8;
    return ref_field_of(field)->role != REF_ROLE_CLAMP || out->is_integer;
}

/* An op's record also names fields that it only refuses, by name, or that change nothing. */
static bool some_dialect_takes(ref_op op, ref_field field) {
    const ref_op_info *info = ref_op_of(op);
    ref_call call = {.op = op, .variant = info->variants};
    for (; call.variant < info->variants + info->variant_count; call.variant++)
        for (call.in = REF_NO_TYPE; call.in < REF_TYPE_COUNT; call.in++)
            for (call.out = REF_NO_TYPE; call.out < REF_TYPE_COUNT; call.out++)
                if (ref_takes(&call, field) && ref_takes_types(&call) &&
                    suits_output(field, ref_type_of(call.out)))
                    return true;
    return false;
}

static void print_fields(ref_op op, bool of_result) {
    const ref_use *uses = of_result ? ref_op_of(op)->gives : ref_op_of(op)->takes;
    static const char *const needs[] = {[REF_REQUIRED] = "always",
                                        [REF_DEFAULTED] = "0 if left out",
                                        [REF_OPTIONAL] = "optional",
                                        [REF_EXTRA] = "in some dialects",
                                        [REF_BY_FORMAT] = "by dialect and format"};
    static const char *const grains[] = {[REF_SINGLE] = "",
                                         [REF_LIST_OF_ONE] = "",
                                         [REF_ONE_OR_EACH_CHANNEL] =
                                             ", one or one for each channel",
                                         [REF_EACH_WEIGHT] = ", one for each weight",
                                         [REF_EACH_OUTPUT] = ", one for each output",
                                         [REF_EACH_CHANNEL] = ", one for each channel",
                                         [REF_EACH_BLOCK] = ", one for each block",
                                         [REF_EACH_BYTE] = "",
                                         [REF_EACH_ELEMENT] = ", one for each element"};
    printf("\n| It %s | When | Meaning |\n| --- | --- | --- |\n", of_result ? "gives" : "takes");
    for (ref_field field = 0; field < REF_FIELD_COUNT; field++) {
        if (of_result ? !ref_is_slot(field) || !ref_op_gives(op, field)
                      : !some_dialect_takes(op, field))
            continue;
        printf("| `%s` | %s%s", ref_field_of(field)->name, needs[uses[field].need],
               grains[uses[field].grain]);
        print_escaped(" | ", ref_field_of(field)->meaning, " |\n");
    }
}

static void describe(ref_op op, json_t *list, bool as_text) {
    const ref_op_info *info = ref_op_of(op);
    if (as_text)
        printf("%s\n%19s%s\n", info->name, "", info->summary);
    if (as_markdown) {
        print_escaped("\n## ", info->name, "\n");
        print_escaped("\n", info->summary, "\n");
        print_fields(op, false);
        print_fields(op, true);
        puts("\n| Dialect | Types | Also takes | Formula | Domain | Upstream |\n| --- | --- | --- "
             "| --- | --- | --- |");
    }
    for (const ref_variant *v = info->variants; v < info->variants + info->variant_count; v++) {
        json_t *signatures = json_array(), *fields = json_array(), *formats = json_array();
        const message extras = extra_fields_of(op, v, fields);
        const message types = with_formats(op, v, types_of(op, v, signatures), formats);
        json_array_append_new(
            list, json_pack("{s:s, s:s, s:s, s:s, s:o, s:o, s:o, s:s, s:b}", "op", info->name,
                            "dialect", dialect_name(v), "formula", v->formula.text, "domain",
                            v->domain->text, "types", signatures, "formats", formats, "also_takes",
                            fields, "upstream", v->upstream, "has_kernels", library_has(op, v)));
        if (as_text)
            printf("  %-17s%s\n%19sdomain: %s\n%19stypes: %s\n%19supstream: %s\n", v->dialect,
                   v->formula.text, "", v->domain->text, "", types.text, "", v->upstream);
        if (as_text && *extras.text)
            printf("%19salso takes: %s\n", "", extras.text);
        if (as_markdown) {
            printf(v->dialect ? "| `%s`" : "| %s", dialect_name(v));
            print_escaped(" | ", types.text, "");
            print_escaped(" | ", extras.text, "");
            print_escaped(" | ", v->formula.text, "");
            print_escaped(" | ", v->domain->text, "");
            print_escaped(" | ", v->upstream, " |\n");
        }
    }
}

static json_t *describe_step(const ref_step_info *step, bool as_text) {
    json_t *choices = json_array();
    for (const ref_choice *c = step->choices; c < step->choices + step->choice_count; c++) {
        json_array_append_new(choices,
                              json_pack("{s:s, s:s}", "name", c->name, "meaning", c->meaning));
        message spelling;
        message_set(&spelling, "%s=%s", step->name, c->name);
        if (as_text)
            printf("%19s%-21s%s\n", "", spelling.text, c->meaning);
        if (as_markdown) {
            printf("| `%s`", spelling.text);
            print_escaped(" | It ", c->meaning, ". |\n");
        }
    }
    return json_pack("{s:s, s:o}", "name", step->name, "choices", choices);
}

static void describe_recipes(ref_op op, json_t *list, bool as_text) {
    const ref_variant *any = ref_recipe_at(op, 0);
    json_t *signatures = json_array(), *fields = json_array(), *steps = json_array();
    const message types = types_of(op, any, signatures), extras = extra_fields_of(op, any, fields);
    if (as_text)
        printf("  %-17sone choice for each step, with commas between them:\n", "a recipe");
    if (as_markdown) {
        print_escaped("\nA recipe takes ", types.text, *extras.text ? ", and also " : "");
        print_escaped("", extras.text, ".\n");
        print_escaped("In its domain, ", any->domain->text, ".\n");
        puts("\n| Choice | What a kernel does |\n| --- | --- |");
    }
    for (ref_step which = 0; which < REF_STEP_COUNT; which++)
        if (ref_step_of(op, which)->name)
            json_array_append_new(steps, describe_step(ref_step_of(op, which), as_text));
    if (as_text)
        printf("%19sdomain: %s\n%19stypes: %s\n", "", any->domain->text, "", types.text);
    if (as_text && *extras.text)
        printf("%19salso takes: %s\n", "", extras.text);
    json_array_append_new(list, json_pack("{s:s, s:o, s:s, s:o, s:o}", "op", ref_op_name(op),
                                          "steps", steps, "domain", any->domain->text, "types",
                                          signatures, "also_takes", fields));
}

/* The names of the fields that each op takes and gives. */
static json_t *list_ops(ref_op only) {
    json_t *ops = json_array();
    for (ref_op op = 0; op < REF_OP_COUNT; op++) {
        if (only != REF_OP_COUNT && only != op)
            continue;
        json_t *takes = json_array(), *gives = json_array();
        for (ref_field field = 0; field < REF_FIELD_COUNT; field++) {
            if (some_dialect_takes(op, field))
                json_array_append_new(takes, json_string(ref_field_of(field)->name));
            if (ref_is_slot(field) && ref_op_gives(op, field))
                json_array_append_new(gives, json_string(ref_field_of(field)->name));
        }
        json_array_append_new(ops, json_pack("{s:s, s:o, s:o}", "op", ref_op_name(op), "takes",
                                             takes, "gives", gives));
    }
    return ops;
}

static void print_notation(void) {
    for (size_t i = 0; i < sizeof notation / sizeof *notation; i++)
        print_escaped(as_markdown ? "- " : "", notation[i], "\n");
}

static int run(const invocation *given) {
    ref_op only = REF_OP_COUNT;
    message error;
    if (given->argument_count > 0 && !op_from_name(given->arguments[0], &only, &error))
        return cli_fail("%s", error.text);
    if (as_markdown && given->json)
        return cli_fail("give only one of --markdown and --json");
    if (only < REF_OP_COUNT && !ref_has_dialects(only) && !as_markdown)
        return cli_fail("%s has no dialects", ref_op_name(only));
    if (as_markdown) {
        puts(
            "# Ops and dialects\n\n`exactq dialects --markdown` writes this page. A dialect is one "
            "framework's way to compute an op.\nA field's name is its key in a case file.\n\n"
            "## Notation\n");
        print_notation();
    }
    json_t *list = json_array(), *recipes = json_array(), *ops = list_ops(only);
    const bool as_text = !given->json && !as_markdown;
    for (ref_op op = 0; op < REF_OP_COUNT; op++) {
        if (!(as_markdown || ref_has_dialects(op)) || (only != REF_OP_COUNT && only != op))
            continue;
        describe(op, list, as_text);
        if (ref_recipe_count(op) > 0)
            describe_recipes(op, recipes, as_text);
        if (as_text)
            putchar('\n');
    }
    if (given->json)
        json_write_line(
            stdout, json_pack("{s:O, s:O, s:O}", "dialects", list, "recipes", recipes, "ops", ops));
    else if (as_text)
        print_notation();
    json_decref(list);
    json_decref(recipes);
    json_decref(ops);
    return EXIT_AGREE;
}

static const struct poptOption options[] = {
    {"markdown", 0, POPT_ARG_NONE, &as_markdown, 0, "print a reference page in Markdown", NULL},
    POPT_TABLEEND};

const command dialects_command = {
    .name = "dialects",
    .summary = "Show each op's dialects and recipes, with formula, domain, types and upstream",
    .arguments = "[OP]",
    .example = "exactq dialects requantize",
    .max_arguments = 1,
    .takes = TAKES_JSON,
    .options = options,
    .run = run,
};
