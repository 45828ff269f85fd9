#!/bin/bash
# Usage: fuzz.sh BUILD SECONDS [NAME...]
# Runs those fuzzers, or all, one on each core. What they learn, and any input that fails, stays
# under BUILD.
set -euo pipefail

export build=$1 seconds=$2
shift 2

run_fuzzer() {
    local name=$1 log=$build/$1.log
    # libFuzzer writes only to the first folder.
    local folders=("$build/corpus/$name")
    if [[ -d tests/fuzz/seeds/$name ]]; then
        folders+=("tests/fuzz/seeds/$name")
    fi
    mkdir -p "${folders[0]}"
    if "$build/fuzzers/fuzz_$name" -max_total_time="$seconds" -timeout=10 \
        -artifact_prefix="$build/findings/$name-" "${folders[@]}" >"$log" 2>&1; then
        echo "fuzz_$name: $(tail -n 1 "$log")"
    else
        tail -n 60 "$log"
        echo "fuzz_$name: FAILED; see $log"
        return 1
    fi
}
export -f run_fuzzer

if (($# == 0)); then
    sources=(tests/fuzz/fuzz_*.c)
    names=("${sources[@]#*/fuzz_}")
    set -- "${names[@]%.c}"
fi
mkdir -p "$build"/corpus/{message,parcel} "$build/findings"
"$build/tools/protocol_seeds" "$build"/corpus/{message,parcel}
# shellcheck disable=SC2016
printf '%s\n' "$@" | xargs --max-procs="$(nproc)" --max-args=1 bash -c 'run_fuzzer "$1"' -
