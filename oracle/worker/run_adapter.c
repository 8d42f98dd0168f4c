/* The backend that calls a user's kernel, asking of it only what its adapter declares. */
#include "worker/stage.h"

#include <stdalign.h>
#include <string.h>

static void drop_undeclared_modifiers(modifiers *how, uint32_t takes) {
    if (!(takes & EXACTQ_TAKES_IN_PLACE))
        how->in_place = false;
    if (!(takes & EXACTQ_TAKES_ANY_FLOAT_MODE)) {
        how->rounding = 0;
        how->flush_to_zero = how->traps = how->sticky_flags = false;
    }
}

static void describe_channels(exactq_call *call, uint32_t takes) {
    exactq_desc *desc = &call->desc;
    for (size_t i = 0; i < call->axis_count; i++)
        if (call->axes[i] < 0 && !(takes & EXACTQ_TAKES_NEGATIVE_AXIS))
            call->axes[i] += (int32_t)desc->rank;
    call->outer = call->channels = 1;
    call->inner = call->count;
    if (desc->layout == EXACTQ_PER_TENSOR)
        return;
    if (desc->layout == EXACTQ_IHWC)
        desc->axis = 3;
    desc->layout = EXACTQ_PER_AXIS;
    size_t axis = (size_t)(desc->axis < 0 ? desc->axis + (int)desc->rank : desc->axis);
    if (!(takes & EXACTQ_TAKES_NEGATIVE_AXIS))
        desc->axis = (int)axis;
    call->channels = desc->shape[axis];
    call->inner = 1;
    for (size_t i = 0; i < axis; i++)
        call->outer *= desc->shape[i];
    for (size_t i = axis + 1; i < desc->rank; i++)
        call->inner *= desc->shape[i];
}

typedef struct adapted_call {
    exactq_call call;
    stage *on;
} adapted_call;

static bool run_adapted_call(void *context) {
    const adapted_call *adapted = context;
    stage *self = adapted->on;
    stage_enter(self);
    if (!self->adapter->run(&adapted->call))
        answer_set(self->reply, OUTCOME_SKIPPED, "the adapter's run returned false");
    stage_leave(self);
    return self->reply->outcome == OUTCOME_ANSWERED;
}

/* No one fill differs from every right answer, so an unwritten output needs two to show. */
static void refill_outputs(const job *task, tensors data) {
    memset(data.y, (uint8_t)~STAGE_FILL, packed_bytes(task->out_bits, task->call.y_count));
    if (data.scales && task->kind == JOB_BLOCK_QUANTIZE)
        memset(data.scales, (uint8_t)~STAGE_FILL, task->call.blocks.scale_count);
}

void run_adapter(stage *self) {
    drop_undeclared_modifiers(&self->task.how, self->adapter->takes);
    tensors data = stage_tensors(self);
    adapted_call adapted = {stage_call(self), self};
    adapted.call.x = data.x;
    adapted.call.w = data.w;
    adapted.call.y = data.y;
    adapted.call.scales = data.scales;
    adapted.call.count = job_element_count(&self->task);
    describe_channels(&adapted.call, self->adapter->takes);
    if (self->task.kind == JOB_SWEEP) {
        stage_sweep(self, &(sweep_kernel){data.x, data.y, run_adapted_call, &adapted});
        return;
    }
    if (self->task.how.guard_before && data.y != data.x)
        refill_outputs(&self->task, data);
    const size_t choices = job_result_count(&self->task);
    if (choices)
        adapted.call.chosen = stage_output(self, BUFFER_PARAMS, choices * sizeof(exactq_params),
                                           alignof(exactq_params));
    if (choices && job_has_blocks(&self->task) &&
        !(self->adapter->takes & EXACTQ_TAKES_NO_TENSOR_SCALE))
        adapted.call.chosen->scale = adapted.call.blocks.tensor_scale =
            self->task.usual_tensor_scale;
    if (!run_adapted_call(&adapted))
        return;
    stage_take_outputs(self, data);
    for (size_t i = 0; i < choices; i++)
        self->reply->params[i] = derived_from(&adapted.call.chosen[i]);
}
