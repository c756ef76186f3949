# This workflow has not run yet: only actionlint has read it. .ci/run is the full check.
name: build

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-latest
    container: debian:12
    timeout-minutes: 40
    steps:
      - run: apt-get update && apt-get install -y --no-install-recommends ca-certificates git
      - uses: actions/checkout@v4
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: ./dev test

  others:
    strategy:
      fail-fast: false
      matrix:
        os: [macos-14, windows-2022]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 40
    defaults:
      run:
        shell: bash -el {0} # a login shell, which enters the conda environment
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
        with:
          environment-name: spvgen
          create-args: -c conda-forge shaderc glslang spirv-tools python=3.12 pytest pyyaml

      - name: Libraries from Homebrew
        if: runner.os == 'macOS'
        run: |
          brew install libyaml pcre2 xxhash zstd json-c libb2 vulkan-headers vulkan-volk
          echo "LIBRARIES=$CONDA_PREFIX;$(brew --prefix)" >>"$GITHUB_ENV"

      - uses: actions/checkout@v4
        if: runner.os == 'Windows'
        with: {repository: BLAKE2/libb2, ref: v0.98.1, path: build-libb2}
      - name: Libraries from vcpkg, and libb2, which it lacks
        if: runner.os == 'Windows'
        run: |
          here=$(cygpath -m "$PWD")
          prefix=$here/build-vcpkg/x64-windows-static-md
          vcpkg install --triplet x64-windows-static-md "--x-install-root=$here/build-vcpkg" \
            libyaml pcre2 xxhash zstd json-c vulkan-headers volk
          cmake -S packaging/blake2 -B build-blake2 "-DLIBB2_SOURCE=$here/build-libb2"
          cmake --build build-blake2 --config Release
          cmake --install build-blake2 --config Release --prefix "$prefix"
          echo "LIBRARIES=$prefix;$(cygpath -m "$CONDA_PREFIX")/Library" >>"$GITHUB_ENV"

      - name: Build and install
        run: |
          cmake -S . -B build "-DCMAKE_PREFIX_PATH=$LIBRARIES" -DSPVGEN_BUILD_TESTS=OFF
          cmake --build build --config Release --parallel 4
          cmake --install build --config Release --prefix build/prefix
      - name: The language, and the kernels on the simulator
        run: |
          SPVGEN_BUILD_DIR=build pytest -q -rs tests/conformance
          build/prefix/bin/spvgen test templates --device simulator
      - name: A project that uses the installation
        run: |
          cmake -S tests/cmake/runtime -B build-user "-DCMAKE_PREFIX_PATH=$LIBRARIES" \
            "-Dspvgen_ROOT=$GITHUB_WORKSPACE/build/prefix" -DSPVGEN_RUNTIME_FROM_SOURCE=ON
          cmake --build build-user --config Release
          cd build-user
          if [[ -d Release ]]; then cd Release; fi
          ./runtime
