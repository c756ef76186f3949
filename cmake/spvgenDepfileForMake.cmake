# cmake -DDEPFILE=file -P spvgenDepfileForMake.cmake
#
# Make stops at a prerequisite with %, ;, | or :, and reads "shaders (copy)" as members of an
# archive. No escape survives CMake, so such a path is changed into one that does not exist, and
# spvgen then runs on every build.
cmake_minimum_required(VERSION 3.21)

file(READ "${DEPFILE}" rule)
string(FIND "${rule}" "\n" end_of_target)
string(SUBSTRING "${rule}" 0 ${end_of_target} target)
string(SUBSTRING "${rule}" ${end_of_target} -1 inputs)
string(REGEX REPLACE "[%;|]|\\\\:" "/.always/" inputs "${inputs}")
string(REGEX REPLACE "\\)(/\\.)?([ \n])" ")/.always\\2" inputs "${inputs}")
if(NOT "${target}${inputs}" STREQUAL rule)
  file(WRITE "${DEPFILE}" "${target}${inputs}")
endif()
