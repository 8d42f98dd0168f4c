# Debian's cross gcc, or clang on top of its libraries. -DCMAKE_C_COMPILER=clang-19 also works.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_C_COMPILER_TARGET ${EXACTQ_TRIPLE})
list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES EXACTQ_WORKER)

if(NOT CMAKE_C_COMPILER)
  if(EXACTQ_WORKER MATCHES "^(clang|fuzz)$")
    find_program(CMAKE_C_COMPILER NAMES clang-19 clang REQUIRED)
  else()
    set(CMAKE_C_COMPILER ${EXACTQ_TRIPLE}-gcc)
  endif()
endif()
