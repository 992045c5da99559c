#!/bin/bash
# Completes yaolayout's commands, options and choices, from its own --help.

_yaolayout() {
    local tool=$1 word=$2 previous=$3 words=
    if ((COMP_CWORD == 1)); then
        words="--help --version $("$tool" --help | awk '/^  [a-z]/ { print $1 }')"
    elif [[ $word == -* ]]; then
        words=$("$tool" "${COMP_WORDS[1]}" --help 2>/dev/null | grep -oE -- ' --[a-z-]+')
    elif [[ $previous =~ ^--[a-z-]+$ ]]; then
        words=$("$tool" "${COMP_WORDS[1]}" --help 2>/dev/null |
            sed -nE "s/.* $previous=([a-z|-]+) .*/\1/p" | tr '|' ' ')
    fi
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}

complete -o default -F _yaolayout yaolayout
