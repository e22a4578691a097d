# shellcheck shell=bash
# Completes rowtree's commands and options. They are read from --help, so they are never out of date.

_rowtree() {
    local program=${1/#\~/$HOME} word=$2 choices named=1
    [[ ${COMP_WORDS[1]} == outbox || ${COMP_WORDS[1]} == store ]] && named=2
    local command=("$program" "${COMP_WORDS[@]:1:COMP_CWORD > named ? named : COMP_CWORD - 1}")
    if [[ $word == -* ]]; then
        choices=$("${command[@]}" --help 2>/dev/null | sed -nE 's/^  (-., )?(--[a-z-]+).*/\2/p')
    elif ((COMP_CWORD <= named)); then
        choices=$("${command[@]}" --help | sed -nE '/^Commands:/,/^$/s/^  ([a-z]+).*/\1/p' | uniq)
    else
        compopt -o default 2>/dev/null
        return 0
    fi
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}

complete -F _rowtree rowtree
