/* The catalog as text, as JSON, and as a reference page. */
#include "case/names.h"
#include "cli/cli.h"

#include <string.h>

static int as_markdown;

static const char *const notation[] = {
    "x is the input, s and z are the scale and zero point, and so and zo those of the output.",
    "d = x - z, r = f32(1 / s), and the ratio is s / so. m is the multiplier.",
    "L = max(shift, 0) and R = max(-shift, 0). a = min(min, 0) and b = max(max, 0).",
    "lo..hi is the output type's range, and +-v or -+v is the range from -v to v.",
    "f32(), f64() and F() round to that float type, with ties to even. F is the op's own.",
    "rne(), rha() and rup() round to an integer, with ties to even, away from zero and upward.",
    "All else is exact, and an integer result is then clamped. Other letters are defined in place.",
    "\"Its rescale\" is rescale in the same dialect, and a \"split\" is split_multiplier.",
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
    for (size_t i = 0; i < sizeof variant->types / sizeof *variant->types; i++) {
        const ref_set in = ref_op_takes(op, REF_IN) ? variant->types[i].in : 0;
        const ref_set out = ref_op_takes(op, REF_OUT) ? variant->types[i].out : 0;
        if (!in && !out)
            break;
        json_t *ins = list_types(in, i > 0 ? "; " : "", &text);
        json_t *outs = list_types(out, in ? " to " : "to ", &text);
        json_array_append_new(list, json_pack("{s:o, s:o}", "in", ins, "out", outs));
    }
    return *text.text ? text : (message){"none"};
}

static void print_escaped(const char *before, const char *text, const char *after) {
    for (fputs(before, stdout); *text; text++)
        printf("%s%c", as_markdown && strchr("\\`*_[]<>|~&$", *text) ? "\\" : "", *text);
    fputs(after, stdout);
}

static void print_fields(const char *verb, const ref_use *uses, ref_field end) {
    static const char *const needs[] = {[REF_REQUIRED] = "always",
                                        [REF_DEFAULTED] = "0 if left out",
                                        [REF_OPTIONAL] = "optional",
                                        [REF_EXTRA] = "in some dialects"};
    static const char *const grains[] = {[REF_SINGLE] = "",
                                         [REF_EACH_CHANNEL] = ", one for each channel",
                                         [REF_EACH_ELEMENT] = ", one for each element"};
    printf("\n| It %s | When | Meaning |\n| --- | --- | --- |\n", verb);
    for (ref_field field = 0; field < end; field++) {
        if (uses[field].need == REF_UNUSED)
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
        print_fields("takes", info->takes, REF_FIELD_COUNT);
        print_fields("gives", info->gives, REF_SLOT_COUNT);
        puts(
            "\n| Dialect | Types | Formula | Domain | Upstream |\n| --- | --- | --- | --- | --- |");
    }
    for (const ref_variant *v = info->variants; v < info->variants + info->variant_count; v++) {
        json_t *signatures = json_array();
        const message types = types_of(op, v, signatures);
        json_array_append_new(list, json_pack("{s:s, s:s, s:s, s:s, s:o, s:s}", "op", info->name,
                                              "dialect", dialect_name(v), "formula",
                                              v->formula.text, "domain", v->domain->text, "types",
                                              signatures, "upstream", v->upstream));
        if (as_text)
            printf("  %-17s%s\n%19sdomain: %s\n%19stypes: %s\n%19supstream: %s\n", v->dialect,
                   v->formula.text, "", v->domain->text, "", types.text, "", v->upstream);
        if (as_markdown) {
            printf(v->dialect ? "| `%s` | %s" : "| %s | %s", dialect_name(v), types.text);
            print_escaped(" | ", v->formula.text, "");
            print_escaped(" | ", v->domain->text, "");
            print_escaped(" | ", v->upstream, " |\n");
        }
    }
    if (as_text)
        putchar('\n');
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
    json_t *list = json_array();
    for (ref_op op = 0; op < REF_OP_COUNT; op++)
        if ((as_markdown || ref_has_dialects(op)) && (only == REF_OP_COUNT || only == op))
            describe(op, list, !given->json && !as_markdown);
    if (given->json)
        json_write_line(stdout, json_pack("{s:O}", "dialects", list));
    else if (!as_markdown)
        print_notation();
    json_decref(list);
    return EXIT_AGREE;
}

static const struct poptOption options[] = {
    {"markdown", 0, POPT_ARG_NONE, &as_markdown, 0, "print a reference page in Markdown", NULL},
    POPT_TABLEEND};

const command dialects_command = {
    .name = "dialects",
    .summary = "Show each op's dialects, with formula, domain, types and upstream",
    .arguments = "[OP]",
    .example = "exactq dialects requantize",
    .max_arguments = 1,
    .takes = TAKES_JSON,
    .options = options,
    .run = run,
};
