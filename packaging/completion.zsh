#compdef sbx-net
# Completion for sbx-net. Commands and options come from its own --help.

local program=$words[1] line
local -a specs match mbegin mend
if ((CURRENT == 2)); then
    for line in ${(f)"$($program --help)"}; do
        [[ $line =~ '^  ([a-z-]+)  +(.*)' ]] && specs+=("$match[1]:$match[2]")
    done
    _describe command specs
    return
fi

shift words
((CURRENT--))
for line in ${(f)"$($program $words[1] --help 2>/dev/null)"}; do
    [[ $line =~ '^  (--[a-z0-9-]+) ([^ ]*) +(.*)' ]] || continue
    local about="[${match[3]//]/\\]}]"
    case $match[2] in
    '') specs+=("$match[1]$about") ;;
    *'|'*) specs+=("*$match[1]=${about}:value:(${match[2]//|/ })") ;;
    FILE | PATH | FOLDER) specs+=("*$match[1]=${about}:file:_files") ;;
    *) specs+=("*$match[1]=${about}:${match[2]//:/\\:}: ") ;;
    esac
done
if [[ $words[1] == (run|exec) ]]; then
    _arguments -S $specs '*:::command: _normal'
else
    _arguments -S $specs '*:file:_files'
fi
