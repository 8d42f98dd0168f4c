# Defines exactq::exactq (static) and exactq::shared.
include("${CMAKE_CURRENT_LIST_DIR}/exactqTargets.cmake")
# Installed with the tools, so a library-only installation lacks it.
include("${CMAKE_CURRENT_LIST_DIR}/exactqFuzz.cmake" OPTIONAL)
