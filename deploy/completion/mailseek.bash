# Completion for mailseek and mailseekd. Verbs and options come from the program's own --help.
# shellcheck shell=bash

# _mailseek_offer WORDS: those that continue the word in hand.
_mailseek_offer() {
    mapfile -t COMPREPLY < <(compgen -W "$1" -- "$current")
}

_mailseek_options() {
    "$1" --help | grep -E '^ +-' | grep -oE -- '--[][a-z-]+' |
        sed -E 's/--\[no-\](.*)/--\1 --no-\1/'
}

# One a line. A verb has one word or two.
_mailseek_verbs() {
    "$1" --help | sed -nE '/^Verbs:/,/^$/s/^  ([a-z]+( [a-z]+)?)( .*)?$/\1/p'
}

# Fails unless the word before is an option that takes a value.
_mailseek_value() {
    case $previous in
    -c | --config | --mail | --index | --users-from) compopt -o default 2>/dev/null || true ;;
    --engine) _mailseek_offer "lmdb flatcurve" ;;
    --format) _mailseek_offer "text json" ;;
    --sort) _mailseek_offer "relevance date" ;;
    -*) "$1" --help | grep -E -- "(^ +|, )$previous(, --[a-z-]+)?[ =][A-Z]" >/dev/null ;;
    *) false ;;
    esac
}

# Offers verbs until the line holds one.
_mailseek_verb() {
    local verbs verb typed=" ${COMP_WORDS[*]:1:COMP_CWORD-1} "
    verbs=$(_mailseek_verbs "$1")
    while read -r verb; do
        [[ $typed != *" $verb "* ]] || return 0
    done <<<"$verbs"
    local endings
    endings=$(awk -v first="$previous" '$1 == first { print $2 }' <<<"$verbs")
    _mailseek_offer "${endings:-$(cut -d ' ' -f 1 <<<"$verbs")}"
}

_mailseek() {
    local program=${1/#\~/$HOME} current=$2 previous=$3
    COMPREPLY=()
    if _mailseek_value "$program"; then
        return
    elif [[ $current == -* || $program == *mailseekd ]]; then
        _mailseek_offer "$(_mailseek_options "$program")"
    else
        _mailseek_verb "$program"
    fi
}

complete -F _mailseek mailseek mailseekd
