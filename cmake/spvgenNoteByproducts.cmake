# Lists of the files that spvgen writes, as CMake can declare them. This is also a script:
#
#     cmake -DOUTPUTS=list -DBYPRODUCTS=list -P spvgenNoteByproducts.cmake
#
# It runs after spvgen. If that wrote a file which Ninja has not been told of, it adds the file to
# the list of byproducts, and the next build configures again to declare it.
if(CMAKE_SCRIPT_MODE_FILE)
  cmake_minimum_required(VERSION 3.21)
endif()

# Sets `result` to the lines of `text`, up to any tab. It leaves out those that no rule could name:
# what a CMake list cannot hold, what CMake refuses in a byproduct, and what Ninja cannot escape.
function(_spvgen_parse_names result text)
  string(REGEX REPLACE "\t[^\n]*" "" text "${text}")
  string(REPLACE "\n" "\n\n" text "\n${text}\n")
  set(plain "[^][;\\#<>|\n]")
  string(REGEX MATCHALL "\n(${plain}|\\[${plain}*\\])+\n" names "${text}")
  string(REPLACE "\n" "" names "${names}")
  set(${result} "${names}" PARENT_SCOPE)
endfunction()

function(_spvgen_read_names result file)
  set(text "")
  if(EXISTS "${file}")
    file(READ "${file}" text)
  endif()
  string(REGEX REPLACE "^spvgen outputs [0-9]+\n" "" text "${text}")
  _spvgen_parse_names(names "${text}")
  set(${result} "${names}" PARENT_SCOPE)
endfunction()

if(CMAKE_SCRIPT_MODE_FILE AND DEFINED BYPRODUCTS)
  _spvgen_read_names(written "${OUTPUTS}")
  _spvgen_read_names(declared "${BYPRODUCTS}")
  list(REMOVE_ITEM written "" ${declared})
  list(JOIN written "\n" text)
  if(NOT text STREQUAL "")
    file(APPEND "${BYPRODUCTS}" "${text}\n")
  endif()
endif()
