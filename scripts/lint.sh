# ./dev lint
# shellcheck shell=bash disable=SC2154 # ./dev shares variables with the files it sources

# for_files PATTERN COMMAND...: runs the command on the chosen files that match, if any do.
for_files() {
    local pattern=$1
    shift
    { printf '%s\n' "${files[@]}" | grep -P "$pattern" || true; } | xargs -r -d '\n' "$@"
}

lint_format() {
    for_files '\.(c|h|cpp)$' clang-format --dry-run --Werror
}

lint_tidy() {
    # The build gives each file's flags, and the generated headers that some include.
    configure "$build" -DSPVGEN_BUILD_TESTS=ON "${settings[@]}"
    build_quietly "$build"
    local tidy=(-P "$cores" -n 1 clang-tidy --quiet --extra-arg=-fno-caret-diagnostics) status=0
    for_files '^(?!.*windows).*\.(c|cpp)$' "${tidy[@]}" -p "$build" || status=1
    # shellcheck disable=SC2016 # expanded by the inner shell
    for_files 'windows.*\.c$' -P "$cores" -n 1 sh -c 'clang-tidy --quiet "$0" -- -std=c11 \
        --target=x86_64-w64-mingw32 -isystem /usr/share/mingw-w64/include -Igen -Iinclude \
        -fno-caret-diagnostics' || status=1
    return "$status"
}

# Debian's modules belong to Debian's Python, which need not be the first on PATH.
lint_python() {
    local python=/usr/bin/python3
    "$python" -c 'import flake8, mypy' 2>/dev/null || python=python3
    for_files '\.py$' "$python" -m flake8
    for_files '^(?!tests/).*\.py$' "$python" -m mypy --strict --cache-dir "$build/mypy"
}

lint_typescript() {
    [[ ${files[*]} == *editors/vscode/* ]] || return 0
    install_extension_packages
    npm --prefix "$extension" run --silent lint
}

lint_lua() {
    for_files '\.lua$' luacheck --quiet --read-globals vim --
}

lint_shell() {
    for_files '^(dev|\.ci/run)$|\.(sh|bash)$' shellcheck --external-sources
}

lint_cmake() {
    for_files '(CMakeLists\.txt|\.cmake)$' cmake-lint --suppress-decorations
}

lint_workflows() {
    has_micromamba || skip_step "actionlint comes through micromamba, which is not here"
    need_conda "$downloads/actionlint" actionlint=1.7
    for_files '^\.github/workflows/' "$downloads/actionlint/bin/actionlint"
}

# lint BUILD [FILE...]
lint() {
    local build=$1 files=() file
    shift
    need "${build_packages[@]}" "${test_packages[@]}" "${lint_packages[@]}"
    cd "$root" || exit
    while IFS= read -r -d '' file; do
        if [[ -f $file && $file != fixtures/* ]]; then
            files+=("$file")
        fi
    done < <(git ls-files -z --cached --others --exclude-standard -- "$@")
    [[ ${#files[@]} -gt 0 ]] || die "no file to check; lint needs a git checkout"
    run_steps lint format python typescript lua shell cmake workflows tidy
}
