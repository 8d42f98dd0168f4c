/* The arithmetic behind the Python package's model commands. A request is a line of JSON, followed
 * by as many `bytes` of tensors as it names, in the host's order. So is a reply, in which a refusal
 * is an `error`. `ask` names one of the functions below. */
#include "case/json_values.h"
#include "case/names.h"
#include "cli/cli.h"
#include "model/model.h"
#include "prove/sets.h"

#include <stdlib.h>
#include <string.h>

typedef struct server {
    const invocation *given;
    model_layer layer;
    ref_result theirs; /* what `judge` was last shown */
    target *kernel;    /* NULL until it is needed */
    const json_t *request;
    const char *data;
    size_t size;
    ref_result result; /* its `y` follows the reply */
    message error;
} server;

static const json_t *item(const server *self, const char *key) {
    return json_object_get(self->request, key);
}

static json_t *list_runtimes(server *self) {
    (void)self;
    json_t *names = json_array();
    for (size_t i = 0; ref_runtime_at(i); i++)
        json_array_append_new(names, json_string(ref_runtime_at(i)->name));
    return json_pack("{s:o}", "runtimes", names);
}

/* Takes the layer that the requests after it are about. */
static json_t *load(server *self) {
    model_layer *layer = &self->layer;
    layer_free(layer);
    result_free(&self->theirs);
    if (!layer_read(self->request, self->data, self->size, layer, &self->error))
        return NULL;
    const ref_variant *accepted = layer->call.variant;
    const ref_shape shape = ref_output_shape(&layer->call);
    json_t *sizes = json_array(), *dialects = json_object();
    for (size_t i = 0; i < shape.rank; i++)
        json_array_append_new(sizes, json_integer((json_int_t)shape.dims[i]));
    for (size_t i = 0; ref_runtime_at(i); i++)
        if (layer_use_runtime(layer, ref_runtime_at(i)))
            json_object_set_new(dialects, ref_runtime_at(i)->name,
                                json_string(layer->call.variant->dialect));
    layer_use(layer, accepted);
    return json_pack("{s:o, s:o}", "shape", sizes, "dialects", dialects);
}

static bool use_dialect(server *self) {
    const char *name = NULL;
    const ref_variant *variant = NULL, *before = self->layer.call.variant;
    if (!read_text(self->request, "dialect", &name, &self->error) ||
        !dialect_from_name("dialect", self->layer.call.op, name, &variant, &self->error))
        return false;
    if (layer_use(&self->layer, variant))
        return true;
    call_check(&self->layer.call, 0, &self->error);
    layer_use(&self->layer, before);
    return false;
}

static json_t *evaluate(server *self) {
    if (!use_dialect(self))
        return NULL;
    self->result = layer_allocate_result(&self->layer);
    layer_evaluate(&self->layer, &self->result, NULL);
    ref_result parameters = self->result;
    parameters.y = (ref_tensor){0};
    return result_to_json(&self->layer.call, &parameters);
}

static json_t *check_domain(server *self) {
    return use_dialect(self) ? json_pack("{s:b}", "in_domain", layer_in_domain(&self->layer))
                             : NULL;
}

/* The data is their `y`. Their other results, if they have any, are keys of the request. */
static json_t *judge(server *self) {
    ref_result *theirs = &self->theirs;
    result_free(theirs);
    *theirs = layer_allocate_result(&self->layer);
    const size_t size = ref_bytes(theirs->y.type, theirs->y.count);
    bool valid = self->size == size ||
                 message_fail(&self->error, "y: needs %zu bytes, but has %zu", size, self->size);
    for (ref_field slot = 0; valid && slot < REF_X; slot++) {
        const char *key = ref_field_of(slot)->name;
        if (item(self, key) && theirs->slots[slot].data) {
            valid = read_tensor(self->request, key, &theirs->slots[slot], &self->error);
        } else {
            free(theirs->slots[slot].data);
            theirs->slots[slot] = (ref_tensor){0};
        }
    }
    if (!valid)
        return NULL;
    memcpy(theirs->y.data, self->data, size);
    return json_pack("{s:o}", "matches", layer_matches(&self->layer, theirs));
}

