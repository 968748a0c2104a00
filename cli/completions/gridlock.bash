# shellcheck shell=bash
# Completes gridlock's commands, options, scenarios, lessons and codes. The program itself says what may come next.

_gridlock() {
  local typed=${COMP_WORDS[COMP_CWORD]} word
  COMPREPLY=()
  while IFS= read -r word; do
    if [[ $word == :files ]]; then
      mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen -f -- "$typed")
      compopt -o filenames
    else
      COMPREPLY+=("$word")
    fi
  done < <("${1/#\~/$HOME}" --complete "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
}

complete -F _gridlock gridlock
