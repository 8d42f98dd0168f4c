#include "cli/cli.h"

static json_t *listing_to_json(const target_listing *listing) {
    return json_pack("{s:s, s:b, s:b, s:b, s:b, s:o*}", "name", listing->name, "emulated",
                     listing->emulated, "required", target_is_required(listing), "cpu_lacks_it",
                     listing->cpu_lacks_it, "available", listing->available, "reason",
                     listing->available ? NULL : cli_json_text(listing->why_not.text));
}

static void print_listing(const target_listing *listing) {
    if (listing->available)
        printf("%-11s%s\n", listing->name, listing->emulated ? "emulated" : "native");
    else
        printf("%-11snot available: %s\n", listing->name, listing->why_not.text);
}

static int run(const invocation *given) {
    json_t *list = json_array();
    for (size_t i = 0; i < target_count(); i++) {
        const target_listing listing = target_describe(i);
        if (given->json)
            json_array_append_new(list, listing_to_json(&listing));
        else
            print_listing(&listing);
    }
    if (given->json)
        json_write_line(stdout, json_pack("{s:O}", "targets", list));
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
