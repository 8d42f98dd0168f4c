/* A user's shared object. A copy of this process loads it and becomes its worker. */
#include "target/kinds.h"
#include "worker/serve.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int serve_shared_object(const char *path) {
    server self = server_create();
    void *object = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    const exactq_adapter *adapter = object ? dlsym(object, "exactq_kernel") : NULL;
    if (adapter)
        server_adopt(&self, adapter);
    else
        (void)snprintf(self.hello.problem, sizeof self.hello.problem, "%s",
                       object ? "it does not export exactq_kernel, as exactq/adapter.h describes"
                              : dlerror());
    int status = server_run(&self);
    (void)fflush(NULL);
    return status;
}

target *target_open_kernel(const char *shared_object, message *error) {
    /* Given a bare name, dlopen would search the library path instead of this folder. */
    char path[PATH_MAX];
    if (!realpath(shared_object, path)) {
        message_set(error, "%s: %s", shared_object, strerror(errno));
        return NULL;
    }
    target *self = open_worker(shared_object, EXACTQ_ISA_BEST,
                               launch_function(serve_shared_object, path), error);
    if (self)
        self->flag = "--kernel";
    return self;
}
