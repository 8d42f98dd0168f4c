# Debian's bare-metal gcc with picolibc, for programs that run on qemu's boards. clang can compile
# in its place, with -DCMAKE_C_COMPILER=clang-19, and gcc then still links.
set(CMAKE_SYSTEM_NAME Generic)
include(${CMAKE_CURRENT_LIST_DIR}/../../targets.cmake)
set(exactq_row exactq_architecture_${CMAKE_SYSTEM_PROCESSOR})
set(CMAKE_C_COMPILER_TARGET ${${exactq_row}_triple})
set(CMAKE_CROSSCOMPILING_EMULATOR ${${exactq_row}_emulator})
set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES EXACTQ_WORKER)

if(NOT CMAKE_C_COMPILER)
  if(EXACTQ_WORKER MATCHES "^(clang|fuzz)$")
    find_program(CMAKE_C_COMPILER NAMES clang-19 clang REQUIRED)
  else()
    set(CMAKE_C_COMPILER ${CMAKE_C_COMPILER_TARGET}-gcc)
  endif()
endif()

# The flags go into the rules, so that they hold whatever CMAKE_C_FLAGS is set to.
set(exactq_compiler gcc)
if(CMAKE_C_COMPILER MATCHES "clang[^/]*$")
  set(exactq_compiler clang)
endif()
string(JOIN " " CMAKE_C_COMPILE_OBJECT <CMAKE_C_COMPILER> ${${exactq_row}_flags}
       ${${exactq_row}_${exactq_compiler}_flags} "<DEFINES> <INCLUDES> <FLAGS> -o <OBJECT> -c <SOURCE>")
string(JOIN " " CMAKE_C_LINK_EXECUTABLE ${CMAKE_C_COMPILER_TARGET}-gcc ${${exactq_row}_flags}
       ${${exactq_row}_gcc_flags} ${${exactq_row}_link_flags}
       "<LINK_FLAGS> <OBJECTS> -o <TARGET> <LINK_LIBRARIES>")
