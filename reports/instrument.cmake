# Builds the measured code with counters, for EXACTQ_INSTRUMENT=gcov or mcdc. At -O0 nothing is
# inlined, so each branch of the source is counted once, and the compiler removes none.
set(flags_gcov --coverage)
set(flags_mcdc -fprofile-instr-generate -fcoverage-mapping -fcoverage-mcdc)
set(measured_gcov exactq_objects exactq_reference oracle exactq_cli)
set(measured_mcdc exactq_objects exactq_reference)

foreach(part ${measured_${EXACTQ_INSTRUMENT}})
  if(TARGET ${part})
    target_compile_options(${part} PRIVATE -O0 ${flags_${EXACTQ_INSTRUMENT}})
  endif()
endforeach()
# One test runs the reference in two threads, and a lost count could make a branch look untaken.
if(TARGET exactq_reference AND EXACTQ_INSTRUMENT STREQUAL gcov)
  target_compile_options(exactq_reference PRIVATE -fprofile-update=prefer-atomic)
endif()
# Some workers bring their own code to write the counters. On bare metal, libgcov still encodes them.
if(CMAKE_SYSTEM_NAME STREQUAL Generic)
  target_link_libraries(exactq INTERFACE gcov)
elseif(NOT (EXACTQ_WORKER AND exactq_architecture_${EXACTQ_HOST_ARCHITECTURE}_coverage))
  target_link_options(exactq INTERFACE ${flags_${EXACTQ_INSTRUMENT}})
  target_link_options(exactq_shared PRIVATE ${flags_${EXACTQ_INSTRUMENT}})
endif()
