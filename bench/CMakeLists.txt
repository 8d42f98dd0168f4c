# `make bench` builds this for the host, and again with each toolchain file, under build/bench.
include_directories(.)
link_libraries(exactq::exactq)
if(EXACTQ_TOOLS)
  add_subdirectory(native)
else()
  add_subdirectory(guest)
endif()
