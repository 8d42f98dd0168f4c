pkg_check_modules(LIBXML REQUIRED IMPORTED_TARGET GLOBAL libxml-2.0)

file(GLOB sources CONFIGURE_DEPENDS *.c identify/*.c)
target_sources(oracle PRIVATE ${sources})
target_link_libraries(oracle PRIVATE PkgConfig::LIBXML)

# The program's target does not exist yet.
file(GLOB cli_sources CONFIGURE_DEPENDS cli/*.c)
cmake_language(EVAL CODE
  "cmake_language(DEFER DIRECTORY .. CALL target_sources exactq_cli PRIVATE [[${cli_sources}]])")
