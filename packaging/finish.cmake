# cpack runs this on the staged files of each package.
set(prefix "${CPACK_TEMPORARY_DIRECTORY}${CPACK_PACKAGING_INSTALL_PREFIX}")
set(doc "${prefix}/share/doc/spvgen")

# What Debian's policy asks beyond the usual layout.
if(CPACK_GENERATOR STREQUAL "DEB")
  file(READ "${doc}/LICENSE" licence)
  set(others "")
  if(EXISTS "${doc}/licences")
    set(others "\nThe libraries built into it have their own notices, in the folder licences.\n")
  endif()
  file(WRITE "${doc}/copyright" "${licence}${others}")

  string(TIMESTAMP date "%a, %d %b %Y %H:%M:%S +0000" UTC)
  file(WRITE "${doc}/changelog" "spvgen (${CPACK_PACKAGE_VERSION}) unstable; urgency=medium\n\n"
    "  * CHANGELOG.md lists the changes.\n\n -- ${CPACK_PACKAGE_CONTACT}  ${date}\n")
  file(GLOB pages "${prefix}/share/man/man1/*.1")
  execute_process(COMMAND gzip -9n "${doc}/changelog" ${pages} COMMAND_ERROR_IS_FATAL ANY)

  if(EXISTS "${prefix}/share/zsh/site-functions")
    file(RENAME "${prefix}/share/zsh/site-functions" "${prefix}/share/zsh/vendor-completions")
  endif()
endif()

if(CPACK_SPVGEN_NEVER_RUN)
  file(WRITE "${doc}/NEVER_RUN.txt"
    "This package was cross-built on Linux. Its programs have never been run.\n")
endif()

# With paths from the prefix, as `sha256sum --check` reads them.
file(GLOB_RECURSE files RELATIVE "${prefix}" "${prefix}/*")
set(lines "")
foreach(file IN LISTS files)
  if(NOT IS_SYMLINK "${prefix}/${file}")
    file(SHA256 "${prefix}/${file}" checksum)
    string(APPEND lines "${checksum}  ${file}\n")
  endif()
endforeach()
file(WRITE "${prefix}/share/spvgen/SHA256SUMS" "${lines}")
