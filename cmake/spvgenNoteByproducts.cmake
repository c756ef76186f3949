# cmake -DOUTPUTS=list -DBYPRODUCTS=list -P spvgenNoteByproducts.cmake
#
# Runs after spvgen. If that wrote a file which Ninja has not been told of, this adds it
# to the list of byproducts, and the next build configures again to declare it.
cmake_minimum_required(VERSION 3.21)

file(STRINGS "${OUTPUTS}" written ENCODING UTF-8)
file(STRINGS "${BYPRODUCTS}" declared ENCODING UTF-8)
list(TRANSFORM written REPLACE "\t.*" "")
list(FILTER written INCLUDE REGEX "\\.")
list(REMOVE_ITEM written "" ${declared})
if(written)
  list(JOIN written "\n" text)
  file(APPEND "${BYPRODUCTS}" "${text}\n")
endif()
