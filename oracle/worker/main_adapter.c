/* A worker that serves the user's kernel that it is linked with. */
#include "worker/coverage.h"
#include "worker/serve.h"

int main(void) {
    server self = server_create();
    self.collect = coverage_collect;
    server_adopt(&self, &exactq_kernel);
    return server_run(&self);
}
