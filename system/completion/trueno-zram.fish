# SPDX-License-Identifier: GPL-2.0-only
# The program knows its own flags: see helper/cli/completion.hpp.
function __trueno_zram_complete
    set -l words (commandline -opc)
    set -l typed (commandline -ct)
    set -l answer ($words[1] --complete $words[2..-1] "$typed" 2>/dev/null)
    switch "$answer[1]"
        case files
            __fish_complete_path "$typed"
        case folders
            __fish_complete_directories "$typed"
        case words
            string join \n -- $answer[2..-1]
    end
end
complete -c trueno-zram -f -a '(__trueno_zram_complete)'
