#include "target/route.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct architecture {
    const char *name, *qemu, *packages;
} architecture;

static const architecture x86_64 = {"x86_64", "qemu-x86_64",
                                    "gcc-x86-64-linux-gnu libc6-dev-amd64-cross"};
static const architecture aarch64 = {"aarch64", "qemu-aarch64",
                                     "gcc-aarch64-linux-gnu libc6-dev-arm64-cross"};
static const architecture armv7 = {"armv7", "qemu-arm",
                                   "gcc-arm-linux-gnueabihf libc6-dev-armhf-cross"};
static const architecture s390x = {"s390x", "qemu-s390x",
                                   "gcc-s390x-linux-gnu libc6-dev-s390x-cross"};

/* Each is emulated on the least CPU that has it, so that a later instruction traps. */
static const struct {
    const architecture *on;
    const char *emulation; /* NULL if qemu does not have it */
} isas[] = {
    [EXACTQ_ISA_SSE41] = {&x86_64, "exec qemu-x86_64 -cpu Nehalem \"$1\""},
    [EXACTQ_ISA_AVX2] = {&x86_64, "exec qemu-x86_64 -cpu max \"$1\""},
    [EXACTQ_ISA_AVX512] = {&x86_64, NULL},
    [EXACTQ_ISA_NEON] = {&aarch64, "exec qemu-aarch64 -cpu cortex-a53 \"$1\""},
    [EXACTQ_ISA_ARMV7] = {&armv7, "exec qemu-arm -cpu cortex-a9 \"$1\""},
    [EXACTQ_ISA_Z14] = {&s390x, "exec qemu-s390x -cpu qemu,vxeh2=off \"$1\""},
    [EXACTQ_ISA_Z15] = {&s390x, "exec qemu-s390x -cpu qemu \"$1\""},
};

static const char *architecture_of(exactq_isa isa) {
    return isas[isa].on ? isas[isa].on->name : EXACTQ_HOST_ARCHITECTURE;
}

/* The value of, say, EXACTQ_LAUNCHER_NEON; NULL if it is not set or is empty. */
static const char *setting(const char *prefix, exactq_isa isa) {
    char name[64];
    (void)snprintf(name, sizeof name, "%s%s", prefix, exactq_isa_name(isa));
    for (char *letter = name; *letter; letter++)
        *letter = (char)toupper((unsigned char)*letter);
    const char *value = isa == EXACTQ_ISA_BEST ? NULL : getenv(name);
    return value && *value ? value : NULL;
}

static bool is_program(char path[PATH_MAX], int length) {
    return length < PATH_MAX && access(path, X_OK) == 0;
}

static bool is_on_path(const char *program) {
    for (const char *folders = getenv("PATH"); folders && *folders;) {
        size_t length = strcspn(folders, ":");
        char path[PATH_MAX];
        if (is_program(path, snprintf(path, PATH_MAX, "%.*s/%s", (int)length, folders, program)))
            return true;
        folders += length + (folders[length] == ':');
    }
    return false;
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
    static const char *const places[] = {EXACTQ_INSTALLED_WORKERS, "workers", "../workers",
                                         "../../workers"};
    for (size_t i = 0; i < sizeof places / sizeof *places; i++)
        if (is_program(path, snprintf(path, PATH_MAX, "%s/%s/%s/exactq-worker-%s", self, places[i],
                                      flavour, on)))
            return true;
    return false;
}

static void find_emulation(route *way, exactq_isa isa, bool has_worker) {
    const architecture *on = isas[isa].on;
    if (!isas[isa].emulation || strcmp(on->name, EXACTQ_HOST_ARCHITECTURE) == 0) {
        way->cpu_lacks_it = true;
        message_set(&way->why_not, "this CPU lacks %s", exactq_isa_name(isa));
        return;
    }
    way->emulated = true;
    way->command = isas[isa].emulation;
    const char *chosen = getenv("EXACTQ_WORKERS");
    if (!is_on_path(on->qemu))
        message_set(&way->why_not, "%s is missing: install qemu-user", on->qemu);
    else if (has_worker)
        way->available = true;
    else if (chosen && *chosen)
        message_set(&way->why_not, "EXACTQ_WORKERS: %s has no exactq-worker-%s", chosen, on->name);
    else
        message_set(&way->why_not, "the %s worker is not built: install %s, then build again",
                    on->name, on->packages);
}

route route_find(exactq_isa isa, const char *flavour, const char *program) {
    route way = {0};
    const char *emulator = setting("EXACTQ_EMULATOR_", isa);
    const char *launcher = emulator ? emulator : setting("EXACTQ_LAUNCHER_", isa);
    bool is_native = !launcher && (isa == EXACTQ_ISA_BEST || exactq_isa_available(isa));
    if (program)
        (void)snprintf(way.worker, sizeof way.worker, "%s", program);
    else if (!is_native && !find_worker(flavour, architecture_of(isa), way.worker))
        way.worker[0] = '\0';

    if (is_native) {
        way.available = true;
        way.command = program ? "exec \"$1\"" : NULL;
    } else if (launcher) {
        /* It may well bring a worker of its own. */
        way.available = true;
        way.emulated = emulator != NULL;
        way.command = launcher;
    } else {
        find_emulation(&way, isa, way.worker[0] != '\0');
    }
    return way;
}
