# SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
# shellcheck shell=bash
# bash completion for extmemctl. Commands and options come from its --help.

_extmemctl()
{
	local word=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} choices

	if ((COMP_CWORD == 1)); then
		choices=$("$1" --help | sed -nE '/^Commands:/,/^$/s/^  ([a-z]+) .*/\1/p')
	elif [[ $word == -* ]]; then
		choices=$("$1" "${COMP_WORDS[1]}" --help 2>/dev/null | grep -oE -- ' --[a-z]+')
	elif [[ ${COMP_WORDS[1]} == run && $previous =~ ^(run|--|--observe)$ ]]; then
		choices=$(compgen -c -- "$word")
	elif [[ $previous == --by || $previous == -b ]]; then
		choices='process heap type domain'
	elif [[ $previous == --pid || $previous == -p || $previous =~ ^(collect|why)$ ]]; then
		choices=$("$1" stats 2>/dev/null | awk 'NR > 2 { print $1 }')
	fi
	mapfile -t COMPREPLY < <(compgen -W "${choices-}" -- "$word")
}

complete -o default -F _extmemctl extmemctl
