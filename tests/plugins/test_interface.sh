#!/usr/bin/env bash
# cairn.h keeps what it has offered. offered.txt may gain lines, but none may change or go.
# shellcheck source=tests/plugins/support.sh
source "${0%/*}/support.sh"

offered=$root/tests/plugins/offered.txt

functions_in() {
    grep -oP '\b(cairn|nn)_\w+(?=\()' | sort -u
}

it_needs_only_its_own_headers_and_the_compilers() {
    "${CC:-cc}" -std=c11 -pedantic-errors -nostdinc -ffreestanding -isystem "$("${CC:-cc}" -print-file-name=include)" \
        -I"$root" -fsyntax-only -x c - <<<'#include <cairn.h>'
}

# Each name is used before the list declares it again, so the first must be cairn.h's, and the two must agree.
every_listed_function_is_declared_as_before_and_defined() {
    {
        echo '#include <cairn.h>'
        echo "void (*const all[])(void) = {$(functions_in <"$offered" | sed 's/.*/(void (*)(void))&,/')};"
        echo "const cairn_task *const tasks[] = {$(grep -oP 'cairn_task_\w+' "$offered" | sed 's/.*/\&&,/')};"
        cat "$offered"
        echo 'CAIRN_PLUGIN(.models = {0});'
    } >all.c
    compile all all.c
    exits 0 '' run list model 'plugins=[liball.so]'
}

every_declared_function_is_listed() {
    exits 0 '' diff <(functions_in <"$offered") <("${CC:-cc}" -E -I"$root" -x c - <<<'#include <cairn.h>' | functions_in)
}

# Each struct and enum of the headers, on a line.
layouts() {
    grep -hv '^#\(include\|pragma\)' "$root"/cairn/*.h | "${CC:-cc}" -E -P -x c - | tr -s ' \n' ' ' |
        grep -oP '(struct|enum)[\w ]*(\{(?:[^{}]|(?2))*\})[\w ]*;'
}

# A built plug-in would misread a type that has changed. So ABI N's list may gain lines, and any other change to it
# takes a higher CAIRN_ABI, with a list of its own.
the_layouts_are_those_of_the_abi() {
    local abi
    abi=$(grep -oP '#define CAIRN_ABI \K\d+' "$root/cairn/plugin.h")
    diff -w <(sort "$root/tests/plugins/abi_$abi.txt") <(layouts | sort) ||
        fail "the types differ from those of ABI $abi: if one has changed, raise CAIRN_ABI"
}

it_needs_only_its_own_headers_and_the_compilers
every_listed_function_is_declared_as_before_and_defined
every_declared_function_is_listed
the_layouts_are_those_of_the_abi
