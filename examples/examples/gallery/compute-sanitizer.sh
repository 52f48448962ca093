#!/bin/sh
# Prints what each of compute-sanitizer's four tools finds in each bug of the gallery, as rows of
# the table in docs/sanitizers.md. Needs a GPU.
#
#     compute-sanitizer.sh target/release/examples/gallery LOG_DIRECTORY
set -eu
gallery=$1 logs=$2 tools="memcheck racecheck initcheck synccheck"
mkdir -p "$logs"
names=$("$gallery" --list | cut -d ' ' -f 1)

for name in $names; do
    for tool in $tools; do echo "$name $tool"; done
done | xargs -P "$(nproc)" -n 2 sh -c '
    timeout -k 1 20 compute-sanitizer --tool "$3" "$0" --unchecked-on-gpu "$2" >"$1/$2.$3" 2>&1 || true
' "$gallery" "$logs"

for name in $names; do
    printf '| `%s` |' "$name"
    for tool in $tools; do
        # A finding names the kernel; an error of the driver's API does not.
        if grep -q "^=========.* at .*$name" "$logs/$name.$tool"; then
            printf ' found |'
        elif grep -q '^========= .* SUMMARY' "$logs/$name.$tool"; then
            printf ' - |'
        else
            printf ' no answer |'
        fi
    done
    echo
done
