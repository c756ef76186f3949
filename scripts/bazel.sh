# The steps of ./dev full that run Bazel.
# shellcheck shell=bash disable=SC2154 # ./dev shares variables with the files it sources

source "$root/packaging/debian.sh"

# run_bazel_test VERSION NAME
run_bazel_test() {
    local bazel=$downloads/bazel-$1
    has_micromamba || skip_step "Bazel comes through micromamba, which is not here"
    need_conda "$bazel" "bazel=$1"
    build_default
    PATH=$bazel/bin:$PATH SPVGEN_BUILD_DIR=$build PYTHONDONTWRITEBYTECODE=1 \
        pytest-3 -q --tb=short -p no:cacheprovider "$root/tests/bazel/test_$2.py"
}

# Bazel 7 is the last that can compile C with no download.
step_bazel() {
    run_bazel_test 7.7.1 sandbox
}

# Only Debian unstable has BuildBox. It is unpacked with all that it needs, the C library included,
# and started through that library's loader.
install_buildbox() {
    local directory=$1 packages program libraries
    [[ ! -f $directory/.complete ]] || return 0
    mapfile -t packages < <(debian_apt unstable install --simulate --no-install-recommends buildbox |
        awk '$1 == "Inst" { print $2 }')
    unpack_debian_packages unstable "$(dpkg --print-architecture)" "$directory" "${packages[@]}"
    libraries=$directory/usr/lib/$(gcc -dumpmachine)
    mkdir -p "$directory/wrappers"
    for program in buildbox-casd buildbox-run-hosttools; do
        printf '#!/bin/bash\nexec %q --library-path %q %q "$@"\n' "$libraries"/ld-linux*.so.? \
            "$libraries" "$directory/usr/bin/$program" >"$directory/wrappers/$program"
        chmod +x "$directory/wrappers/$program"
    done
    touch "$directory/.complete"
}

# BuildBox needs a newer version of the protocol than Bazel 7 speaks.
step_buildbox() {
    install_buildbox "$downloads/buildbox"
    PATH=$downloads/buildbox/wrappers:$PATH run_bazel_test 9.0.0 remote
}
