pkg_check_modules(MPFR REQUIRED IMPORTED_TARGET mpfr)

file(GLOB sources CONFIGURE_DEPENDS *.c ops/*.c layers/*.c blocks/*.c)
add_library(exactq_reference STATIC ${sources})
target_include_directories(exactq_reference PUBLIC include PRIVATE .)
target_link_libraries(exactq_reference PRIVATE PkgConfig::MPFR m)
