#include "cli/options.h"

#include "case/names.h"
#include "cli/source_options.h"

#include <limits.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

/* A process reads one command line, and keeps what it holds until the end. */
static invocation given;
static int wants_help;
static const char *runtime_name;

int cli_fail(const char *format, ...) {
    char text[2 * sizeof(message)];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    fflush(stdout);
    fprintf(stderr, "exactq: %s\n", text);
    if (given.json)
        json_write_line(stdout, json_pack("{s:o}", "error", cli_json_text(text)));
    return EXIT_BAD_INPUT;
}

static const struct poptOption dialect_options[] = {
    {"dialect", 0, POPT_ARG_STRING, (void *)&given.fields.dialect, 0,
     "a name or a recipe from `exactq dialects`", "D"},
    {"as", 0, POPT_ARG_STRING, (void *)&runtime_name, 0,
     "in place of --dialect: the one that a runtime from `exactq runtimes` uses", "RUNTIME"},
    POPT_TABLEEND};

static const struct poptOption help_options[] = {
    {"help", 'h', POPT_ARG_NONE, &wants_help, 0, "show this help", NULL}, POPT_TABLEEND};

static const struct poptOption json_options[] = {
    {"json", 0, POPT_ARG_NONE, &given.json, 0, "print JSON in place of text", NULL}, POPT_TABLEEND};

static const struct poptOption target_options[] = {
    {"target", 0, POPT_ARG_STRING, (void *)&given.target, 0, "a name from `exactq targets`",
     "NAME"},
    {"kernel", 0, POPT_ARG_STRING, (void *)&given.kernel, 0, "your C kernel behind an adapter",
     "FILE.so"},
    {"command", 0, POPT_ARG_STRING, (void *)&given.command, 0,
     "a program that acts as `exactq eval -`", "CMD"},
    {NULL, 0, POPT_ARG_INCLUDE_TABLE, (void *)source_option_table, 0, NULL, NULL},
    {NULL, 0, POPT_ARG_INCLUDE_TABLE, (void *)run_option_table, 0, NULL, NULL},
    POPT_TABLEEND};

static struct poptOption include(const struct poptOption *table, bool wanted, const char *title) {
    static const struct poptOption none[] = {POPT_TABLEEND};
    return (struct poptOption){.argInfo = POPT_ARG_INCLUDE_TABLE,
                               .arg = (void *)(wanted ? table : none),
                               .descrip = wanted ? title : NULL};
}

/* Frees the context. */
static void print_help(const command *chosen, poptContext context) {
    message usage;
    message_set(&usage, "%s%s[OPTION...]\n%s\n", chosen->arguments, *chosen->arguments ? " " : "",
                chosen->summary);
    poptSetOtherOptionHelp(context, usage.text);
    poptPrintHelp(context, stdout, 0);
    poptFreeContext(context);
    if (chosen->details)
        printf("\n%s\n", chosen->details);
    puts("\nExample:");
    for (const char *line = chosen->example; *line;) {
        line += strspn(line, " \n");
        const size_t length = strcspn(line, "\n");
        printf("  %.*s\n", (int)length, line);
        line += length + strspn(line + length, "\n");
    }
}

enum { MAX_OPTIONS = 128 };

/* A command's options in one table, for which popt only splits the words. Left to store the
 * values itself, it would read 010 as octal and "" as 0, and keep the last of a repeated flag. */
typedef struct option_list {
    size_t count;
    struct poptOption table[MAX_OPTIONS + 1]; /* each `val` is its index plus 1 */
    const struct poptOption *declared[MAX_OPTIONS];
    bool was_given[MAX_OPTIONS];
} option_list;

