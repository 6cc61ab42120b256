# shellcheck shell=bash
# Bash replaces only what follows the last = or : of a word, and completes a file's name if it is given nothing.
_cairn_complete() {
    COMPREPLY=()
    local program line=${COMP_LINE:0:COMP_POINT} word
    program=$(realpath -q -- "$(type -P -- "${1/#\~/$HOME}")") || return 0
    [[ $program -ef ${_cairn_program-} || $program -ef ${program%/*}/cairn ]] || return 0
    local kept=${line##*[[:space:]]}
    kept=${kept%"$2"}
    while IFS= read -r word; do
        [[ $word != *[=.] ]] || compopt -o nospace
        word=${word#"$kept"}
        [[ $word != *[^[:alnum:]_=.,/@+~[-]* ]] || printf -v word %q "$word"
        COMPREPLY+=("$word")
    done < <("$program" completion --line "$line" 2>/dev/null)
}
complete -o default -F _cairn_complete cairn run
