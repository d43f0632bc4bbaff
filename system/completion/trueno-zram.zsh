#compdef trueno-zram
# SPDX-License-Identifier: GPL-2.0-only
# The program knows its own flags: see helper/cli/completion.hpp.
local -a answer whole open
answer=("${(@f)$(${(Q)~words[1]} --complete "${(@Q)words[2,CURRENT-1]}" "${(Q)PREFIX}" 2>/dev/null)}")

case $answer[1] in
files) compset -P '--*='; _files ;;
folders) compset -P '--*='; _files -/ ;;
words)
	# _describe has a colon before the meaning, and so wants others escaped.
	whole=(${${${answer[2,-1]}//:/\\:}/$'\t'/:})
	open=(${(M)whole:#*=})
	whole=(${whole:#*=})
	_describe argument whole -- open -S ''
	;;
esac
