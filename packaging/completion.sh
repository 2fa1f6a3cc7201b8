# shellcheck shell=bash
# Completion for moonrank. It asks the command for its help, so it knows every command and option.

# _moonrank_section TITLE HELP: the lines under that title.
_moonrank_section() {
    sed -n "/^$1:\$/,/^\$/ s/^  //p" <<<"$2"
}

_moonrank() {
    local program=${1/#\~/$HOME} current=$2 previous=$3 topic=() word help choices
    help=$("$program" help 2>/dev/null) || return
    for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
        [[ $word != help && -n $(_moonrank_section Commands "$help") ]] || continue
        topic+=("$word")
        help=$("$program" help "${topic[@]}" 2>/dev/null) || return
    done

    choices=$(_moonrank_section Commands "$help" | cut -d ' ' -f 1 | sort -u)
    if [[ -z $choices ]]; then
        local options
        options=$(_moonrank_section Options "$help" | grep -oE '^(-., )?--[a-z-]+( [A-Z]+)?')
        # With no choices, bash offers file names: right for most values and operands.
        if [[ $current != -* ]] || grep -qE -- "(^| )${previous//[^a-z-]/_}(,.*)? [A-Z]" <<<"$options"; then
            return
        fi
        choices=$(grep -oE -- '--[a-z-]+' <<<"$options")
    fi
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$current")
}

complete -o default -F _moonrank moonrank
