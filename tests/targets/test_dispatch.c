/* test_dispatch ARCHITECTURE WORKER: steps qemu's CPU down, and asserts the kernels chosen. */
#include "probe.h"
#include "target/kinds.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define BOARD(name)                                                                                \
    "qemu-system-arm -M " name " -display none -monitor none -serial none -semihosting -kernel"
#define RVV "qemu-riscv64 -cpu rv64,v=true,vext_spec=v1.0,vlen="

static const struct {
    const char *architecture, *emulator;
    exactq_isa best, lacking;
} cpus[] = {
    {"x86_64", "qemu-x86_64 -cpu Haswell", EXACTQ_ISA_AVX2, EXACTQ_ISA_AVX512},
    {"x86_64", "qemu-x86_64 -cpu Haswell,fma=off", EXACTQ_ISA_SSE41, EXACTQ_ISA_AVX2},
    {"x86_64", "qemu-x86_64 -cpu Haswell,xsave=off", EXACTQ_ISA_SSE41, EXACTQ_ISA_AVX2},
    {"x86_64", "qemu-x86_64 -cpu SandyBridge", EXACTQ_ISA_SSE41, EXACTQ_ISA_AVX2},
    {"x86_64", "qemu-x86_64 -cpu Nehalem", EXACTQ_ISA_SSE41, EXACTQ_ISA_AVX2},
    {"x86_64", "qemu-x86_64 -cpu qemu64", EXACTQ_ISA_SCALAR, EXACTQ_ISA_SSE41},
    {"aarch64", "qemu-aarch64 -cpu max", EXACTQ_ISA_NEON, EXACTQ_ISA_ARMV7},
    {"aarch64", "qemu-aarch64 -cpu neoverse-n1", EXACTQ_ISA_NEON, EXACTQ_ISA_ARMV7},
    {"aarch64", "qemu-aarch64 -cpu cortex-a53", EXACTQ_ISA_NEON, EXACTQ_ISA_ARMV7},
    {"armv7", "qemu-arm -cpu cortex-a15", EXACTQ_ISA_ARMV7, EXACTQ_ISA_NEON},
    {"armv7", "qemu-arm -cpu cortex-a9", EXACTQ_ISA_ARMV7, EXACTQ_ISA_NEON},
    {"armv7", "qemu-arm -cpu cortex-r5f", EXACTQ_ISA_SCALAR, EXACTQ_ISA_ARMV7},
    {"s390x", "qemu-s390x -cpu qemu", EXACTQ_ISA_Z15, EXACTQ_ISA_NEON},
    {"s390x", "qemu-s390x -cpu qemu,vxeh2=off", EXACTQ_ISA_Z14, EXACTQ_ISA_Z15},
    {"s390x", "qemu-s390x -cpu qemu,vxeh2=off,vxeh=off", EXACTQ_ISA_SCALAR, EXACTQ_ISA_Z14},
    {"s390x", "qemu-s390x -cpu qemu,vxeh2=off,vxeh=off,vx=off", EXACTQ_ISA_SCALAR, EXACTQ_ISA_Z14},
    {"cortex-m4", BOARD("mps2-an386"), EXACTQ_ISA_CORTEX_M4, EXACTQ_ISA_HELIUM},
    {"cortex-m55", BOARD("mps3-an547"), EXACTQ_ISA_HELIUM, EXACTQ_ISA_CORTEX_M4},
    {"riscv64", RVV "128", EXACTQ_ISA_RVV, EXACTQ_ISA_NEON},
    {"riscv64", RVV "256", EXACTQ_ISA_RVV, EXACTQ_ISA_NEON},
    {"riscv64", RVV "1024", EXACTQ_ISA_RVV, EXACTQ_ISA_NEON},
    {"riscv64", "qemu-riscv64 -cpu rv64", EXACTQ_ISA_SCALAR, EXACTQ_ISA_RVV},
};

static const char *architecture, *worker;

static void assert_quantizes_with(target *on, exactq_isa isa) {
    ref_call call = {.op = REF_QUANTIZE,
                     .variant = ref_variant_named(REF_QUANTIZE, "onnx"),
                     .in = REF_F32,
                     .out = REF_I8,
                     .shape = {1, {200}}};
    call_allocate(&call);
    ref_put(&call.scale, 0, 0.75);
    for (size_t i = 0; i < 200; i++)
        ref_put(&call.x, i, ((double)i - 100) * 1.125);
    assert_agrees(on, &call, NULL);
    call_free(&call);
    on->kernel[strcspn(on->kernel, "/")] = '\0';
    assert_string_equal(on->kernel, exactq_isa_name(isa));
}

/* Verifies: LIB-3 */
static void each_cpu_gets_its_best_kernels_and_no_better(void **state) {
    (void)state;
    size_t tried = 0;
    for (size_t i = 0; i < sizeof cpus / sizeof *cpus; i++) {
        if (strcmp(cpus[i].architecture, architecture) != 0)
            continue;
        print_message("%s\n", cpus[i].emulator);
        message command;
        message error;
        message_set(&command, "exec %s \"$1\" 2>/dev/null", cpus[i].emulator);
        launch start = launch_command(command.text, worker);
        target *best = must_open(open_worker("best", EXACTQ_ISA_BEST, start, &error), &error);
        assert_quantizes_with(best, cpus[i].best);
        assert_works(best);
        target_close(best);
        start = launch_command(command.text, worker);
        assert_null(open_worker("lacking", cpus[i].lacking, start, &error));
        assert_contains(error.text, "CPU cannot run");
        tried++;
    }
    /* Firmware is built for one CPU. */
    assert_true(tried >= (strstr(architecture, "cortex-m") ? 1 : 3));
}

int main(int count, char **arguments) {
    if (count != 3)
        return EXIT_FAILURE;
    architecture = arguments[1];
    worker = arguments[2];
    if (access(worker, X_OK) != 0) {
        printf("not run: there is no %s worker; `exactq targets` names the packages\n",
               architecture);
        return target_is_required(&(target_listing){.name = architecture}) ? EXIT_FAILURE
                                                                           : EXIT_SKIPPED;
    }
    need_target(foreign_target()); /* which is to say, qemu */
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_cpu_gets_its_best_kernels_and_no_better)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
