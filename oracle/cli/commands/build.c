#include "cli/source_options.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

static const char *target_name, *output;
static int for_fuzzer;

static const struct poptOption options[] = {
    {"target", 0, POPT_ARG_STRING, (void *)&target_name, 0, "a name from `exactq targets`", "NAME"},
    {NULL, 0, POPT_ARG_INCLUDE_TABLE, (void *)source_option_table, 0, NULL, NULL},
    {"fuzzer", 0, POPT_ARG_NONE, &for_fuzzer, 0,
     "build with clang, the fuzzer's feedback and UBSan, as exactq_add_fuzz does", NULL},
    {"output", 'o', POPT_ARG_STRING, (void *)&output, 0, "the worker to write", "FILE"},
    POPT_TABLEEND};

static bool copy_worker(const char *path, message *error) {
    FILE *from = fopen(path, "rbe");
    struct stat status;
    if (!from)
        return message_fail(error, "%s: %s", path, strerror(errno));
    FILE *to = output_open(output, error);
    char bytes[BUFSIZ];
    for (size_t count = sizeof bytes; to && count == sizeof bytes;) {
        count = fread(bytes, 1, sizeof bytes, from);
        fwrite(bytes, 1, count, to);
    }
    fclose(from);
    if (to && fstat(fileno(to), &status) == 0 && S_ISREG(status.st_mode))
        fchmod(fileno(to), (status.st_mode & ACCESSPERMS) | (status.st_mode & 0444) >> 2);
    return to && outputs_commit(error);
}

static int run(const invocation *given) {
    (void)given;
    if (!has_sources() || !output)
        return cli_fail("give the kernel and its adapter with --source, and the worker with -o");
    message error;
    if (!output_declare("--output", output, &error))
        return cli_fail("%s", error.text);
    const source_build *built =
        build_sources(target_name, for_fuzzer ? BUILD_FUZZ : BUILD_PLAIN, &error);
    return built && copy_worker(built->worker, &error) ? EXIT_AGREE : cli_fail("%s", error.text);
}

const command build_command = {
    .name = "build",
    .summary = "Keep the worker that --source builds, for a board or a debugger",
    .arguments = "--source FILE... -o FILE",
    .details = "The other commands build the sources themselves, and do not need this one.",
    .example = "exactq build --source kernel.c --source adapter.c --target neon -o worker",
    .options = options,
    .run = run};