/* NOLINTNEXTLINE(misc-no-recursion): tables include tables */
static void list_options(const struct poptOption *entry, option_list *list) {
    for (; entry->longName || entry->arg; entry++) {
        const unsigned type = entry->argInfo & POPT_ARG_MASK;
        if (type == POPT_ARG_INCLUDE_TABLE) {
            list_options(entry->arg, list);
            continue;
        }
        struct poptOption *copy = &list->table[list->count];
        list->declared[list->count++] = entry;
        *copy = *entry;
        copy->val = (int)list->count;
        if (type == POPT_ARG_INT || type == POPT_ARG_LONGLONG || type == POPT_ARG_DOUBLE) {
            copy->argInfo = POPT_ARG_STRING;
            copy->arg = NULL;
        }
    }
}

static bool store_number(const struct poptOption *entry, const char *text, message *error) {
    long long value = 0;
    switch (entry->argInfo & POPT_ARG_MASK) {
    case POPT_ARG_DOUBLE:
        return cli_parse_real(text, entry->arg, error);
    case POPT_ARG_LONGLONG:
        return cli_parse_integer(text, LLONG_MAX, entry->arg, error);
    case POPT_ARG_INT:
        if (!cli_parse_integer(text, INT_MAX, &value, error))
            return false;
        *(int *)entry->arg = (int)value;
        return true;
    default:
        return true;
    }
}

static bool take_option(option_list *list, size_t index, const char *text, message *error) {
    const struct poptOption *entry = list->declared[index];
    const unsigned type = entry->argInfo & POPT_ARG_MASK;
    if (list->was_given[index] && type != POPT_ARG_ARGV)
        return message_fail(error, "--%s: given twice", entry->longName);
    list->was_given[index] = true;
    if (type == POPT_ARG_NONE)
        return true;
    /* A script's --cflags "$CFLAGS" may well hold none. */
    if (text[strspn(text, " \t\r\n")] == '\0' && strcmp(entry->longName, "cflags") != 0)
        return message_fail(error, "--%s: its value is empty", entry->longName);
    if (entry->val)
        return cli_set_field(&given.fields, entry->val - 1, text, error);
    return store_number(entry, text, error) ||
           message_fail(error, "--%s: %s", entry->longName, error->text);
}

/* Reads on past an error, so that a later --json still counts. */
static bool read_options(poptContext context, option_list *list, message *error) {
    bool valid = true;
    for (int option = 0; (option = poptGetNextOpt(context)) != -1;) {
        char *text = poptGetOptArg(context);
        if (valid && option < 0)
            valid = message_fail(error, "%s: %s", poptBadOption(context, POPT_BADOPTION_NOALIAS),
                                 poptStrerror(option));
        else if (valid)
            valid = take_option(list, (size_t)option - 1, text, error);
        free(text);
    }
    given.arguments = poptGetArgs(context);
    while (given.arguments && given.arguments[given.argument_count])
        given.argument_count++;
    for (ref_field field = 0; valid && field < REF_FIELD_COUNT; field++)
        valid = cli_finish_field(&given.fields, field, error) ||
                message_fail(error, "--%s: %s", cli_flag_name(field), error->text);
    return valid;
}

/* A switch may be followed by true or false, but popt would take any word after it for its value.
 * So this writes `true` after a bare one. `words` has room for twice as many. Returns their count.
 */
static int complete_switches(const option_list *list, int argc, const char **argv,
                             const char **words) {
    int count = 0;
    for (int i = 0; i < argc; i++) {
        words[count++] = argv[i];
        const char *next = i + 1 < argc ? argv[i + 1] : "";
        if (strncmp(argv[i], "--", 2) != 0 || !strcasecmp(next, "true") ||
            !strcasecmp(next, "false"))
            continue;
        for (const struct poptOption *entry = list->table; entry->longName; entry++)
            if (entry->argInfo & POPT_ARGFLAG_OPTIONAL && strcmp(argv[i] + 2, entry->longName) == 0)
                words[count++] = "true";
    }
    return count;
}

/* Any word of a --command may name its program or a script. */
static bool declare_inputs(message *error) {
    static const char separators[] = " \t\n;&|<>()";
    for (const char *rest = given.command; rest && *rest; rest += strspn(rest, separators)) {
        const char quote[] = {(char)(strchr("'\"", *rest) ? *rest : 0), '\0'};
        const char *word = rest + strlen(quote);
        const size_t length = strcspn(word, *quote ? quote : separators);
        char *path = memcpy(allocate(length + 1, 1), word, length);
        input_declare(path, error);
        free(path);
        rest = word + length + (word[length] != '\0');
    }
    return declare_sources(error) && (!given.kernel || input_declare(given.kernel, error));
}

