# rattler-build's recipe. It packs an unpacked tarball as it is; packages.sh sets the variables.
package:
  name: spvgen
  version: ${{ env.get("SPVGEN_VERSION") }}

source:
  path: ${{ env.get("SPVGEN_PREFIX") }}
  target_directory: unpacked
  use_gitignore: false

build:
  string: "0"
  script: cp -R unpacked/. "$PREFIX"
  dynamic_linking:
    binary_relocation: false

requirements:
  run:
    - __glibc >=${{ env.get("SPVGEN_GLIBC") }}

about:
  summary: Turns GLSL shaders and templates into SPIR-V and a C registry
  license: MIT
