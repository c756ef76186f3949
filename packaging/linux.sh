# The Linux releases: Debian unstable's static libraries, linked against an old C library.
# shellcheck shell=bash disable=SC2154 # ./dev shares variables with the files it sources

oldest_glibc=2.28
linux_suite=unstable
linux_libraries=(
    libshaderc-dev glslang-dev spirv-tools-dev spirv-tools-headers spirv-headers
    libyaml-dev libpcre2-dev libzstd-dev libxxhash-dev libvulkan-dev libvulkan-volk-dev
    libjson-c-dev libb2-dev
    libcurl4-openssl-dev # only for its headers
)

# Sets what the functions below use, for x86_64 or aarch64.
choose_processor() {
    processor=$1
    debian_architecture=arm64
    conda_platform=linux-aarch64
    if [[ $processor == x86_64 ]]; then
        debian_architecture=amd64
        conda_platform=linux-64
    fi
    work=$release/$processor
    toolchain=$downloads/gcc-$processor
    tools=$toolchain/bin/$processor-conda-linux-gnu
}

# Leaves only static libraries, so that the build cannot choose a shared one.
prepare_linux_libraries() {
    local library function renames=()
    need_conda "$toolchain" "gxx_impl_$conda_platform=15" "sysroot_$conda_platform=$oldest_glibc"
    [[ ! -f $work/libraries/.complete ]] || return 0
    unpack_debian_packages "$linux_suite" "$debian_architecture" "$work/libraries" \
        "${linux_libraries[@]}"
    find "$work/libraries" -name '*.so*' -delete
    # A new glibc's headers choose C23's versions of these, which only add the prefix 0b.
    for function in strtol strtoll strtoul strtoull; do
        renames+=(--redefine-sym "__isoc23_$function=$function")
    done
    renames+=(--redefine-sym arc4random=random) # new too, and only seeds json-c's hash tables
    for library in "$work"/libraries/usr/lib/*/*.a; do
        "$tools-objcopy" "${renames[@]}" "$library"
    done
    touch "$work/libraries/.complete"
}

# The promise of a release: it loads nothing but the C library, and no newer one than we say.
check_linux_program() {
    local program=$1 needed newest
    needed=$("$tools-readelf" --dynamic "$program" | grep -E 'NEEDED|RPATH|RUNPATH' |
        grep -vE '\[(lib(c|m|dl|pthread|rt)\.so|ld-linux)' || true)
    [[ -z $needed ]] || die "$program needs more than the C library: $needed"
    newest=$({ "$tools-readelf" --version-info "$program" && echo "GLIBC_$oldest_glibc"; } |
        grep -oP 'GLIBC_\K[0-9.]+' | sort -V | tail -n 1)
    [[ $newest == "$oldest_glibc" ]] || die "$program needs glibc $newest"
}

# build_linux [SETTING...]
build_linux() {
    local licences=$work/licences specs=$work/no-rpath.specs
    prepare_linux_libraries
    collect_licences "$licences" "$work/libraries" "${linux_libraries[@]}"
    cp "$toolchain/share/licenses/gcc/RUNTIME.LIBRARY.EXCEPTION" "$licences/libstdc++-libgcc.txt"
    # conda-forge's GCC would record its own directory as a place to load libraries from.
    "$tools-gcc" -dumpspecs >"$specs"
    local linking="-specs=$specs -static-libstdc++ -static-libgcc -Wl,--build-id,--as-needed,-z,now"
    # A fixed address saves relocating at every start. The relocations are kept for tuning.
    configure "$work/build" --toolchain "$root/cmake/toolchains/conda-linux.cmake" \
        "-DSPVGEN_TOOLCHAIN=$toolchain" "-DSPVGEN_PROCESSOR=$processor" \
        "-DCMAKE_FIND_ROOT_PATH=$work/libraries" "-DSPVGEN_LICENCES=$licences" \
        -DCMAKE_BUILD_TYPE=Release -DCMAKE_INSTALL_LIBDIR=lib -DCMAKE_SKIP_RPATH=ON \
        -DSPVGEN_WITH_REMOTE_CACHE=ON \
        "-DCMAKE_C_FLAGS=-ffile-prefix-map=$root/= -fno-reorder-blocks-and-partition" \
        "-DCMAKE_MODULE_LINKER_FLAGS=-specs=$specs -static-libgcc -Wl,--as-needed" \
        "-DCMAKE_MODULE_LINKER_FLAGS=$linking" \
        "-DCMAKE_EXE_LINKER_FLAGS=$linking -no-pie -Wl,--emit-relocs" "$@"
    rm -f "$work/build/bin/spvgen" # an earlier run has tuned it
    build_quietly "$work/build"
}
