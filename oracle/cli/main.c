#include "cli/options.h"
#include "cli/package_commands.h"

#include <exactq/exactq.h>

#include <errno.h>
#include <string.h>

#define COMMAND(name) extern const command name##_command;
#include "commands.inc"
#undef COMMAND

static const command *const commands[] = {
#define COMMAND(name) &name##_command,
#include "commands.inc"
#undef COMMAND
    NULL};

static void print_overview(FILE *out) {
    fputs("Usage: exactq COMMAND [OPTION...]\n"
          "Bit-exact quantize, dequantize and requantize, and checks of kernels and models.\n\n",
          out);
    for (size_t i = 0; commands[i]; i++)
        if (!commands[i]->is_internal)
            fprintf(out, "  %-10s%s\n", commands[i]->name, commands[i]->summary);
    print_package_commands(out, NULL);
    fputs("\nExample:\n"
          "  exactq diff quantize --dialect onnx --against pytorch --scale 7\n\n"
          "`exactq COMMAND --help` gives a command's options, and `exactq --version` the version.\n"
          "For the Python package's commands, put the operand first: `exactq run m.onnx --help`.\n"
          "Exit status: 0 all agree, 1 a mismatch, 2 bad input or a broken set-up.\n",
          out);
}

static bool is_help_flag(const char *word) {
    return strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0;
}

static int run_named(int argc, const char **argv) {
    if (needs_package(argv))
        return refuse_without_package(argv);
    for (size_t i = 0; commands[i]; i++) {
        if (strcmp(argv[0], commands[i]->name) != 0)
            continue;
        const bool is_help = argc == 2 && is_help_flag(argv[1]);
        const int status = cli_run_command(commands[i], argc, argv);
        if (is_help)
            print_package_commands(stdout, commands[i]->name);
        return status;
    }
    return cli_fail("\"%s\" is not a command; see exactq --help", argv[0]);
}

static int dispatch(int argc, const char **argv) {
    if (argc < 2) {
        print_overview(stderr);
        return EXIT_BAD_INPUT;
    }
    const char *word = argv[1];
    if (argc > 2 && strcmp(word, "help") == 0)
        return run_named(2, (const char *[]){argv[2], "--help", NULL});
    if (is_help_flag(word) || strcmp(word, "help") == 0) {
        print_overview(stdout);
        return EXIT_AGREE;
    }
    if (strcmp(word, "--version") == 0) {
        printf("exactq %s\n", exactq_version());
        return EXIT_AGREE;
    }
    return run_named(argc - 1, argv + 1);
}

int main(int argc, char **argv) {
    const int status = dispatch(argc, (const char **)argv);
    if (fflush(stdout) == 0 && !ferror(stdout))
        return status;
    fprintf(stderr, "exactq: cannot write to standard output: %s\n", strerror(errno));
    return EXIT_BAD_INPUT;
}
