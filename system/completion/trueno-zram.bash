# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# The program knows its own flags: see helper/cli/completion.hpp.
_trueno_zram() {
	local line=${COMP_LINE:0:COMP_POINT} words answer word
	# COMP_WORDS would be cut at each ":" and "=". Without -r, "a\ b" is one word.
	# shellcheck disable=SC2162
	read -a words <<<"$line"
	[[ $line != *[^\\][[:blank:]] ]] || words+=('')
	mapfile -t answer < <("${1/#\~/$HOME}" --complete "${words[@]:1}" 2>/dev/null)

	COMPREPLY=()
	case ${answer[0]-} in
	files) compopt -o default ;;
	folders) compopt -o dirnames ;;
	words)
		# Bash replaces only $2, the part after the last of those.
		local kept=${words[-1]%"$2"}
		for word in "${answer[@]:1}"; do
			word=${word%%$'\t'*}
			COMPREPLY+=("${word#"$kept"}")
			[[ $word != *= ]] || compopt -o nospace
		done
		;;
	esac
}
complete -F _trueno_zram trueno-zram
