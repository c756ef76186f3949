# The macOS release, for Apple silicon. zig cross-builds it, and nothing here can run it.
# shellcheck shell=bash disable=SC2034,SC2154 # ./dev shares variables with the files it sources

prepare_macos() {
    zig=$downloads/zig-0.15
    need llvm python3
    need_conda "$zig" zig=0.15.2
    cross_work=$release/macos
    cross_prefix=$cross_work/libraries
    cross_settings=(--toolchain "$root/cmake/toolchains/zig-macos.cmake" "-DSPVGEN_ZIG=$zig/bin/zig"
        "-DCMAKE_PROJECT_spirv-tools_INCLUDE=$root/packaging/precompile.cmake"
        -DCMAKE_{C,CXX}_FLAGS_RELEASE="$cross_level -DNDEBUG")
    export ZIG_GLOBAL_CACHE_DIR=$cross_work/zig-cache ZIG_LOCAL_CACHE_DIR=$cross_work/zig-cache
    # zig knows only libSystem. This describes what we use of the system's iconv.
    mkdir -p "$cross_prefix/lib"
    cat >"$cross_prefix/lib/libiconv.tbd" <<'END'
--- !tapi-tbd
tbd-version: 4
targets: [arm64-macos]
install-name: /usr/lib/libiconv.2.dylib
current-version: 7
compatibility-version: 7
exports:
  - targets: [arm64-macos]
    symbols: [_iconv, _iconv_close, _iconv_open]
...
END
}

# Apple silicon starts no program without a signature, which zig makes and stripping would break.
check_macos_program() {
    local program=$1 commands foreign
    commands=$(llvm-objdump --macho --private-headers "$program")
    [[ $commands == *ARM64* && $commands == *LC_CODE_SIGNATURE* ]] ||
        die "$program is no signed program for arm64"
    foreign=$(llvm-objdump --macho --dylibs-used "$program" | sed 1d | grep -v '^\s*/usr/lib/' || true)
    [[ -z $foreign ]] || die "$program needs more than macOS has: $foreign"
}

release_macos() {
    prepare_macos
    local built=$cross_work/build licences=$cross_work/licences library program
    build_small_libraries
    build_shaderc
    collect_source_licences "$licences"
    for library in libcxx libcxxabi libunwind; do
        cp "$zig/lib/zig/$library/LICENSE.TXT" "$licences/$library.txt"
    done

    configure "$built" "${cross_settings[@]}" "-DCMAKE_FIND_ROOT_PATH=$cross_prefix" \
        -DCMAKE_PREFIX_PATH=/ -DCMAKE_BUILD_TYPE=Release \
        -DSPVGEN_WITH_REMOTE_CACHE=ON -DCMAKE_INSTALL_LIBDIR=lib -DCMAKE_SKIP_RPATH=ON \
        "-DSPVGEN_LICENCES=$licences" "-DCMAKE_EXE_LINKER_FLAGS=-s -L\"$cross_prefix/lib\""
    build_quietly "$built"
    for program in "$built"/bin/spvgen*; do
        check_macos_program "$program"
    done

    local packed=$built/packed
    rm -rf "$packed"
    cpack --config "$built/CPackConfig.cmake" -B "$packed" -D CPACK_STRIP_FILES=OFF \
        -D CPACK_SPVGEN_NEVER_RUN=ON >/dev/null
    tar -xf "$packed"/*.tar.gz -C "$packed"
    python3 -B "$root/packaging/wheels.py" "$packed"/spvgen-*/ macosx_11_0_arm64 "$dist" >/dev/null
    mv "$packed"/*.tar.gz "$dist/"
}
