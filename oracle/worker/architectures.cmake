# The architectures that have workers, and how code under test is instrumented for the fuzzer.
set(EXACTQ_ARCHITECTURES x86_64 aarch64 armv7 s390x)
set(EXACTQ_TRIPLE_x86_64 x86_64-linux-gnu)
set(EXACTQ_TRIPLE_aarch64 aarch64-linux-gnu)
set(EXACTQ_TRIPLE_armv7 arm-linux-gnueabihf)
set(EXACTQ_TRIPLE_s390x s390x-linux-gnu)

string(REGEX REPLACE "^arm.*" armv7 EXACTQ_HOST_ARCHITECTURE "${CMAKE_SYSTEM_PROCESSOR}")

# For compiling only: at link time clang would ask for run-time libraries that it has for the host
# alone. The worker supplies the hooks, and a trap needs none.
set(EXACTQ_COVERAGE_FLAGS -fsanitize-coverage=inline-8bit-counters,trace-cmp)
set(EXACTQ_UBSAN_FLAGS -fsanitize=undefined,float-cast-overflow -fsanitize-trap=all)

# Gives the architecture's gcc if it can link a static program, or else nothing.
function(exactq_find_gcc architecture result)
  set(${result} "" PARENT_SCOPE)
  find_program(exactq_gcc ${EXACTQ_TRIPLE_${architecture}}-gcc NO_CACHE)
  if(exactq_gcc)
    execute_process(COMMAND ${exactq_gcc} -print-file-name=libc.a
                    OUTPUT_VARIABLE libc OUTPUT_STRIP_TRAILING_WHITESPACE)
    if(IS_ABSOLUTE "${libc}")
      set(${result} ${exactq_gcc} PARENT_SCOPE)
    endif()
  endif()
endfunction()
