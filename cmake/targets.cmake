# Reads targets.ini into these variables. Each value is a list of its words.
#
#   EXACTQ_ARCHITECTURES, EXACTQ_ISAS                  the names
#   exactq_architecture_NAME_KEY, exactq_isa_NAME_KEY  the values
#   EXACTQ_USER_ISAS, exactq_user_isa_NAME_KEY         the same for users' kernels only
#   exactq_architecture_NAME_isas                      its vector ISAs, from the least to the best
#   EXACTQ_HOST_ARCHITECTURE                           the one that this build is for
set(EXACTQ_ARCHITECTURES "")
set(EXACTQ_ISAS "")
set(EXACTQ_USER_ISAS "")
file(STRINGS ${CMAKE_CURRENT_LIST_DIR}/targets.ini exactq_lines REGEX "^[^#]")
foreach(exactq_line IN LISTS exactq_lines)
  if(exactq_line MATCHES "^\\[(architecture|isa|user_isa) ([a-z0-9_-]+)\\]$")
    set(exactq_row exactq_${CMAKE_MATCH_1}_${CMAKE_MATCH_2})
    string(TOUPPER EXACTQ_${CMAKE_MATCH_1}S exactq_names)
    list(APPEND ${exactq_names} ${CMAKE_MATCH_2})
    set(${exactq_row}_isas "")
  elseif(exactq_line MATCHES "^([a-z_]+) *= *(.*)$")
    string(REGEX MATCHALL "[^ ]+" ${exactq_row}_${CMAKE_MATCH_1} "${CMAKE_MATCH_2}")
  else()
    message(FATAL_ERROR "targets.ini: neither a heading nor KEY = VALUE: ${exactq_line}")
  endif()
endforeach()

foreach(exactq_name IN LISTS EXACTQ_ISAS)
  if(exactq_isa_${exactq_name}_architecture)
    list(APPEND exactq_architecture_${exactq_isa_${exactq_name}_architecture}_isas ${exactq_name})
  endif()
endforeach()

set(EXACTQ_HOST_ARCHITECTURE ${CMAKE_SYSTEM_PROCESSOR})
foreach(exactq_name IN LISTS EXACTQ_ARCHITECTURES)
  if("${CMAKE_SYSTEM_PROCESSOR}" MATCHES "^(${exactq_architecture_${exactq_name}_machines})$")
    set(EXACTQ_HOST_ARCHITECTURE ${exactq_name})
  endif()
endforeach()

# Gives the flags of an ISA's kernels, for whichever compiler this build uses.
function(exactq_isa_flags isa result)
  set(flags ${exactq_isa_${isa}_flags})
  if(CMAKE_C_COMPILER_ID STREQUAL "GNU")
    list(APPEND flags ${exactq_isa_${isa}_gcc_flags})
  endif()
  set(${result} "${flags}" PARENT_SCOPE)
endfunction()

# Gives the architecture's gcc if it can link a static program, or else nothing.
function(exactq_find_gcc architecture result)
  set(${result} "" PARENT_SCOPE)
  set(row exactq_architecture_${architecture})
  find_program(exactq_gcc ${${row}_triple}-gcc NO_CACHE)
  if(exactq_gcc)
    set(library libc.a)
    if("${${row}_gcc_flags}" MATCHES "--specs=([^;]+)")
      set(library ${CMAKE_MATCH_1})
    endif()
    execute_process(COMMAND ${exactq_gcc} -print-file-name=${library}
                    OUTPUT_VARIABLE path OUTPUT_STRIP_TRAILING_WHITESPACE)
    if(IS_ABSOLUTE "${path}")
      set(${result} ${exactq_gcc} PARENT_SCOPE)
    endif()
  endif()
endfunction()

# Gives the start of a command that compiles and links the library's code for the architecture, or
# nothing if a tool is missing. It is gcc, unless the table names another compiler.
function(exactq_find_compiler architecture result)
  set(row exactq_architecture_${architecture})
  exactq_find_gcc(${architecture} command)
  if(command AND ${row}_compiler)
    find_program(exactq_clang clang-19 NO_CACHE)
    set(command "")
    if(exactq_clang)
      set(command ${exactq_clang} --target=${${row}_triple} ${${row}_flags} ${${row}_clang_flags})
    endif()
  elseif(command)
    list(APPEND command ${${row}_flags} ${${row}_gcc_flags} ${${row}_link_flags})
  endif()
  set(${result} "${command}" PARENT_SCOPE)
endfunction()
