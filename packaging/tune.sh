# Reorders the released program's code by a profile of it at work. BOLT needs no sources, so this
# reaches the compiler's prebuilt libraries, where nearly all the time goes.
# shellcheck shell=bash disable=SC2154 # ./dev shares variables with the files it sources

llvm=/usr/lib/llvm-19/bin

# train PROGRAM DIRECTORY: what people do with spvgen, on shaders of our own.
train() {
    local program=$1 scratch=$2 tree run
    cp -r "$root/templates" "$root/packaging/training" "$scratch/"
    for tree in templates training; do
        # One thread, since the counters are shared.
        run=("$program" build "$scratch/$tree" -o "$scratch/out-$tree" -j1 --quiet)
        "${run[@]}"
        "${run[@]}"
        find "$scratch/$tree" -name '*.glslh' -exec sed -i '$a // edited' {} +
        "${run[@]}" --emit c,executorch,symbols
    done
    "${run[@]}" -O0 --compress
}

# tune PROGRAM: replaces it by a faster, stripped one that gives the same output.
tune() {
    local program=$1 scratch=$work/tuning side
    rm -rf "$scratch"
    mkdir -p "$scratch"/{before,after,profiles}
    "$llvm/llvm-bolt" "$program" -o "$scratch/counting" --instrument \
        "--instrumentation-file=$scratch/profiles/run" --instrumentation-file-append-pid \
        >"$scratch/bolt.log" 2>&1
    train "$scratch/counting" "$scratch/before"
    "$llvm/merge-fdata" "$scratch"/profiles/* >"$scratch/profile" 2>>"$scratch/bolt.log"
    "$llvm/llvm-bolt" "$program" -o "$scratch/tuned" "--data=$scratch/profile" \
        --reorder-blocks=ext-tsp --reorder-functions=cdsort --split-functions --split-all-cold \
        --split-eh --icf --plt=hot --inline-small-functions --indirect-call-promotion=all \
        --peepholes=all >>"$scratch/bolt.log" 2>&1
    "$llvm/llvm-strip" "$scratch/tuned" -o "$program"

    train "$program" "$scratch/after"
    for side in templates training; do
        diff -r --exclude '.*' "$scratch"/{before,after}/"out-$side" ||
            die "tuning changed the program's output"
    done
}
