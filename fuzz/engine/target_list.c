#include "case/names.h"
#include "engine/compare.h"

#include <exactq/exactq.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_ISAS = 64 };

const char *setting(const char *name) {
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

static bool open_entry(const target_list *targets, target_entry *entry) {
    const char *name = entry->listing.name;
    message *why = &entry->listing.why_not;
    if (!entry->judged)
        entry->judged = targets->worker ? target_open_worker(name, targets->worker, why)
                                        : target_open_instrumented(name, why);
    if (entry->judged) {
        entry->status = "run";
        entry->listing.emulated = entry->judged->emulated;
        why->text[0] = '\0';
    } else {
        entry->status = entry->listing.cpu_lacks_it ? "not run" : "skipped";
    }
    return entry->judged != NULL;
}

static bool open_listed(target_list *targets, const char *list, message *error) {
    const char *names[1 + MAX_ISAS] = {"native"};
    for (size_t i = 0; i < targets->count && i < MAX_ISAS; i++)
        names[1 + i] = targets->entries[i].listing.name;
    message words;
    message_set(&words, "%s", list);
    char *rest = NULL;
    const char *word = strtok_r(words.text, ", ", &rest);
    if (!word)
        return message_fail(error, "the list of targets is empty");
    for (; word; word = strtok_r(NULL, ", ", &rest)) {
        const bool is_native = strcasecmp(word, names[0]) == 0;
        const int found = find_name("target", is_native ? exactq_isa_name(exactq_best_isa()) : word,
                                    names, 1 + MAX_ISAS, error);
        if (found < 1)
            return false;
        target_entry *entry = &targets->entries[found - 1];
        if (is_native && targets->worker)
            entry->listing.name = names[0];
        if (!open_entry(targets, entry))
            return message_fail(error, "%s", entry->listing.why_not.text);
    }
    return true;
}

bool target_list_open(target_list *targets, message *error) {
    *targets = (target_list){.worker = setting("EXACTQ_FUZZ_WORKER"),
                             .entries = allocate(target_count(), sizeof(target_entry))};
    for (size_t i = 0; i < target_count(); i++) {
        const target_listing listing = target_describe(i);
        if (listing.is_isa || (listing.lacks_kernels && targets->worker))
            targets->entries[targets->count++] =
                (target_entry){.listing = listing, .status = "not selected"};
    }
    const char *list = setting("EXACTQ_FUZZ_TARGET");
    if (list || targets->worker)
        return open_listed(targets, list ? list : "native", error);
    for (size_t i = 0; i < targets->count; i++) {
        const target_listing *listing = &targets->entries[i].listing;
        if (!(HOST_ONLY && listing->emulated) && !open_entry(targets, &targets->entries[i]) &&
            target_is_required(listing))
            return message_fail(error, "%s", listing->why_not.text);
    }
    return true;
}

void target_list_close(target_list *targets) {
    for (size_t i = 0; i < targets->count; i++)
        if (targets->entries[i].judged)
            target_close(targets->entries[i].judged);
    free(targets->entries);
    *targets = (target_list){.worker = targets->worker};
}

json_t *target_list_to_json(const target_list *targets) {
    json_t *list = json_array();
    for (const target_entry *at = targets->entries; at < targets->entries + targets->count; at++)
        json_array_append_new(list,
                              json_pack("{ss sb ss ss* sI}", "name", at->listing.name, "emulated",
                                        at->listing.emulated, "status", at->status, "why",
                                        at->listing.why_not.text, "cases", (json_int_t)at->cases));
    return list;
}
