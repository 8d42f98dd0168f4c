# The container that runs the harnesses has no MPFR, GMP or Jansson.
set(CMAKE_FIND_LIBRARY_SUFFIXES .a)
