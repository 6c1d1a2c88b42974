# shellcheck shell=bash
_heapdump() {
    local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} words
    case $previous in
    -p | --pid) words=$(pgrep -x java) ;;
    -z | --level) words='0 1 2 3 4 5 6 7 8 9' ;;
    --method) words='auto fork freeze' ;;
    -o | --output | -j | --jobs | --timeout) return ;;
    *) words='-p --pid -o --output -z --level -f --force -j --jobs --method --timeout
              -q --quiet -h --help -V --version' ;;
    esac
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}
complete -o default -F _heapdump heapdump
