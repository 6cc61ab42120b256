#compdef cairn run
_cairn_complete() {
    local program=${${${${(Q)words[1]}/#\~/$HOME}:c}:A}
    local -a found
    [[ $program -ef $_cairn_program || $program -ef ${program:h}/cairn ]] &&
        found=(${(f)"$("$program" completion --line "${words[1,CURRENT-1]} $PREFIX" 2>/dev/null)"})
    compset -P '*[=,[]'
    (($#found)) || { _files; return; }
    found=(${found#"${(Q)IPREFIX}"})
    compadd -S '' -- ${(M)found:#*[=.]}
    compadd -- ${found:#*[=.]}
}
(($+functions[compdef])) || { autoload -Uz compinit && compinit; }
compdef _cairn_complete cairn run
# Installed, this file is itself the function that the first Tab calls.
[[ $funcstack[1] != _cairn ]] || _cairn_complete
