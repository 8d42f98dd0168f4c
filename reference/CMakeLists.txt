pkg_check_modules(MPFR REQUIRED IMPORTED_TARGET mpfr)

add_library(exactq_reference STATIC
  catalog.c choose.c evaluate.c indexing.c number.c quantize.c refusal.c requantize.c storage.c
  types.c)
target_include_directories(exactq_reference PUBLIC include)
target_link_libraries(exactq_reference PRIVATE PkgConfig::MPFR m)
