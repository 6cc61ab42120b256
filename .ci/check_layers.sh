#!/usr/bin/env bash
# Fails if a file includes a header of another folder that is not on a lower layer. Run it in the root.
# cairn/, the headers that cairn.h offers, is the lowest. A plug-in may include no other header of Cairn's.
set -euo pipefail

declare -A layer=([cairn]=-1 [core]=0 [kernels]=1 [formats]=1 [tasks]=2 [models]=3 [datasets]=3 [optim]=3 [runner]=4)

layers=$(IFS='|' && echo "${!layer[*]}")
# The root is on the include path, so <runner/...> finds a header of ours too.
ours="^\s*#\s*include\s*(\"|<(\.\.?/|($layers|tests)/|cairn\.h>))"

status=0
while IFS=: read -r file line text; do
    header=${text#*[\"<]}
    header=${header%%[\">]*}
    from=${file%%/*} to=${header%%/*}
    if [[ ! -v layer[$to] || $header == *..* ]]; then
        echo "$file:$line: $header is not a path from the root into one of the layers"
        status=1
    elif [[ $from != "$to" ]] && ((${layer[$to]} >= ${layer[$from]})); then
        echo "$file:$line: $from/ may not include $header, since $to/ is not below it"
        status=1
    fi
done < <(grep -rnE --exclude-dir=templates "$ours" "${!layer[@]}")

if grep -rnE --include='*.[ch]' "$ours" examples runner/templates | grep -vF '<cairn.h>' ||
    grep -nP '^\s*#\s*include\s*(?!"cairn/)\S' cairn.h; then
    echo "a plug-in includes only <cairn.h> and system headers, and cairn.h only what lies in cairn/"
    status=1
fi
exit $status
