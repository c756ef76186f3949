# Says what was skipped, which CTest would show as passed. In CI, an unexpected skip is a failure.
# shellcheck shell=bash disable=SC2154 # ./dev shares variables with the files it sources

expected_skips=$root/tests/expected_skips.txt

# note_skip WHAT: adds a line to this run's skips, under the name of the current step.
note_skip() {
    printf '%s: %s\n' "${step:-test}" "$*" >>"$skip_log"
}

# note_skips_in LOG: pytest's -rs gives the reasons. A cmocka case prints "skipped: why" first.
note_skips_in() {
    local skip
    awk '
        /^SKIPPED \[[0-9]+\] / {
            file = $3
            sub(/:.*/, "", file)
            sub(/.*\//, "", file)
            sub(/^[^]]*\] [^:]*(:[0-9]+)?: /, "")
            print file ": " $0
        }
        /^\[ RUN +\] / { running = $NF; reason = "no reason given" }
        /^skipped[^:]*: / { reason = substr($0, index($0, ": ") + 2) }
        /^\[  SKIPPED \] / && $NF == running { print running ": " reason; running = "" }
        /^[0-9]+\/[0-9]+ Test: / { test = $3 }
        /^Test Not Run|^Skip(ped)? (regular expression|return code)/ { print test ": " $0 }
    ' "$1" | while IFS= read -r skip; do
        note_skip "$skip"
    done
}

is_expected_skip() {
    local pattern
    while IFS= read -r pattern; do
        # shellcheck disable=SC2053 # the list holds glob patterns
        if [[ $pattern != '#'* && $1 == $pattern ]]; then
            return 0
        fi
    done <"$expected_skips"
    return 1
}

# Fails if CI is true and a skip is not on the list.
report_skips() {
    local skip unexpected=0
    if [[ -s $skip_log ]]; then
        printf '\nSkipped:\n'
    fi
    while IFS= read -r skip; do
        if is_expected_skip "$skip"; then
            printf '  %s\n' "$skip"
        else
            printf '  %s (not expected)\n' "$skip"
            unexpected=1
        fi
    done < <(sort -u "$skip_log")
    if [[ $unexpected == 1 && ${CI:-} == true ]]; then
        say "CI allows only the skips in ${expected_skips#"$root"/}"
        return 1
    fi
}

# Makes the script end with the report, however it ends.
report_skips_at_exit() {
    skip_log=$(mktemp)
    trap 'status=$?; report_skips || status=1; rm -f "$skip_log"; exit "$status"' EXIT
}
