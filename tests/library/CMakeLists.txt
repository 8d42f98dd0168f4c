set(library ${PROJECT_SOURCE_DIR}/optimized)
set(includes ${library} ${library}/include)

exactq_c_test(calls)
exactq_c_test(choosing)
exactq_c_test(refusals)
exactq_c_test(versions)
exactq_c_test(stand_ins)
target_include_directories(test_library_stand_ins PRIVATE ${includes})
target_link_options(test_library_stand_ins PRIVATE -Wl,--wrap=exactq_kernels_of)
exactq_c_test(reciprocal LONG)
target_include_directories(test_library_reciprocal PRIVATE ${includes})

include(../foreign/foreign.cmake)
exactq_foreign_test(calls SKIP large_outputs) # slow there, and only x86 streams
exactq_foreign_test(choosing)
exactq_foreign_test(refusals)
exactq_foreign_test(versions)

# One static program an ISA tests its primitives. It exits with 77 on a CPU that lacks the ISA.
function(register_primitives isa)
  exactq_register_test(primitives_${isa} FALSE ${ARGN})
  set_tests_properties(library/primitives_${isa} PROPERTIES SKIP_RETURN_CODE 77)
endfunction()

get_directory_property(exact_flags DIRECTORY ${library} DEFINITION exact_flags)
get_directory_property(host_isas DIRECTORY ${library} DEFINITION isas)
get_directory_property(host_definitions DIRECTORY ${library} DEFINITION definitions)
foreach(isa ${host_isas})
  add_library(primitives_${isa}_checks OBJECT primitives.c)
  target_include_directories(primitives_${isa}_checks PRIVATE ${includes})
  target_compile_definitions(primitives_${isa}_checks PRIVATE TESTED_HEADER="isa/${isa}.h")
  target_compile_options(primitives_${isa}_checks PRIVATE ${exactq_isa_${isa}_flags} ${exact_flags})

  add_executable(primitives_${isa} primitives_main.c ${library}/isa/detect.c)
  set_target_properties(primitives_${isa} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  target_include_directories(primitives_${isa} PRIVATE ${includes})
  target_compile_definitions(primitives_${isa} PRIVATE CPU_HAS_TESTED_ISA=exactq_cpu_has_${isa} ${host_definitions})
  target_link_libraries(primitives_${isa} PRIVATE primitives_${isa}_checks m -static)
  register_primitives(${isa} primitives_${isa})
endforeach()

file(GLOB headers ${library}/isa/*.h ${library}/kernels/*.h)
list(TRANSFORM includes PREPEND -I OUTPUT_VARIABLE flags)
list(APPEND flags -std=gnu11 -O2 -ffp-contract=off)
foreach(architecture ${EXACTQ_ARCHITECTURES})
  set(row exactq_architecture_${architecture})
  exactq_find_gcc(${architecture} cross_gcc)
  if(NOT cross_gcc OR architecture STREQUAL EXACTQ_HOST_ARCHITECTURE)
    continue()
  endif()
  foreach(isa ${${row}_isas})
    set(program ${CMAKE_CURRENT_BINARY_DIR}/primitives_${isa})
    set(here ${CMAKE_CURRENT_SOURCE_DIR})
    add_custom_command(OUTPUT ${program}
      COMMAND ${cross_gcc} ${flags} ${exactq_isa_${isa}_flags} -static -o ${program}
              -DTESTED_HEADER="isa/${isa}.h" -DCPU_HAS_TESTED_ISA=exactq_cpu_has_${isa} -D${${row}_macro}
              ${here}/primitives.c ${here}/primitives_main.c ${library}/isa/detect.c -lm
      DEPENDS primitives.c primitives_main.c ${library}/isa/detect.c ${headers}
      VERBATIM)
    add_custom_target(cross_primitives_${isa} ALL DEPENDS ${program})
    register_primitives(${isa} ${${row}_emulator} ${program})
  endforeach()
endforeach()
