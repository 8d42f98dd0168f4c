file(GLOB sources CONFIGURE_DEPENDS *.c sweep/*.c)
target_sources(oracle PRIVATE ${sources})
target_sources(exactq_cli PRIVATE cli/options.c cli/verdict.c)
