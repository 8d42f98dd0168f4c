pkg_check_modules(LIBXML REQUIRED IMPORTED_TARGET GLOBAL libxml-2.0)

file(GLOB sources CONFIGURE_DEPENDS *.c identify/*.c layers/*.c blocks/*.c)
target_sources(oracle PRIVATE ${sources})
target_link_libraries(oracle PRIVATE PkgConfig::LIBXML)