static json_t *explain(server *self) {
    if (!self->theirs.y.data) {
        message_set(&self->error, "nothing has been judged");
        return NULL;
    }
    json_t *reply = layer_mismatch(&self->layer, &self->theirs, item(self, "preferred"),
                                   json_is_true(item(self, "with_case")));
    layer_free(&self->layer);
    return reply;
}

static json_t *derive(server *self) {
    return use_dialect(self) ? layer_parameters(&self->layer) : NULL;
}

static json_t *find_hazards(server *self) {
    return use_dialect(self) ? json_pack("{s:o}", "hazards",
                                         layer_hazards(&self->layer, item(self, "bias_scale")))
                             : NULL;
}

static const char *objection_to(const target *kernel, const ref_call *call) {
    message why;
    if (!can_sweep(call->op, call->in, &why))
        return "in";
    if (!can_sweep_dialect(call->variant, &why) ||
        !target_has_kernels(kernel, call->op, call->variant, &why))
        return "dialect";
    return target_skips(kernel, call, &why) ? support_objection(&kernel->supports, call) : NULL;
}

/* Names the field, if there is one, for which `prove` cannot give the target a case's parameters.
 */
static json_t *offer(server *self) {
    if (!self->kernel)
        self->kernel = cli_open_target(self->given, &self->error);
    if (!self->kernel)
        return NULL;
    ref_call call;
    const bool is_accepted = call_from_json(item(self, "case"), &call, &(message){""});
    json_t *reply = json_pack("{s:s?}", "objection",
                              is_accepted ? objection_to(self->kernel, &call) : "dialect");
    call_free(&call);
    return reply;
}

static json_t *answer(server *self) {
    static const struct {
        const char *name;
        json_t *(*answer)(server *self);
        bool needs_layer;
    } asks[] = {
        {"runtimes", list_runtimes, false},
        {"load", load, false},
        {"evaluate", evaluate, true},
        {"domain", check_domain, true},
        {"judge", judge, true},
        {"explain", explain, true},
        {"derive", derive, true},
        {"hazards", find_hazards, true},
        {"offer", offer, false},
    };
    const char *ask = json_string_value(item(self, "ask"));
    for (size_t i = 0; ask && i < sizeof asks / sizeof *asks; i++)
        if (strcmp(ask, asks[i].name) == 0 && (self->layer.call.variant || !asks[i].needs_layer))
            return asks[i].answer(self);
    message_set(&self->error, "ask: unknown, or no layer is loaded");
    return NULL;
}

static void send_reply(server *self, json_t *reply) {
    const size_t size = ref_bytes(self->result.y.type, self->result.y.count);
    if (!reply)
        reply = json_pack("{s:o}", "error", cli_json_text(self->error.text));
    json_object_set_new(reply, "bytes", json_integer((json_int_t)size));
    if (json_write_line(stdout, reply) && size > 0 && fwrite(self->result.y.data, size, 1, stdout))
        fflush(stdout);
    result_free(&self->result);
}

static bool serve_line(server *self, const char *line, size_t length) {
    json_t *request = json_from_text(line, length, &self->error);
    self->request = request;
    bool valid = request && read_size(item(self, "bytes"), "bytes", &self->size, &self->error);
    char *data = allocate(valid ? self->size : 0, 1);
    valid = valid && (fread(data, 1, self->size, stdin) == self->size ||
                      message_fail(&self->error, "the request is cut short"));
    self->data = data;
    if (valid)
        send_reply(self, answer(self));
    free(data);
    json_decref(request);
    return valid;
}

static int run(const invocation *given) {
    server self = {.given = given};
    char *line = NULL;
    size_t room = 0;
    bool valid = true;
    for (ssize_t length = 0; valid && (length = getline(&line, &room, stdin)) > 0;)
        valid = serve_line(&self, line, (size_t)length);
    free(line);
    layer_free(&self.layer);
    result_free(&self.theirs);
    if (self.kernel)
        target_close(self.kernel);
    return valid ? EXIT_AGREE : cli_fail("%s", self.error.text);
}

const command serve_layers_command = {
    .name = "serve-layers",
    .summary = "Answer the Python package's requests about a model's layers",
    .arguments = "",
    .details = "It is for that package alone, and may change in any release.",
    .example = "exactq explain model.tflite dump.npz",
    .is_internal = true,
    .takes = TAKES_JSON | TAKES_TARGET,
    .run = run,
};
