#!/usr/bin/env bash
# tests/hip6.sh PREFIX
# Compiles the kernels for gfx942 and gfx1100 with HIP 6 or 7, and looks into the code. PREFIX has HIP's libraries in lib/,
# and the tools of LLVM 19 or later in bin/ or llvm/bin/. If it does not exist, micromamba makes it with HIP 6.
set -euo pipefail
prefix=$(realpath -m "${1:?usage: tests/hip6.sh PREFIX}")
build=${SHOAL_BUILD:-$(dirname "$0")/../build}

fail() {
    echo "hip6.sh: $1" >&2
    exit 1
}

[[ -x $build/bin/unit-tests ]] || fail "$build has no tests; ./run test builds them"
[[ -d $prefix ]] || micromamba create -y -q -p "$prefix" -c conda-forge hip-runtime-amd=6 rocm-comgr llvm-tools=19
[[ -e $prefix/lib/libhiprtc.so.6 || -e $prefix/lib/libhiprtc.so.7 ]] || fail "$prefix/lib has no libhiprtc.so.6 or .7"
tools=$prefix/llvm/bin
[[ -d $tools ]] || tools=$prefix/bin
[[ -x $tools/llvm-objdump ]] || fail "$tools has no llvm-objdump"

export SHOAL_TEST_DEFAULTS=${SHOAL_TEST_DEFAULTS:-9} SHOAL_TEST_SAMPLES=${SHOAL_TEST_SAMPLES:-2}
LD_LIBRARY_PATH=$prefix/lib SHOAL_TEST_LLVM=$tools SHOAL_TEST_HIP_6=1 SHOAL_TEST_REQUIRE=hipRTC CK_RUN_SUITE=hiprtc \
    exec "$build/bin/unit-tests"
