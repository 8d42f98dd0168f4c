#include "cli/cli.h"

static int run(const invocation *given) {
    json_t *list = json_array();
    bool lacks_worker = false;
    for (size_t i = 0; i < target_count(); i++) {
        const target_listing listing = target_describe(i);
        lacks_worker |= listing.emulated && !listing.available;
        json_t *reason = listing.available ? NULL : cli_json_text(listing.why_not.text);
        json_array_append_new(list, json_pack("{s:s, s:b, s:b, s:b, s:b, s:b, s:o*}", "name",
                                              listing.name, "has_kernels", !listing.lacks_kernels,
                                              "emulated", listing.emulated, "required",
                                              target_is_required(&listing), "cpu_lacks_it",
                                              listing.cpu_lacks_it, "available", listing.available,
                                              "reason", reason));
        if (!given->json && listing.available)
            printf("%-11s%s%s%s\n", listing.name, listing.emulated ? "emulated" : "native",
                   listing.vector_bits ? " at each vector length" : "",
                   listing.lacks_kernels ? ", for --source only" : "");
        else if (!given->json)
            printf("%-11snot available: %s\n", listing.name, listing.why_not.text);
    }
    if (given->json)
        json_write_line(stdout, json_pack("{s:O}", "targets", list));
    else if (lacks_worker)
        puts("\nYour own kernel, with --source, needs only a target's compiler and emulator.");
    json_decref(list);
    return EXIT_AGREE;
}

const command targets_command = {
    .name = "targets",
    .summary = "List the targets, and which of them can run here",
    .arguments = "",
    .example = "exactq targets --json",
    .takes = TAKES_JSON,
    .run = run,
};
