# shellcheck shell=bash
# Completion for sbx-net. Commands and options come from its own --help.

_sbx_net() {
    local word=${COMP_WORDS[COMP_CWORD]} command=${COMP_WORDS[1]} help value='' index
    if ((COMP_CWORD == 1)); then
        mapfile -t COMPREPLY < <(compgen -W "$("$1" --help | sed -n 's/^  \([a-z-]*\)  .*/\1/p') --help --version" -- "$word")
        return
    fi
    help=$("$1" "$command" --help 2>/dev/null)
    for ((index = 2; index < COMP_CWORD; index++)); do
        if [[ $value ]]; then
            [[ ${COMP_WORDS[index]} == = ]] || value=''
        elif [[ ${COMP_WORDS[index]} == -- ]]; then
            ((index + 1 < COMP_CWORD)) || mapfile -t COMPREPLY < <(compgen -c -- "$word")
            return
        elif [[ $help =~ $'\n'"  ${COMP_WORDS[index]} "([^ ]+) ]]; then
            value=${BASH_REMATCH[1]}
        fi
    done
    if [[ $value == *'|'* ]]; then
        mapfile -t COMPREPLY < <(compgen -W "${value//|/ }" -- "${word#=}")
    elif [[ ! $value && $word == -* ]]; then
        mapfile -t COMPREPLY < <(compgen -W "$(sed -n 's/^  \(--[a-z0-9-]*\) .*/\1/p' <<<"$help") --help" -- "$word")
    fi
}

complete -o default -F _sbx_net sbx-net