/* Sets the dialect that the runtime uses for the op, with the attributes that flags give. */
static bool resolve_runtime(message *error) {
    field_flags *fields = &given.fields;
    ref_call call = {0};
    if (fields->dialect)
        return message_fail(error, "give only one of --dialect and --as");
    if (given.argument_count == 0)
        return message_fail(error, "--as: needs an op");
    if (!runtime_from_name("--as", runtime_name, &fields->runtime, error) ||
        !op_from_name(given.arguments[0], &call.op, error))
        return false;
    for (ref_field attribute = REF_SLOT_COUNT; attribute < REF_FIELD_COUNT; attribute++)
        if (fields->given[attribute].count && !ref_is_list(attribute) && attribute != REF_BLOCK)
            ref_assign(&call, attribute, 0, fields->given[attribute].values[0]);
    const ref_variant *variant = ref_runtime_variant(fields->runtime, &call);
    if (!variant)
        return message_fail(error, "--as: %s has no dialect for %s%s; see exactq runtimes",
                            fields->runtime->name, ref_op_name(call.op),
                            call.in || call.out ? " with these types" : "");
    fields->dialect = variant->dialect;
    return true;
}

static int check_and_run(const command *chosen) {
    if ((given.target != NULL) + (given.kernel != NULL) + (given.command != NULL) > 1)
        return cli_fail("give only one of --target, --kernel and --command");
    if (given.argument_count < chosen->min_arguments)
        return cli_fail("missing argument; usage: exactq %s %s", chosen->name, chosen->arguments);
    if (given.argument_count > chosen->max_arguments)
        return cli_fail("unexpected argument \"%s\"; see exactq %s --help",
                        given.arguments[chosen->max_arguments], chosen->name);
    message error;
    if (runtime_name && !resolve_runtime(&error))
        return cli_fail("%s", error.text);
    if (!declare_inputs(&error) || !begin_sources(chosen, &given, &error))
        return cli_fail("%s", error.text);
    return end_sources(&given, chosen->run(&given));
}

int cli_run_command(const command *chosen, int argc, const char **argv) {
    const struct poptOption table[] = {
        include(dialect_options, chosen->takes & TAKES_DIALECT, NULL),
        include(chosen->options, chosen->options != NULL, NULL),
        include(json_options, chosen->takes & TAKES_JSON, NULL),
        include(help_options, true, NULL),
        include(target_options, chosen->takes & TAKES_TARGET,
                "What runs: libexactq or your --source on a --target, a --kernel, or a --command:"),
        include(cli_field_options(), chosen->takes & TAKES_FIELDS,
                "A case's fields. A LIST is numbers with commas between them, or a .npy file:"),
        POPT_TABLEEND};
    message program;
    message_set(&program, "exactq %s", chosen->name);
    option_list list = {0};
    list_options(table, &list);
    const char **words = (const char **)allocate(2 * (size_t)argc + 1, sizeof *argv);
    argc = complete_switches(&list, argc, argv, words);
    words[0] = program.text;
    given.words = words + 1;
    poptContext context = poptGetContext(NULL, argc, words, list.table, 0);

    given.fields.streams_lists = chosen->takes & STREAMS_LISTS;
    message error;
    const bool valid = read_options(context, &list, &error);
    int status = EXIT_AGREE;
    if (wants_help)
        print_help(chosen, poptGetContext(NULL, argc, words, table, 0));
    else
        status = valid ? check_and_run(chosen) : cli_fail("%s", error.text);
    if (status == EXIT_BAD_INPUT && chosen->after_refusal && declare_inputs(&error))
        chosen->after_refusal(&given);
    poptFreeContext(context);
    free((void *)words);
    return status;
}
