_throng() {
    local command wants_help
    local -a subcommands flags

    if [[ $words[2] == help ]] && ((CURRENT > 2)); then
        wants_help=yes
        shift words
        ((CURRENT--))
    fi
    _throng_describe ''
    while (($#subcommands > 0 && CURRENT > 2)); do
        command+=${command:+ }$words[2]
        shift words
        ((CURRENT--))
        subcommands=()
        _throng_describe "$command"
    done
    # Operands, or the rest of another program's name, as in `compat vllm bench serve`.
    while [[ $words[2] != -* ]] && ((CURRENT > 2)); do
        shift words
        ((CURRENT--))
    done
    if (($#subcommands == 0)); then
        [[ -z $wants_help ]] && (($#flags > 0)) && _arguments : $flags
    elif [[ $PREFIX != -* ]]; then
        _describe command subcommands
    elif [[ -z $command ]]; then
        compadd -- --help --version
    else
        compadd -- --help
    fi
}

_throng "$@"
