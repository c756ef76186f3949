# `cmake --install`. Every installed file finds the others by a relative path.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/spvgen")
set(staging "${PROJECT_BINARY_DIR}/package")
set(origin $ORIGIN)
if(APPLE)
  set(origin @loader_path)
endif()

install(DIRECTORY include/spvgen TYPE INCLUDE)
install(FILES LICENSE README.md CHANGELOG.md TYPE DOC)
# With what the manual's commands and links name.
install(DIRECTORY docs examples schema templates TYPE DOC REGEX "/(__pycache__|bazel-.*)$" EXCLUDE)
if(SPVGEN_LICENCES)
  install(DIRECTORY "${SPVGEN_LICENCES}/" DESTINATION "${CMAKE_INSTALL_DOCDIR}/licences")
endif()
install(TARGETS ${SPVGEN_LIBRARIES} EXPORT spvgenLibraries
  INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
install(EXPORT spvgenLibraries NAMESPACE spvgen:: DESTINATION "${package_dir}")
if(BUILD_SHARED_LIBS)
  set_property(TARGET ${SPVGEN_LIBRARIES} APPEND PROPERTY INSTALL_RPATH ${origin})
endif()

# The runtime's sources, for targets that cannot link those libraries.
set(SPVGEN_RUNTIME_DIR "${CMAKE_INSTALL_DATADIR}/spvgen/runtime")
install(FILES CMakeLists.txt DESTINATION "${SPVGEN_RUNTIME_DIR}")
install(DIRECTORY cmake include vulkan_kernels DESTINATION "${SPVGEN_RUNTIME_DIR}")
if(SPVGEN_WITH_BACKEND)
  install(FILES "${SPVGEN_volk_INCLUDE_DIR}/volk.c" "${SPVGEN_volk_INCLUDE_DIR}/volk.h"
    DESTINATION "${SPVGEN_RUNTIME_DIR}/volk")
endif()

if(TARGET spvgen)
  install(DIRECTORY schema/ examples/starters DESTINATION "${CMAKE_INSTALL_DATADIR}/spvgen"
    PATTERN __pycache__ EXCLUDE)
  install(DIRECTORY bazel DESTINATION "${CMAKE_INSTALL_DATADIR}/spvgen")
  install(TARGETS spvgen spvgen-glslc spvgen-glslang EXPORT spvgenProgram)
  install(EXPORT spvgenProgram NAMESPACE spvgen:: DESTINATION "${package_dir}")
  if(BUILD_SHARED_LIBS)
    file(RELATIVE_PATH bin_to_lib "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}")
    set_property(TARGET spvgen APPEND PROPERTY INSTALL_RPATH "${origin}/${bin_to_lib}")
  endif()
endif()

# Installs what `spvgen ARGUMENT...` prints as the file `path`.
function(spvgen_install_printed path)
  cmake_path(GET path FILENAME name)
  cmake_path(GET path PARENT_PATH directory)
  add_custom_command(OUTPUT "${staging}/printed/${name}"
    COMMAND "${CMAKE_COMMAND}" -E make_directory "${staging}/printed"
    COMMAND spvgen ${ARGN} > "${staging}/printed/${name}.tmp"
    COMMAND "${CMAKE_COMMAND}" -E rename "${staging}/printed/${name}.tmp"
      "${staging}/printed/${name}"
    DEPENDS spvgen COMMENT "Generating ${path}" VERBATIM)
  target_sources(spvgen_manual PRIVATE "${staging}/printed/${name}")
  install(FILES "${staging}/printed/${name}" DESTINATION "${directory}")
endfunction()

if(TARGET spvgen AND (NOT CMAKE_CROSSCOMPILING OR CMAKE_CROSSCOMPILING_EMULATOR))
  add_custom_target(spvgen_manual ALL)
  spvgen_install_printed("${CMAKE_INSTALL_MANDIR}/man1/spvgen.1" man)
  spvgen_install_printed("${CMAKE_INSTALL_DATADIR}/bash-completion/completions/spvgen"
    completion bash)
  spvgen_install_printed("${CMAKE_INSTALL_DATADIR}/zsh/site-functions/_spvgen" completion zsh)
endif()

# The CMake package

configure_package_config_file(cmake/spvgenConfig.cmake.in "${staging}/spvgenConfig.cmake"
  INSTALL_DESTINATION "${package_dir}"
  PATH_VARS CMAKE_INSTALL_BINDIR CMAKE_INSTALL_INCLUDEDIR SPVGEN_RUNTIME_DIR
  NO_SET_AND_CHECK_MACRO NO_CHECK_REQUIRED_COMPONENTS_MACRO)
# A cross build for any target may use the program, so the configuration file itself decides
# whether the libraries fit.
write_basic_package_version_file("${staging}/spvgenConfigVersion.cmake"
  COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)
install(FILES "${staging}/spvgenConfig.cmake" "${staging}/spvgenConfigVersion.cmake"
  cmake/spvgenAddRegistry.cmake cmake/spvgenNoteByproducts.cmake cmake/spvgenHostTool.cmake
  cmake/spvgenExpressions.cmake cmake/spvgenShaderInputs.cmake
  DESTINATION "${package_dir}")

# CMake takes a folder on PATH for a prefix unless it is called bin, and pip on Windows calls it
# Scripts. So the package is also announced there.
if(TARGET spvgen AND NOT CMAKE_INSTALL_BINDIR MATCHES "(^|/)s?bin$")
  file(RELATIVE_PATH way "${CMAKE_INSTALL_FULL_BINDIR}/spvgen-package"
    "${CMAKE_INSTALL_FULL_LIBDIR}/cmake/spvgen")
  foreach(name IN ITEMS spvgenConfig.cmake spvgenConfigVersion.cmake)
    file(CONFIGURE OUTPUT "${staging}/signposts/${name}" @ONLY
      CONTENT [[include("${CMAKE_CURRENT_LIST_DIR}/@way@/@name@")]])
  endforeach()
  install(DIRECTORY "${staging}/signposts/" DESTINATION "${CMAKE_INSTALL_BINDIR}/spvgen-package")
endif()

# pkg-config

set(pc_libraries -lspvgen_unpack)
set(pc_dependencies "")
if(SPVGEN_WITH_BACKEND)
  list(PREPEND pc_libraries -lspvgen_compute)
  list(APPEND pc_dependencies ${CMAKE_DL_LIBS} ${CMAKE_THREAD_LIBS_INIT})
endif()
if(SPVGEN_WITH_ZSTD)
  list(APPEND pc_dependencies zstd)
endif()
list(TRANSFORM pc_dependencies PREPEND -l REGEX "^[^-]")
if(NOT BUILD_SHARED_LIBS)
  list(APPEND pc_libraries ${pc_dependencies})
  set(pc_dependencies "")
endif()
list(JOIN pc_libraries " " pc_libraries)
list(JOIN pc_dependencies " " pc_dependencies)
set(pc_dir "${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig")
file(RELATIVE_PATH pc_to_include "${pc_dir}" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
file(RELATIVE_PATH pc_to_bin "${pc_dir}" "${CMAKE_INSTALL_FULL_BINDIR}")
configure_file(cmake/spvgen.pc.in "${staging}/spvgen.pc" @ONLY NEWLINE_STYLE LF)
install(FILES "${staging}/spvgen.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")

if(PROJECT_IS_TOP_LEVEL)
  include("${CMAKE_CURRENT_LIST_DIR}/Packages.cmake")
endif()
