file(GLOB sources CONFIGURE_DEPENDS *.c layers/*.c)
target_sources(oracle PRIVATE ${sources})
