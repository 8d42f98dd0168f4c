#include "cli/source_options.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_SOURCES_NAMED = 3 };

static const char **sources, **cflags;
static const char *compiler_name, *vector_bits, *coverage_folder;

const struct poptOption source_option_table[] = {
    {"source", 0, POPT_ARG_ARGV, (void *)&sources, 0,
     "build this C or C++ file for --target; repeat it for each, the adapter too", "FILE"},
    {"cflags", 0, POPT_ARG_ARGV, (void *)&cflags, 0,
     "flags to compile and link the sources with, such as '-Iinclude -DNDEBUG'", "FLAGS"},
    {"compiler", 0, POPT_ARG_STRING, (void *)&compiler_name, 0,
     "a gcc or clang to use in place of Debian's", "PROGRAM"},
    POPT_TABLEEND};

const struct poptOption run_option_table[] = {
    {"coverage", 0, POPT_ARG_STRING, (void *)&coverage_folder, 0,
     "write the sources' line and branch coverage there, as index.html and coverage.info", "DIR"},
    {"vector-bits", 0, POPT_ARG_STRING, (void *)&vector_bits, 0,
     "on sve2 or rvv, run only at these vector lengths, and not at all of them", "LIST"},
    POPT_TABLEEND};

static build_request request;
static source_build built;
static kernel_origin origin;
static message title;

bool has_sources(void) {
    return sources != NULL;
}

bool declare_sources(message *error) {
    for (const char **path = sources; path && *path; path++)
        if (!input_declare(*path, error))
            return false;
    return true;
}

static bool read_request(const char *target_name, build_kind kind, message *error) {
    request = (build_request){.target = target_name_of(target_name ? target_name : "native", error),
                              .compiler = compiler_name,
                              .kind = kind};
    if (!request.target)
        return false;
    if (strcmp(request.target, "reference") == 0)
        return message_fail(error, "--source: needs a CPU as its --target, and not the reference");
    for (const char **path = sources; *path; path++)
        words_add(&request.sources, "%s", *path);
    for (const char **text = cflags; text && *text; text++) {
        const char **words = NULL;
        const int status = poptParseArgvString(*text, NULL, &words);
        if (status == POPT_ERROR_NOARG)
            continue;
        if (status != 0)
            return message_fail(error, "--cflags: %s", poptStrerror(status));
        for (const char **word = words; *word; word++)
            words_add(&request.flags, "%s", *word);
        free((void *)words);
    }
    return true;
}

static bool set_vector_bits(const invocation *given, message *error) {
    const char *name = target_name_of(given->target ? given->target : "native", error);
    if (!name)
        return false;
    if (!*target_row_named(name)->vector_bits)
        return message_fail(error, "--vector-bits: needs a --target whose vector length varies, "
                                   "such as sve2 or rvv");
    return setenv("EXACTQ_VECTOR_BITS", vector_bits, 1) == 0;
}

bool begin_sources(const command *chosen, invocation *given, message *error) {
    if (vector_bits && !set_vector_bits(given, error))
        return false;
    const char *stray = cflags ? "--cflags" : compiler_name ? "--compiler" : "--coverage";
    if (!sources)
        return !(cflags || compiler_name || coverage_folder) ||
               message_fail(error, "%s: goes with --source", stray);
    if (given->kernel || given->command)
        return message_fail(error, "give only one of --source, --kernel and --command");
    if (!given->target)
        given->target = "native";
    return !coverage_folder || coverage_begin(coverage_folder, chosen->name, given, error);
}

static void name_kernel(void) {
    const size_t count = request.sources.count;
    const size_t named = count > MOST_SOURCES_NAMED ? MOST_SOURCES_NAMED - 1 : count;
    for (size_t i = 0; i < named; i++)
        message_set(&title, "%s%s%s", title.text, i ? " + " : "", basename(sources[i]));
    if (named < count)
        message_set(&title, "%s + %zu more files", title.text, count - named);
    message_set(&title, "%s for %s", title.text, request.target);
}

static void add_option(word_list *options, const char *flag, const char *value) {
    words_add(options, "%s", flag);
    words_add(options, "%s", value);
}

static json_t *words_to_json(const word_list *list) {
    json_t *array = json_array();
    for (size_t i = 0; i < list->count; i++)
        json_array_append_new(array, cli_json_text(list->items[i]));
    return array;
}

static void describe_origin(void) {
    word_list options = {0};
    for (const char **path = sources; *path; path++)
        add_option(&options, "--source", *path);
    for (const char **text = cflags; text && *text; text++)
        add_option(&options, "--cflags", *text);
    if (compiler_name)
        add_option(&options, "--compiler", compiler_name);
    add_option(&options, "--target", request.target);
    origin =
        (kernel_origin){.options = words_quote(&options),
                        .facts = json_pack("{ss so so so}", "target", request.target, "sources",
                                           words_to_json(&request.sources), "compiler",
                                           cli_json_text(built.tools.kernel.version),
                                           "compiled_with", words_to_json(&built.flags)),
                        .counts_coverage = request.kind == BUILD_COVERAGE};
    words_free(&options);
}

const source_build *build_sources(const char *target_name, build_kind kind, message *error) {
    if (origin.facts)
        return &built;
    if (!read_request(target_name, kind, error) || !source_build_make(&built, &request, error))
        return NULL;
    name_kernel();
    describe_origin();
    return &built;
}

target *open_sources(const char *target_name, message *error) {
    if (!build_sources(target_name, coverage_folder ? BUILD_COVERAGE : BUILD_PLAIN, error))
        return NULL;
    target *opened = target_open_worker(request.target, built.worker, error);
    if (!opened)
        return NULL;
    opened->name = title.text;
    opened->built = &origin;
    if (coverage_folder)
        coverage_watch(opened, &built);
    return opened;
}

int end_sources(const invocation *given, int status) {
    if (coverage_folder)
        status = coverage_end(given, &built, status);
    source_build_free(&built);
    return status;
}

void add_target_keys(json_t *object, const target *judged) {
    json_object_set_new(object, "target", cli_json_text(judged->name));
    json_object_set_new(object, "emulated", json_boolean(judged->emulated));
    if (judged->built)
        json_object_update(object, judged->built->facts);
    if (judged->vector_bits) {
        char *list = format_text("[%s]", judged->vector_bits);
        json_object_set_new(object, "vector_bits", json_loads(list, 0, NULL));
        free(list);
    }
}

void print_vector_lengths(FILE *out, const target *judged) {
    if (judged->vector_bits)
        fprintf(out, "vector lengths: %s bits\n", judged->vector_bits);
}
