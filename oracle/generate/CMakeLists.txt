file(GLOB sources CONFIGURE_DEPENDS *.c layers/*.c blocks/*.c)
target_sources(oracle PRIVATE ${sources})
