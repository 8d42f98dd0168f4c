file(GLOB sources CONFIGURE_DEPENDS *.c sweep/*.c)
target_sources(oracle PRIVATE ${sources})
