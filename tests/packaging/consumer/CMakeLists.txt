# A product that links exactq: from the git URL EXACTQ_URL if that is set, else as installed.
cmake_minimum_required(VERSION 3.21)
project(consumer C)

if(EXACTQ_URL)
  include(FetchContent)
  FetchContent_Declare(exactq GIT_REPOSITORY ${EXACTQ_URL} GIT_TAG main)
  FetchContent_MakeAvailable(exactq)
else()
  find_package(exactq 0.1 REQUIRED)
endif()

add_executable(consumer main.c)
target_link_libraries(consumer PRIVATE ${LIBRARY})
