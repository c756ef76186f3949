# cpack runs this on the staged files. It lists their checksums in share/spvgen/SHA256SUMS, with
# paths from the prefix, as `sha256sum --check` reads them.
set(prefix "${CPACK_TEMPORARY_DIRECTORY}${CPACK_PACKAGING_INSTALL_PREFIX}")
file(GLOB_RECURSE files RELATIVE "${prefix}" "${prefix}/*")
set(lines "")
foreach(file IN LISTS files)
  if(NOT IS_SYMLINK "${prefix}/${file}")
    file(SHA256 "${prefix}/${file}" checksum)
    string(APPEND lines "${checksum}  ${file}\n")
  endif()
endforeach()
file(WRITE "${prefix}/share/spvgen/SHA256SUMS" "${lines}")
