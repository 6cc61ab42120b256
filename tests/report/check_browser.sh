#!/usr/bin/env bash
# Opens a report in Chromium, where drive_page.js uses it. Any other line on the console fails the check.
# usage: check_browser.sh RUN
set -euo pipefail

folder=$(mktemp -d)
trap 'rm -rf -- "$folder"' EXIT

write_run() {
    mkdir -p "$folder/logs/$1"
    echo "lr: $2" >"$folder/logs/$1/config.yaml"
    echo "[]" >"$folder/logs/$1/overrides.yaml"
    printf '%s\n' '{"step":1,"split":"train","loss":5}' '{"step":2,"split":"train","loss":null,"skipped":true}' \
        '{"step":3,"split":"train","loss":2}' '{"step":3,"split":"val","dataset":"x","score":0}' \
        >"$folder/logs/$1/metrics.jsonl"
}

write_run '<b>a' 0.0002
write_run b 0.001
write_run c 1.0e-05
"$1" report "$folder/logs" -o "$folder/page.html" >/dev/null
echo "<script>$(<"$(dirname -- "$0")/drive_page.js")</script>" >>"$folder/page.html"

# The sandbox does not start for root. No name resolves, so the page has no network.
chromium --headless --no-sandbox --disable-background-networking --host-resolver-rules='MAP * ~NOTFOUND' \
    --user-data-dir="$folder/profile" --enable-logging=stderr --virtual-time-budget=5000 \
    --dump-dom "file://$folder/page.html" >/dev/null 2>"$folder/log"
console=$(grep CONSOLE "$folder/log" || true)
echo "$console"
[[ $console == *'"driven to the end"'* && $console != *$'\n'* ]]
