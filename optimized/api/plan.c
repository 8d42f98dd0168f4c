/* Plans: a pipeline and its table, in the caller's memory. */
#include "isa/fp_mode.h"
#include "isa/isa.h"
#include "plan/execute.h"
#include "plan/tabulate.h"
#include "plan/validate.h"

struct exactq_plan {
    pipeline pipeline;
    geometry shape;
    table table; /* with several groups, it holds one after another, and does not wrap */
    _Alignas(TABLE_ALIGNMENT) int32_t memory[]; /* the table, and then any output_table */
};

/* Checks the job, and that its plan fits in `room` bytes. */
static exactq_status measure(const exactq_desc *desc, size_t room, job *j, table *form,
                             size_t *bytes) {
    const exactq_status status = exactq_check_job(desc, j);
    if (status != EXACTQ_OK)
        return status;
    const geometry *shape = &j->shape;
    *form = exactq_table_form(columns_of(j), shape->groups * shape->period, shape->run,
                              shape->groups == 1);
    const uint64_t needed = TABLE_ALIGNMENT - 1 + sizeof(exactq_plan) +
                            form->words * sizeof(int32_t) +
                            (is_worth_tabulating(j) ? sizeof(output_table) : 0);
    if (needed > room)
        return EXACTQ_ERROR_PLAN_MEMORY;
    *bytes = (size_t)needed;
    return EXACTQ_OK;
}

exactq_status exactq_plan_size(const exactq_desc *desc, size_t *bytes) {
    if (!bytes)
        return EXACTQ_ERROR_NULL;
    job j;
    table form;
    const fp_mode callers = fp_enter();
    const exactq_status status = measure(desc, PTRDIFF_MAX, &j, &form, bytes);
    fp_leave(callers);
    return status;
}

static exactq_status init(const exactq_desc *desc, char *memory, size_t bytes,
                          const exactq_plan **result) {
    job j;
    table form;
    size_t needed;
    const exactq_status status = measure(desc, bytes, &j, &form, &needed);
    if (status != EXACTQ_OK)
        return status;

    exactq_plan *plan = (void *)(memory + (0 - (uintptr_t)memory) % TABLE_ALIGNMENT);
    plan->shape = j.shape;
    plan->table = form;
    exactq_make_pipeline(&j, &plan->pipeline);
    if (!is_binary(&plan->pipeline))
        exactq_table_derive(&plan->table, plan->memory, &j, 0, &plan->pipeline);
    if (is_worth_tabulating(&j))
        exactq_tabulate(&j, &plan->pipeline, (void *)(plan->memory + form.words));
    *result = plan;
    return EXACTQ_OK;
}

exactq_status exactq_plan_init(const exactq_desc *desc, void *memory, size_t bytes,
                               const exactq_plan **plan) {
    if (!memory || !plan)
        return EXACTQ_ERROR_NULL;
    const fp_mode callers = fp_enter();
    const exactq_status status = init(desc, memory, bytes, plan);
    fp_leave(callers);
    return status;
}

/* Runs part of one group, and returns where it stopped. Short lines are done together, from a copy
 * of their table that wraps. */
__attribute__((noinline)) static size_t run_in_group(const exactq_plan *plan, const execution *e,
                                                     span range) {
    const geometry *shape = &plan->shape;
    const size_t group = exactq_group_at(shape, range.begin);
    table_position start =
        position_after(plan->table.start, group * shape->period * plan->table.copies);

    _Alignas(TABLE_ALIGNMENT) int32_t memory[WINDOW_WORDS];
    span whole = exactq_group_span(shape, group);
    if (shape->lines > 1 && shape->period <= WINDOW) {
        table wrapping = exactq_table_form(plan->table.columns, shape->period, shape->run, true);
        exactq_table_copy(&wrapping, memory, &start);
        start = wrapping.start;
    } else {
        whole.begin = range.begin - range.begin % shape->line_length;
        whole.end = whole.begin + shape->line_length;
    }
    range.end = min_size(range.end, whole.end);
    exactq_execute(e, &start, whole.begin, range);
    return range.end;
}

static bool is_cut(const exactq_plan *plan, size_t element) {
    return element == plan->shape.elements || (element & (exactq_plan_granule(plan) - 1)) == 0;
}

exactq_status exactq_run_binary_range(const exactq_plan *plan, const void *x, const void *w,
                                      void *y, size_t begin, size_t end) {
    if (!plan)
        return EXACTQ_ERROR_NULL;
    if (begin > end || end > plan->shape.elements || !is_cut(plan, begin) || !is_cut(plan, end))
        return EXACTQ_ERROR_RANGE;
    const pipeline *p = &plan->pipeline;
    if (w && !is_binary(p))
        return EXACTQ_ERROR_W;
    exactq_status status = exactq_check_buffers(x, p->in_bits, y, p->out_bits, &plan->shape);
    if (status != EXACTQ_OK)
        return status;

    const execution e = {p, &plan->shape, x, y, 0};
    const fp_mode callers = fp_enter();
    if (is_binary(p)) {
        status = exactq_execute_binary(&e, w, (span){begin, end});
    } else if (plan->shape.groups == 1) {
        exactq_execute(&e, &plan->table.start, 0, (span){begin, end});
    } else {
        while (begin < end)
            begin = run_in_group(plan, &e, (span){begin, end});
    }
    finish_execution(&e);
    fp_leave(callers);
    return status;
}

exactq_status exactq_run_binary(const exactq_plan *plan, const void *x, const void *w, void *y) {
    return plan ? exactq_run_binary_range(plan, x, w, y, 0, plan->shape.elements)
                : EXACTQ_ERROR_NULL;
}

exactq_status exactq_run_range(const exactq_plan *plan, const void *x, void *y, size_t begin,
                               size_t end) {
    return exactq_run_binary_range(plan, x, NULL, y, begin, end);
}

exactq_status exactq_run(const exactq_plan *plan, const void *x, void *y) {
    return exactq_run_binary(plan, x, NULL, y);
}

size_t exactq_plan_granule(const exactq_plan *plan) {
    if (!plan)
        return 1;
    const pipeline *p = &plan->pipeline;
    return min_size(p->in_bits, p->out_bits) < 8 ? 2 * p->constants.per_nibble : 1;
}

exactq_isa exactq_plan_isa(const exactq_plan *plan) {
    return plan ? plan->pipeline.isa : EXACTQ_ISA_BEST;
}

static size_t append(char *name, size_t capacity, size_t length, const char *text) {
    for (; *text && length + 1 < capacity; text++)
        name[length++] = *text;
    return length;
}

const char *exactq_plan_kernel(const exactq_plan *plan, char *name, size_t capacity) {
#define STAGE_NAME(stage) #stage,
    static const char *const stage_names[] = {EXACTQ_STAGES(STAGE_NAME)};
    static const char *const binary_names[] = {EXACTQ_BINARY_KERNELS(STAGE_NAME)};
    if (!name || capacity == 0)
        return name;
    name[0] = '\0';
    if (!plan)
        return name;
    const pipeline *p = &plan->pipeline;
    size_t length = append(name, capacity, 0, exactq_isa_name(p->isa));
    if (p->kernels != exactq_kernels_of(p->isa))
        length = append(name, capacity, length, "-vfp");
    length = append(name, capacity, length, "/");
    if (is_binary(p))
        length = append(name, capacity, length, binary_names[p->binary.kernel]);
    for (size_t i = 0; i < p->stage_count; i++) {
        length = append(name, capacity, length, i == 0 ? "" : "+");
        length = append(name, capacity, length, stage_names[p->stages[i]]);
    }
    name[length] = '\0';
    return name;
}
