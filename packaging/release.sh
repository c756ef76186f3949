# ./dev release: the self-contained programs, and their packages in dist/.
# shellcheck shell=bash disable=SC2034,SC2154 # ./dev shares variables with the files it sources

release=$root/build-release
dist=$root/dist
release_steps=(x86-64 test aarch64 windows macos vscode)
trial=""

source "$root/packaging/debian.sh"
source "$root/packaging/linux.sh"
source "$root/packaging/macos.sh"
source "$root/packaging/tune.sh"
source "$root/packaging/windows.sh"

# collect_licences DIRECTORY ROOT PACKAGE...: those of the Debian packages unpacked in ROOT, and the
# common texts that they refer to.
collect_licences() {
    local directory=$1 unpacked=$2 package
    shift 2
    mkdir -p "$directory"
    for package in "$@"; do
        cp "$unpacked/usr/share/doc/$package/copyright" "$directory/${package%-dev}.txt"
    done
    cp /usr/share/common-licenses/{Apache-2.0,GPL-3} "$directory/"
    cat >"$directory/khronos-data.txt" <<'END'
The built-in device profiles and the tables of Vulkan's features are derived from the Khronos Group's
Vulkan-Profiles and Vulkan registry, under the licence in Apache-2.0. The tables of SPIR-V are derived
from its SPIRV-Headers, under the licence in spirv-headers.txt.
END
}

# package_linux [CPACK_ARGUMENT...]
package_linux() {
    local file
    for file in "$work"/build/{bin/spvgen{,-glslc,-glslang},lib/spvgen/libspvgen_simulator.so}; do
        check_linux_program "$file"
    done
    use_packaging_tools
    "$root/packaging/packages.sh" "$work/build" "$dist" "$oldest_glibc" \
        -D CPACK_DEBIAN_PACKAGE_SHLIBDEPS=OFF \
        -D "CPACK_DEBIAN_PACKAGE_DEPENDS=libc6 (>= $oldest_glibc)" \
        -D "CPACK_DEBIAN_PACKAGE_ARCHITECTURE=$debian_architecture" "$@"
}

release_x86_64() {
    choose_processor x86_64
    build_linux -DSPVGEN_BUILD_TESTS=OFF
    if [[ $trial ]]; then
        package_linux
        return
    fi
    need bolt-19 libbolt-19-dev llvm-19
    tune "$work/build/bin/spvgen"
    # GNU's strip damages what BOLT wrote, so it gets only the other files.
    "$tools-strip" --strip-unneeded "$work"/build/{bin/spvgen-*,lib/spvgen/*.so}
    package_linux -D CPACK_STRIP_FILES=OFF
}

# unpack_release PLATFORM: sets `program` to the one that a user would get.
unpack_release() {
    local directory=$release/unpacked/$1
    rm -rf "$directory"
    mkdir -p "$directory"
    (cd "$directory" && cmake -E tar xf "$dist"/spvgen-*-"$1".*)
    program=$(find "$directory"/*/bin -name spvgen -o -name spvgen.exe)
}

# A build of the tests themselves, whose glslc is as new as the released compiler.
build_current_tests() {
    need "${driver_packages[@]}" "${test_packages[@]}" "${full_packages[@]}"
    install_current_shaderc
    rm -f "$release"/tests/{bin/spvgen{,-glslc,-glslang},lib/spvgen/*} # maybe an earlier release's
    configure "$release/tests" "-DCMAKE_PREFIX_PATH=$current_shaderc" -DCMAKE_SKIP_INSTALL_RPATH=ON \
        -DCMAKE_INSTALL_LIBDIR=lib
    build_quietly "$release/tests"
}

release_test() {
    need "${cross_packages[@]}" "${build_system_packages[@]}"
    use_packaging_tools
    unpack_release linux-x86_64
    build_current_tests
    # In the build's own place, so that the tests which install the build get it too.
    cp "$program"* "$release/tests/bin/"
    cp "${program%/bin/*}"/lib/spvgen/*.so "$release"/tests/lib/spvgen/
    SPVGEN_DIST=$dist run_tests "$release/tests"
}

# check_other_platform REFERENCE COMMAND: the conformance cases and the line-ending harness pass,
# and the output is the reference program's, byte for byte.
check_other_platform() {
    local reference=$1 command=$2 out=$release/compared tree
    build_current_tests
    SPVGEN_COMMAND=$command run_tests "$release/tests" -L conformance
    for tree in templates packaging/training; do
        rm -rf "$out"
        local arguments=(build "$root/$tree" --no-cache --embed words --quiet -o)
        "$reference" "${arguments[@]}" "$out/expected"
        eval "$command" '"${arguments[@]}" "$out/actual"'
        diff -r --exclude '.*' "$out/expected" "$out/actual"
    done
}

release_aarch64() {
    need qemu-user
    choose_processor aarch64
    build_linux
    package_linux
    unpack_release linux-x86_64
    local reference=$program sysroot=$toolchain/aarch64-conda-linux-gnu/sysroot
    unpack_release linux-aarch64
    check_other_platform "$reference" "qemu-aarch64 -L '$sysroot' '$program'"
}

release_vscode() {
    package_extension "$dist"
}

# make_release [--trial] [STEP...]
make_release() {
    local step
    if [[ ${1:-} == --list ]]; then
        printf '%s\n' "${release_steps[@]}"
        return
    fi
    if [[ ${1:-} == --trial ]]; then
        shift
        trial=1 cross_level=-O0
    fi
    for step in "$@"; do
        [[ " ${release_steps[*]} " == *" $step "* ]] || die "the steps are: ${release_steps[*]}"
    done
    need "${build_packages[@]}" "${full_packages[@]}" debian-archive-keyring xz-utils
    [[ $# -gt 0 ]] || rm -rf "$dist"
    mkdir -p "$dist"
    run_steps release "${@:-${release_steps[@]}}"
    (cd "$dist" && find . -type f -name 'spvgen*' -printf '%P\n' | sort | xargs sha256sum >SHA256SUMS)
    say "the packages are in $dist"
}
