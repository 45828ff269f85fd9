function __throng_follows -d 'Whether just these words, or help and these, precede the cursor'
    set -l words (commandline -opc)[2..]
    test "$words[1]" = help; and set -e words[1]
    test "$words" = "$argv"
end

function __throng_runs -d 'Whether the arguments begin with these words'
    set -l words (commandline -opc)[2..]
    string match -q -- "$argv *" "$words "
end

complete -c throng -f
complete -c throng -n __throng_follows -l version -d 'Print the version'
complete -c throng -n '__throng_follows; or __throng_follows compat' -l help -d 'List the commands'
