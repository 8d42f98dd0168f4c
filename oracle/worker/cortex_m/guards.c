/* Guarded memory from the MPU. One region holds the program, and all else is closed.
 *
 * A call can have more buffers than the MPU has regions: a Cortex-M4 has 8. So the other regions
 * serve as a cache. An access to a buffer that has none faults, the handler gives it the oldest,
 * and the instruction runs again. An access to anything else is a crash. */
#include "worker/cortex_m/guards.h"

#include "worker/platform.h"

#include <stdlib.h>
#include <string.h>

enum { MPU_TYPE = 0xd90, MPU_CTRL = 0xd94, MPU_RNR = 0xd98, MPU_RBAR = 0xd9c, MPU_LIMIT = 0xda0 };
enum { MPU_MAIR0 = 0xdc0, MAX_MAPPINGS = 128 };

typedef struct extent {
    uintptr_t start, end;
} extent;

/* From the linker. The buffers lie after the program, and get as much as it has for its data. */
extern char program_start[] __asm__("__flash");
extern char data_start[] __asm__("__ram");
extern char program_end[] __asm__("__stack");

static extent mappings[MAX_MAPPINGS]; /* in rising order */
static size_t mapping_count;
static uint32_t regions, oldest_region;

#if __ARM_ARCH >= 8

static void open_region(extent memory) {
    enum { READ_WRITE = 1 << 1, GRANULE = 32, NORMAL_MEMORY = 0x44 };
    *system_register(MPU_MAIR0) = NORMAL_MEMORY;
    *system_register(MPU_RBAR) = memory.start | READ_WRITE;
    *system_register(MPU_LIMIT) = (memory.end - GRANULE) | 1;
}

static extent region_around(uintptr_t address, extent mapping) {
    (void)address;
    return mapping;
}

#else

/* Here a region's size is a power of two, to which it is aligned. Its last eighths can be closed.
 */
static void open_region(extent memory) {
    enum { READ_WRITE = 3 << 24, NORMAL_MEMORY = 1 << 19 };
    const size_t bytes = memory.end - memory.start;
    const uint32_t size_code = 31 - (uint32_t)__builtin_clz(bytes - 1);
    const uint32_t closed = 0xff << (bytes >> (size_code - 2)) & 0xff;
    *system_register(MPU_RBAR) = memory.start;
    *system_register(MPU_LIMIT) = READ_WRITE | NORMAL_MEMORY | closed << 8 | size_code << 1 | 1;
}

static extent region_around(uintptr_t address, extent mapping) {
    for (size_t size = (size_t)1 << (31 - __builtin_clz(mapping.end - mapping.start));; size /= 2) {
        const uintptr_t start = address & ~(size - 1);
        if (start >= mapping.start && start + size <= mapping.end)
            return (extent){start, start + size};
    }
}

#endif

static void close_region(uint32_t number) {
    *system_register(MPU_RNR) = number;
    *system_register(MPU_LIMIT) = 0;
}

static void take_effect(void) {
    __asm__ volatile("dsb\n\tisb" : : : "memory");
}

bool guards_admit(uintptr_t address) {
    for (const extent *at = mappings; at < mappings + mapping_count; at++) {
        if (address < at->start || address >= at->end)
            continue;
        oldest_region = oldest_region % (regions - 1) + 1;
        close_region(oldest_region);
        open_region(region_around(address, *at));
        take_effect();
        return true;
    }
    return false;
}

static void start_mpu(void) {
    regions = *system_register(MPU_TYPE) >> 8 & 0xff;
    close_region(0);
    open_region((extent){(uintptr_t)program_start, (uintptr_t)program_end});
    *system_register(MPU_CTRL) = 1;
    take_effect();
}

uint8_t *platform_map_guarded(size_t bytes) {
    if (!regions)
        start_mpu();
    const size_t all = (uintptr_t)program_end - (uintptr_t)data_start;
    size_t offset = 0;
    for (size_t i = 0; i <= mapping_count && mapping_count < MAX_MAPPINGS; i++) {
        const size_t limit =
            i < mapping_count ? mappings[i].start - GUARD_BYTES - (uintptr_t)program_end : all;
        if (bytes < all && offset + bytes + (2 * GUARD_BYTES) <= limit) {
            uint8_t *start = (uint8_t *)program_end + offset + GUARD_BYTES;
            memmove(&mappings[i + 1], &mappings[i], (mapping_count++ - i) * sizeof *mappings);
            mappings[i] = (extent){(uintptr_t)start, (uintptr_t)start + bytes};
            take_effect();
            return start;
        }
        offset = mappings[i].end + GUARD_BYTES - (uintptr_t)program_end;
    }
    exit(WORKER_OUT_OF_MEMORY);
}

_Noreturn void platform_out_of_memory(const char *problem) {
    (void)problem;
    exit(WORKER_OUT_OF_MEMORY);
}

void platform_unmap_guarded(uint8_t *start, size_t bytes) {
    uint8_t *const end = start + bytes;
    size_t i = 0;
    while (mappings[i].end != (uintptr_t)end)
        i++;
    memmove(&mappings[i], &mappings[i + 1], (--mapping_count - i) * sizeof *mappings);
    for (uint32_t number = 1; number < regions; number++)
        close_region(number);
    take_effect();
}
