#include "engine/target_list.h"

#include <exactq/exactq.h>
#include <stdlib.h>
#include <string.h>

static const char separators[] = ", ";

const char *setting(const char *name) {
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

static target_entry *entry_named(target_list *targets, const char *name) {
    for (size_t i = 0; i < targets->count; i++)
        if (strcmp(targets->entries[i].listing.name, name) == 0)
            return &targets->entries[i];
    return NULL;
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
    message names;
    message_set(&names, "%s", list);
    message_set(error, "the list of targets is empty");
    bool opened = false;
    char *rest = NULL;
    for (const char *name = strtok_r(names.text, separators, &rest); name;
         name = strtok_r(NULL, separators, &rest)) {
        const bool is_native = strcmp(name, "native") == 0;
        target_entry *entry =
            entry_named(targets, is_native ? exactq_isa_name(exactq_best_isa()) : name);
        if (!entry) {
            message_set(error, "target: \"%s\" is not one of native", name);
            for (size_t i = 0; i < targets->count; i++)
                message_set(error, "%s, %s", error->text, targets->entries[i].listing.name);
            return false;
        }
        if (is_native && targets->worker)
            entry->listing.name = "native";
        opened = open_entry(targets, entry);
        if (!opened) {
            *error = entry->listing.why_not;
            return false;
        }
    }
    return opened;
}

bool target_list_open(target_list *targets, message *error) {
    *targets = (target_list){.worker = setting("EXACTQ_FUZZ_WORKER"),
                             .entries = allocate(target_count(), sizeof(target_entry))};
    for (size_t i = 0; i < target_count(); i++) {
        const target_listing listing = target_describe(i);
        if (listing.is_isa)
            targets->entries[targets->count++] =
                (target_entry){.listing = listing, .status = "not selected"};
    }
    const char *list = setting("EXACTQ_FUZZ_TARGET");
    if (list || targets->worker)
        return open_listed(targets, list ? list : "native", error);
    for (target_entry *entry = targets->entries; entry < targets->entries + targets->count;
         entry++) {
        if (HOST_ONLY && entry->listing.emulated)
            continue;
        if (!open_entry(targets, entry) && target_is_required(&entry->listing)) {
            *error = entry->listing.why_not;
            return false;
        }
    }
    return true;
}

void target_list_close(target_list *targets) {
    for (size_t i = 0; i < targets->count; i++)
        if (targets->entries[i].judged)
            target_close(targets->entries[i].judged);
    free(targets->entries);
    targets->entries = NULL;
    targets->count = 0;
}

json_t *target_list_to_json(const target_list *targets) {
    json_t *list = json_array();
    for (const target_entry *entry = targets->entries; entry < targets->entries + targets->count;
         entry++)
        json_array_append_new(list, json_pack("{ss sb ss ss* sI}", "name", entry->listing.name,
                                              "emulated", entry->listing.emulated, "status",
                                              entry->status, "why", entry->listing.why_not.text,
                                              "cases", (json_int_t)entry->cases));
    return list;
}
