#include "target/route.h"

#include "system/programs.h"
#include "target/table.h"
#include "target_table.inc"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The value of, say, EXACTQ_LAUNCHER_NEON; NULL if it is not set or is empty. */
static const char *setting(const char *prefix, const char *target) {
    char name[64];
    (void)snprintf(name, sizeof name, "%s%s", prefix, target);
    for (char *letter = name; *letter; letter++)
        *letter = (char)(*letter == '-' ? '_' : toupper((unsigned char)*letter));
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

static bool is_program(char path[PATH_MAX], int length) {
    return length < PATH_MAX && access(path, X_OK) == 0;
}

static bool find_worker(const char *flavour, const char *on, char path[PATH_MAX]) {
    const char *chosen = getenv("EXACTQ_WORKERS");
    if (chosen && *chosen)
        return is_program(path, snprintf(path, PATH_MAX, "%s/exactq-worker-%s", chosen, on));
    char self[PATH_MAX];
    if (!realpath("/proc/self/exe", self))
        return false;
    *strrchr(self, '/') = '\0';
    /* Installed; then from the top of a build folder, and from one or two folders below it. */
    static const char *const places[] = {INSTALLED_WORKERS, "workers", "../workers",
                                         "../../workers"};
    for (size_t i = 0; i < sizeof places / sizeof *places; i++)
        if (is_program(path, snprintf(path, PATH_MAX, "%s/%s/%s/exactq-worker-%s", self, places[i],
                                      flavour, on)))
            return true;
    return false;
}

static void find_emulation(route *way, const target_row *row, bool has_worker) {
    if (!*row->emulator || (row->is_host_architecture && row->has_kernels)) {
        way->cpu_lacks_it = true;
        message_set(&way->why_not, "this CPU lacks %s", row->name);
        return;
    }
    way->emulated = true;
    way->command = row->command;
    message program;
    message_set(&program, "%.*s", (int)strcspn(row->emulator, " "), row->emulator);
    char *emulator = program_find(program.text);
    const char *chosen = getenv("EXACTQ_WORKERS");
    if (!emulator)
        message_set(&way->why_not, "%s is missing: install %s", program.text,
                    row->emulator_package);
    else if (has_worker)
        way->available = true;
    else if (chosen && *chosen)
        message_set(&way->why_not, "EXACTQ_WORKERS: %s has no exactq-worker-%s", chosen,
                    row->architecture);
    else
        message_set(&way->why_not, "the %s worker is not built: install %s, then build again",
                    row->architecture, row->packages);
    free(emulator);
}

route route_find(const char *name, exactq_isa isa, const char *flavour, const char *program) {
    const target_row *row = target_row_named(name);
    const bool is_best = row->has_kernels && isa == EXACTQ_ISA_BEST;
    route way = {0};
    const char *emulator = is_best ? NULL : setting("EXACTQ_EMULATOR_", name);
    const char *launcher = is_best || emulator ? emulator : setting("EXACTQ_LAUNCHER_", name);
    const bool is_native = is_best || (!launcher && row->has_kernels && exactq_isa_available(isa));
    if (program)
        (void)snprintf(way.worker, sizeof way.worker, "%s", program);
    else if (!is_native && !find_worker(flavour, row->architecture, way.worker))
        way.worker[0] = '\0';

    if (is_native) {
        way.available = true;
        way.command = program ? "exec \"$1\"" : NULL;
    } else if (launcher) {
        /* It may well bring a worker of its own. */
        way.available = true;
        way.emulated = emulator != NULL;
        way.over_link = true;
        way.command = launcher;
    } else {
        find_emulation(&way, row, way.worker[0] != '\0' || !row->has_kernels);
    }
    if (way.command && *row->vector_bits && strstr(way.command, "VECTOR_BITS"))
        way.vector_bits = row->vector_bits;
    return way;
}
