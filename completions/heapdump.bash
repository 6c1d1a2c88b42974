# shellcheck shell=bash
_heapdump() {
    local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} words
    # What follows -- is another command's.
    [[ " ${COMP_WORDS[*]:0:COMP_CWORD} " != *" -- "* ]] || return 0
    case $previous in
    -p | --pid) words=$(pgrep -x java) ;;
    -z | --level) words='0 1 2 3 4 5 6 7 8 9' ;;
    --method) words='auto fork protect freeze jvm' ;;
    --format) words='text json markdown html collapsed jfr csv' ;;
    --on) words='heap metaspace direct threads' ;;
    -o | --output | -j | --jobs | --timeout | --max-size | --max-dumps | --json) return ;;
    --core | --sysroot | --top | --duration | --interval | --thread | --dump) return ;;
    --max-total | --at-heap | --at-memory | --fail-over) return ;;
    *)
        words='-p --pid -o --output -z --level -f --force -j --jobs --redact --method --timeout
               --max-size --json --on --max-dumps -q --quiet -v --verbose -h --help -V --version
               --core --sysroot --all --report --format --top --duration --interval --thread --dump
               --max-total --step-summary --at-heap --at-memory --kill --waste --values --fail-over
               --same-seccomp --raw --no-index --clear'
        ((COMP_CWORD > 1)) || words+=' run watch check report diff inspect query mcp index leaks help'
        ;;
    esac
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}
complete -o default -F _heapdump heapdump
