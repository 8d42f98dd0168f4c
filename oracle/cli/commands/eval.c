#include "case/lines.h"
#include "cli/cli.h"

static int print_error(const char *text, int status) {
    json_write_line(stdout, json_pack("{s:o}", "error", cli_json_text(text)));
    fprintf(stderr, "exactq: %s\n", text);
    return status;
}

static int answer(target *runner, const ref_call *call, const line_reader *place, bool *stop) {
    ref_result result = result_allocate(call);
    message why = {0};
    const outcome how = target_run(runner, call, NULL, &result, &why);
    int status = EXIT_AGREE;
    if (how == OUTCOME_ANSWERED) {
        json_write_line(stdout, result_to_json(call, &result));
    } else if (how == OUTCOME_SKIPPED) {
        json_write_line(stdout, json_pack("{s:o}", "skip", cli_json_text(why.text)));
    } else {
        message_set(&why, "%s:%zu: %s: %s", place->name, place->number, runner->name, why.text);
        status = print_error(why.text, how == OUTCOME_BROKEN ? EXIT_BAD_INPUT : EXIT_MISMATCH);
    }
    *stop = how == OUTCOME_BROKEN;
    result_free(&result);
    return status;
}

/* `stand_in` answers what `runner` has no kernels for. */
static int answer_all(target *runner, target *stand_in, line_reader *reader) {
    int worst = EXIT_AGREE;
    for (bool stop = false; !stop && !ferror(stdout);) {
        test_case item;
        message error;
        const line_status line = lines_next_case(reader, &item, &error);
        if (line == LINE_END)
            break;
        stop = line == LINE_FAILED;
        target *chosen = runner;
        if (line == LINE_READ && !target_has_kernels_for(runner, &item.call, &error))
            chosen = stand_in;
        const int status = line == LINE_READ && chosen ? answer(chosen, &item.call, reader, &stop)
                                                       : print_error(error.text, EXIT_BAD_INPUT);
        worst = status > worst ? status : worst;
        case_free(&item);
    }
    return worst;
}

static int run(const invocation *given) {
    message error;
    line_reader reader;
    if (!lines_open(&reader, given->arguments[0], &error))
        return cli_fail("%s", error.text);
    /* Only a pipe or a terminal cannot tell its position. */
    reader.answers_each_line = ftell(reader.stream) < 0;
    target *runner = cli_open_target(given, &error);
    target *stand_in = given->target ? NULL : target_open("reference", &error);
    const int status = runner ? answer_all(runner, stand_in, &reader) : cli_fail("%s", error.text);
    target_close(stand_in);
    target_close(runner);
    lines_close(&reader);
    return status;
}

const command eval_command = {
    .name = "eval",
    .summary = "Print the result of each case in a file",
    .arguments = "FILE",
    .details =
        "FILE holds cases as JSON objects; - is standard input. Each gets one line of JSON at\n"
        "once: its result, or {\"error\":...}. The default target is native, or the\n"
        "reference for what libexactq has no kernels for.",
    .example = "echo '{\"op\":\"quantize\",\"dialect\":\"onnx\",\"in\":\"f32\",\"out\":\"i8\","
               "\"shape\":[1],\"scale\":[7],\"x\":[45.5]}' | exactq eval -",
    .min_arguments = 1,
    .max_arguments = 1,
    .takes = TAKES_JSON | TAKES_TARGET,
    .run = run,
};
