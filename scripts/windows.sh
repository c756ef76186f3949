# ./dev full windows and clang-cl: cross-builds for Windows, and tests under wine.
# shellcheck shell=bash disable=SC2034,SC2154 # ./dev shares variables with the files it sources

source "$root/packaging/sources.sh"

windows_libraries=$downloads/windows

# Most libraries come as DLLs. The header-only dependencies are Debian's, copied so that the
# cross compiler sees nothing else of /usr/include.
install_windows_libraries() {
    need_conda "$windows_libraries" --platform win-64 --no-deps yaml pcre2 zstd
    cp -rpu /usr/include/{xxhash.h,volk.h,volk.c,spirv,vulkan,vk_video} \
        "$windows_libraries/Library/include/"
    local cross_settings=(--toolchain "$root/cmake/toolchains/mingw-w64.cmake")
    local cross_prefix=$windows_libraries/Library cross_work=$windows_libraries/objects
    build_json_and_blake2
}

# Debian's wine has no preloader, so about one start in ten thousand finds its randomly placed heap
# at an address that Windows programs need, and ends silently with status 1.
choose_fixed_addresses() {
    fixed_addresses=(setarch --addr-no-randomize)
    if ! "${fixed_addresses[@]}" true; then
        say "address randomisation stays on, so wine may fail to start now and then"
        fixed_addresses=(env)
    fi
}

# A server that stays up saves seconds on every run. It serves only this prefix.
start_wine() {
    export WINEPREFIX=$matrix/wine WINEDEBUG=-all LC_ALL=C.UTF-8
    export WINEDLLOVERRIDES='mscoree,mshtml,winemenubuilder.exe='
    unset DISPLAY
    mkdir -p "$WINEPREFIX"
    wineserver -p
    trap 'wineserver -k' EXIT
    "${fixed_addresses[@]}" wineboot --init >"$matrix/wine.log" 2>&1
}

step_windows() {
    has_micromamba || skip_step "the Windows libraries come through micromamba, which is not here"
    need "${windows_packages[@]}"
    install_windows_libraries
    build_default
    build_variant windows --toolchain "$root/cmake/toolchains/mingw-w64.cmake" \
        "-DCMAKE_FIND_ROOT_PATH=$windows_libraries/Library" -DCMAKE_C_FLAGS_DEBUG=-O1 \
        -DSPVGEN_WITH_SHADERC=OFF -DBUILD_SHARED_LIBS=ON -DSPVGEN_BUILD_WINE_TESTS=ON
    local bin=$matrix/windows/bin
    cp "$windows_libraries"/Library/bin/{yaml,pcre2-8,zstd}.dll "$bin/"
    choose_fixed_addresses
    start_wine

    export SPVGEN_BUILD_DIR=$build SPVGEN_WINDOWS_BUILD_DIR=$matrix/windows
    SPVGEN_RELAY_TO=$(command -v glslc)
    export WINEPATH=Z:$bin SPVGEN_RELAY_TO
    PYTHONDONTWRITEBYTECODE=1 "${fixed_addresses[@]}" \
        pytest-3 -q --tb=short -rs -p no:cacheprovider "$root/tests/windows" |
        tee "$matrix/windows/pytest.log"
    note_skips_in "$matrix/windows/pytest.log"
    SPVGEN_COMMAND="${fixed_addresses[*]} wine '$bin/spvgen.exe'" run_tests "$build" -L windows
}

# Our C under the flags that MSVC gets. The C++ needs Microsoft's library headers, so it is left out.
step_clang_cl() {
    has_micromamba || skip_step "the Windows libraries come through micromamba, which is not here"
    need clang-tools llvm gcc-mingw-w64-x86-64-win32
    install_windows_libraries
    # json-c spells this header as Microsoft does.
    ln -sf /usr/share/mingw-w64/include/basetsd.h "$windows_libraries/Library/include/BaseTsd.h"
    # MinGW built two of the libraries, under names that CMake does not seek for this compiler.
    configure "$matrix/clang-cl" --toolchain "$root/tests/windows/clang-cl.cmake" \
        "-DSPVGEN_json_LIBRARY=$windows_libraries/Library/lib/libjson-c.a" \
        "-DSPVGEN_blake2_LIBRARY=$windows_libraries/Library/lib/libb2.a" \
        "-DCMAKE_FIND_ROOT_PATH=$windows_libraries/Library" -DSPVGEN_WITH_SHADERC=OFF \
        -DSPVGEN_WERROR=ON -DCMAKE_BUILD_TYPE=Debug -DCMAKE_C_FLAGS_DEBUG=/Od
    local objects
    mapfile -t objects < <(ninja -C "$matrix/clang-cl" -t targets all | grep -oP '^.*\.c\.obj(?=:)')
    [[ ${#objects[@]} -gt 0 ]] || die "found nothing to compile"
    build_quietly "$matrix/clang-cl" "${objects[@]}"
}
