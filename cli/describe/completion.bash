# Needs nothing of the bash-completion package, and works with it.

# _throng_offer KIND WORD...
_throng_offer() {
    case $1 in
    words) mapfile -t COMPREPLY < <(compgen -W "${*:2}" -- "$current") ;;
    hosts) mapfile -t COMPREPLY < <(compgen -A hostname -- "$current") ;;
    # Readline knows best how a path is quoted.
    files) compopt -o default ;;
    folders) compopt -o dirnames ;;
    esac
}

_throng() {
    local IFS=$' \t\n' current=$2 previous=$3 command='' at=1 operands='' row
    local -a subcommands=() flags=() value
    COMPREPLY=()

    [[ ${COMP_WORDS[1]} == help ]] && ((COMP_CWORD > 1)) && at=2
    _throng_describe ''
    while ((${#subcommands[@]} > 0 && at < COMP_CWORD)); do
        command+=${command:+ }${COMP_WORDS[at++]}
        subcommands=()
        _throng_describe "$command"
    done
    if ((${#subcommands[@]} > 0)); then
        [[ $current == -* ]] && subcommands=(--help)
        [[ $current == -* && -z $command ]] && subcommands+=(--version)
        _throng_offer words "${subcommands[@]}"
        return
    fi
    [[ ${COMP_WORDS[1]} == help ]] && return

    # Bash cuts --name=value into three words.
    [[ $previous == = ]] && previous=${COMP_WORDS[COMP_CWORD - 2]}
    for row in "${flags[@]}"; do
        if [[ ${row//_/-} == "${previous//_/-} "* && $row != *' none' ]]; then
            read -ra value <<<"${row#* }"
            _throng_offer "${value[@]}"
            return
        fi
    done
    if [[ -n $operands && $current != -* ]]; then
        _throng_offer "$operands"
    else
        _throng_offer words "${flags[@]%% *}"
    fi
}

complete -F _throng throng
