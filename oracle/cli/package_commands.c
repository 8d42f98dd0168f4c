#include "cli/package_commands.h"

#include "cli/cli.h"

#include <string.h>
#include <strings.h>
#include <unistd.h>

static bool has_word(const char *const *words, const char *wanted) {
    while (*words && strcmp(*words, wanted) != 0)
        words++;
    return *words != NULL;
}

static bool is_model(const char *word) {
    const char *suffix = strrchr(word, '.');
    return suffix && (strcasecmp(suffix, ".tflite") == 0 || strcasecmp(suffix, ".onnx") == 0);
}

/* As in python/exactq/__main__.py, any file may be the operand if options come first. */
static bool names_model(const char *const *words) {
    if (*words && **words != '-')
        return is_model(*words);
    while (*words && !(is_model(*words) && access(*words, F_OK) == 0))
        words++;
    return *words != NULL;
}

static bool names_function(const char *const *words) {
    return has_word(words, "--all-parameters") || has_word(words, "--function");
}

typedef struct package_command {
    const char *name, *operands, *summary;
    bool (*applies)(const char *const *words); /* NULL if this program lacks the command */
} package_command;

static const package_command commands[] = {
    {"explain", "MODEL", "Find the arithmetic of each layer of a run, and its runtime", NULL},
    {"explain", "FILE.gguf", "Find the dialect that quantized each tensor of a GGUF file", NULL},
    {"dump", "MODEL", "Save the tensors of a run in the real runtime", NULL},
    {"run", "MODEL", "Give a runtime's exact output, without that runtime", names_model},
    {"diff", "MODEL", "Show where two runtimes part, and how the difference grows", names_model},
    {"inspect", "MODEL", "List a model's parameters, and the hazards among them", NULL},
    {"prove", "MODEL", "Prove a kernel for every parameter set of a model", names_model},
    {"prove", "--all-parameters", "Prove a C function for every multiplier and shift",
     names_function},
};
static const package_command *const end = commands + (sizeof commands / sizeof *commands);

void print_package_commands(FILE *out, const char *name) {
    enum { FORM_WIDTH = 24 };
    const char *heading = "\nWith the Python package, where MODEL is a .tflite or .onnx file:\n";
    for (const package_command *row = commands; row < end; row++) {
        if (name && strcmp(name, row->name) != 0)
            continue;
        const int rest = FORM_WIDTH - (int)strlen(row->name);
        fprintf(out, "%s  %s %-*s%s\n", heading, row->name, rest, row->operands, row->summary);
        heading = "";
    }
}

bool needs_package(const char *const *argv) {
    for (const package_command *row = commands; row < end; row++)
        if (strcmp(argv[0], row->name) == 0 && (!row->applies || row->applies(argv + 1)))
            return true;
    return false;
}

int refuse_without_package(const char *const *argv) {
    message why;
    message_set(
        &why,
        "this use of %s needs exactq's Python package. Run `pip install '.[all]'` in a "
        "checkout of exactq, and then use `python -m exactq` or the `exactq` that pip installs",
        argv[0]);
    if (has_word(argv, "--json"))
        json_write_line(stdout, json_pack("{s:s}", "error", why.text));
    return cli_fail("%s", why.text);
}
