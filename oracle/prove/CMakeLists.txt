file(GLOB sources CONFIGURE_DEPENDS *.c)
target_sources(oracle PRIVATE ${sources})
