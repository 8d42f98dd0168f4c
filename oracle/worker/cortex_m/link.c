/* The link to the host, through semihosting. picolibc's streams write to the emulator's console,
 * which is standard error, so what a kernel prints stays off the link. */
#include "worker/platform.h"

#include <semihost.h>

static int from_host, to_host;

void platform_open_link(void) {
    from_host = sys_semihost_open(":tt", SH_OPEN_R_B);
    to_host = sys_semihost_open(":tt", SH_OPEN_W_B);
}

static bool transfer(int file, uint8_t *bytes, size_t count, bool writing) {
    while (count) {
        const size_t left = writing ? sys_semihost_write(file, bytes, count)
                                    : sys_semihost_read(file, bytes, count);
        if (left >= count)
            return false;
        bytes += count - left;
        count = left;
    }
    return true;
}

bool platform_read(void *bytes, size_t count) {
    return transfer(from_host, bytes, count, false);
}

bool platform_write(const void *bytes, size_t count) {
    return transfer(to_host, (uint8_t *)bytes, count, true);
}
