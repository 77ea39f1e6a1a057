# Completion for sbx-net. Commands and options come from its own --help.

function __sbx_net_candidates
    set -l words (commandline -opc)
    if test (count $words) -eq 1
        sbx-net --help | string replace -rf '^  ([a-z-]+)  +(.*)' '$1\t$2'
    else if contains -- -- $words
        set -e words[1..(contains -i -- -- $words)]
        complete -C (string join -- ' ' (string escape -- $words) (commandline -ct))
    else if string match -q -- '-*' (commandline -ct)
        sbx-net $words[2] --help 2>/dev/null | string replace -rf '^  (--[a-z0-9-]+) \S* +(.*)' '$1\t$2'
    else
        set -l option (string escape --style=regex -- $words[-1])
        sbx-net $words[2] --help 2>/dev/null | string replace -rf "^  $option (\S+\|\S+) .*" '$1' | string split '|'
        or __fish_complete_path (commandline -ct)
    end
end

complete -c sbx-net -f -a '(__sbx_net_candidates)'
