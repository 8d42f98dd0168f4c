/* A worker that serves libexactq on standard input and output. */
#include "worker/coverage.h"
#include "worker/serve.h"

int main(void) {
    server self = server_create();
    self.on.run = run_library;
    self.collect = coverage_collect;
    for (exactq_isa isa = EXACTQ_ISA_SCALAR; exactq_isa_name(isa); isa++)
        if (exactq_isa_available(isa))
            self.hello.isas |= EXACTQ_BIT(isa);
    return server_run(&self);
}
