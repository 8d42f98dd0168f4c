/* Plans one rescale as the library does, and runs its pipeline on a batch of equal elements. It is
 * only read as IR, by library.py, which stands in for the functions named proof_*. */
#include "isa/isa.h"
#include "plan/pipeline.h"

#define STAGE_NAME(name) #name,
static const char *const stage_names[] = {EXACTQ_STAGES(STAGE_NAME)};

bool proof_takes_stage(const char *name);
void proof_has_planned(void);
void proof_fills(void *tile, size_t count, int32_t x);
void proof_reads(const void *tile, size_t count);

extern const kernel_set PROVED_KERNELS;

const kernel_set *exactq_kernels_of(exactq_isa isa) {
    (void)isa;
    return &PROVED_KERNELS;
}

static void run_stages(const pipeline *p, const int32_t entry[COLUMNS], int32_t x) {
    const size_t count = p->kernels->batch;
    char tiles[2][4 * MAX_BATCH];
    proof_fills(tiles[0], count, x);

    stage_call call = {.count = count, .constants = &p->constants};
    call.at = (table_position){.cycle = MAX_BATCH, .run = MAX_BATCH, .left = MAX_BATCH};
    for (size_t c = 0; c < COLUMNS; c++)
        call.at.column[c] = &entry[c];
    for (size_t i = 0; i < p->stage_count; i++) {
        call.x = tiles[i % 2];
        call.y = tiles[1 - i % 2];
        p->kernels->stages[p->stages[i]](&call);
    }
    proof_reads(call.y, count);
}

static exactq_type type_of(int32_t bits) {
    return bits == 32 ? EXACTQ_I32 : bits == 16 ? EXACTQ_I16 : EXACTQ_I8;
}

static __attribute__((used)) int32_t rescale(int32_t x, int32_t zero_point, int32_t bias,
                                             int32_t multiplier, int32_t shift,
                                             int32_t out_zero_point, int32_t min, int32_t max,
                                             int32_t in_bits, int32_t out_bits, int32_t has_bias,
                                             int32_t run, int32_t rounds_twice, int32_t ties_away) {
    const variant dialect = {.plan = exactq_plan_fixed_point,
                             .factor = exactq_given_factor,
                             .rounds_twice = rounds_twice,
                             .ties_away = ties_away};
    const job j = {.desc = {.op = EXACTQ_RESCALE,
                            .in = type_of(in_bits),
                            .out = type_of(out_bits),
                            .isa = EXACTQ_ISA_SCALAR, /* exactq_kernels_of, above, ignores it */
                            .param_count = 1,
                            .multiplier = &multiplier,
                            .shift = &shift,
                            .zero_point = &zero_point,
                            .zero_point_count = 1,
                            .bias = has_bias ? &bias : NULL,
                            .bias_count = has_bias,
                            .out_zero_point = out_zero_point,
                            .clamp = true,
                            .out_min = min,
                            .out_max = max},
                   .variant = &dialect,
                   .in = exactq_type_info(type_of(in_bits)),
                   .out = exactq_type_info(type_of(out_bits)),
                   .has_wide_difference = has_bias,
                   .shape = {.run = run}};
    pipeline p;
    exactq_make_pipeline(&j, &p);
    for (size_t i = 0; i < p.stage_count; i++)
        if (!proof_takes_stage(stage_names[p.stages[i]]))
            return 0;
    proof_has_planned();

    int32_t entry[COLUMNS] = {0};
    p.derive(&j, 0, entry);
    run_stages(&p, entry, x);
    return 0;
}
