# Debian's cross gcc, or clang on top of its libraries. -DCMAKE_C_COMPILER=clang-19 also works.
set(CMAKE_SYSTEM_NAME Linux)
include(${CMAKE_CURRENT_LIST_DIR}/../../targets.cmake)
set(CMAKE_C_COMPILER_TARGET ${exactq_architecture_${CMAKE_SYSTEM_PROCESSOR}_triple})
set(CMAKE_CROSSCOMPILING_EMULATOR ${exactq_architecture_${CMAKE_SYSTEM_PROCESSOR}_emulator}
                                  -L /usr/${CMAKE_C_COMPILER_TARGET})
list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES EXACTQ_WORKER)

if(NOT CMAKE_C_COMPILER)
  if(EXACTQ_WORKER MATCHES "^(clang|fuzz)$" OR exactq_architecture_${CMAKE_SYSTEM_PROCESSOR}_compiler)
    find_program(CMAKE_C_COMPILER NAMES clang-19 clang REQUIRED)
  else()
    set(CMAKE_C_COMPILER ${CMAKE_C_COMPILER_TARGET}-gcc)
  endif()
endif()
