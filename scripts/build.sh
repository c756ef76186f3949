# Configuring and testing one build directory.
# shellcheck shell=bash disable=SC2154 # ./dev shares variables with the files it sources

cores=$(getconf _NPROCESSORS_ONLN)

# configure DIRECTORY [SETTING...]
configure() {
    local directory=$1 first_time=()
    shift
    if [[ ! -f $directory/CMakeCache.txt ]]; then
        first_time=(-G Ninja)
    fi
    cmake -S "$root" -B "$directory" --no-warn-unused-cli "${first_time[@]}" "$@" |
        sed -n 's/^-- spvgen: /dev: /p'
}

# build_quietly DIRECTORY [TARGET...]: shows only what the build's commands print.
build_quietly() {
    local directory=$1
    shift
    cmake --build "$directory" --target "${@:-all}" | sed '/^\[[0-9/]*\] /d'
}

# run_tests DIRECTORY [CTEST_ARGUMENT...]
run_tests() {
    local directory=$1 status=0
    shift
    ctest --test-dir "$directory" -j "$cores" --output-on-failure --no-tests=error \
        --no-label-summary --timeout 900 "$@" || status=$?
    note_skips_in "$directory/Testing/Temporary/LastTest.log"
    return "$status"
}

# run_steps PREFIX STEP...: calls the function PREFIX_STEP for each step, carrying on after a
# failure, and ends with a table of results and times. A step that exits with 77 was skipped.
run_steps() {
    local prefix=$1 step start status result table="" failed=0
    shift
    for step in "$@"; do
        printf '\n== %s\n' "$step"
        start=$SECONDS
        # Inside a condition, bash would ignore set -e for the whole step.
        set +e
        (
            set -e
            "${prefix}_${step//-/_}"
        )
        status=$?
        set -e
        case $status in
        0) result=ok ;;
        77) result=skipped ;;
        *) result=FAILED failed=1 ;;
        esac
        table+=$(printf '\n%-18s %-8s %4d s' "$step" "$result" $((SECONDS - start)))
    done
    printf '%s\n' "$table"
    return "$failed"
}

skip_step() {
    note_skip "$@"
    exit 77
}
