function _cairn_complete
    set -l called (commandline --tokenize --current-process)[1]
    set -l program (realpath (command --search -- (string replace --regex '^~' $HOME -- $called)) 2>/dev/null)
    test -n "$program"; or return
    contains -- $program $_cairn_program (realpath (dirname $program)/cairn); or return
    $program completion --line (commandline --cut-at-cursor --current-process) 2>/dev/null
end

# Without a candidate, fish completes a file's name.
for name in cairn run
    complete --command $name --erase
    complete --command $name --no-files --condition 'count (_cairn_complete) >/dev/null' --arguments '(_cairn_complete)'
end
