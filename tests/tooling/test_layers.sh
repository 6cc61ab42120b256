#!/usr/bin/env bash
# Tests that .ci/check_layers.sh finds each kind of forbidden include, in a tree of one file.
set -euo pipefail

check=$(realpath -- "${BASH_SOURCE[0]%/*}/../../.ci/check_layers.sh")
scratch=$(mktemp -d)
trap 'rm -rf -- "$scratch"' EXIT
cd "$scratch"
mkdir -p cairn core kernels formats tasks models datasets optim runner/templates examples

# usage: expect STATUS PATTERN FILE HEADER
expect() {
    local status=0
    : >cairn.h
    echo "#include $4" >"$3"
    "$check" >log 2>&1 || status=$?
    rm "$3"
    [[ $status == "$1" && $(<log) =~ $2 ]] && return
    printf 'line %s: expected status %s and "%s" in:\n' "${BASH_LINENO[0]}" "$1" "$2" && cat log && exit 1
}

expect 0 '^$' models/a.c '"core/error.h"'
expect 0 '^$' models/a.c '<models/model.h>'
expect 0 '^$' core/a.c '<sys/stat.h>'
expect 0 '^$' runner/templates/a.c '<cairn.h>'

expect 1 'core/a.c:1: core/ may not include runner/job.h' core/a.c '"runner/job.h"'
expect 1 'core/a.c:1: core/ may not include runner/job.h' core/a.c '<runner/job.h> /* "why" */'
expect 1 'models/ may not include datasets/loader.h' models/a.h '<datasets/loader.h>'
for header in '"a.h"' '"core/../runner/job.h"' '<core/../runner/job.h>' '<./runner/job.h>' '<tests/support/test.h>'; do
    expect 1 'is not a path from the root into one of the layers' core/a.c "$header"
done

expect 1 'a plug-in includes only' examples/a.c '<core/error.h>'
expect 1 'a plug-in includes only' runner/templates/a.c '"core/error.h"'
expect 1 'cairn.h only what lies in cairn/' cairn.h '"core/error.h"'
