# cmake -DOUTPUTS=list -DBYPRODUCTS=list -P spvgenNoteByproducts.cmake
#
# Runs after spvgen. If that wrote a file which Ninja has not been told of, this copies spvgen's
# list of outputs over the list of byproducts, and the next build configures again to declare it.
cmake_minimum_required(VERSION 3.21)

file(STRINGS "${OUTPUTS}" written ENCODING UTF-8)
file(STRINGS "${BYPRODUCTS}" declared ENCODING UTF-8)
list(FILTER written INCLUDE REGEX "\\.")
list(REMOVE_ITEM written "" ${declared})
if(written)
  file(COPY_FILE "${OUTPUTS}" "${BYPRODUCTS}")
endif()
