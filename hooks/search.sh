# shellcheck shell=sh
# The slow half of run.sh: tries each Python in turn. The last two are those of our own command line, for a machine
# whose only Python came from uv.

[ -r "$hooks/can_run.sh" ] && . "$hooks/can_run.sh"
installed='' launched=''
[ -r "$hooks/../installed-python" ] && read -r installed <"$hooks/../installed-python"
[ -r "$cache/launcher-python" ] && read -r launched <"$cache/launcher-python"
for python in python3 python python3.14 python3.13 python3.12 python3.11 python3.10 python3.9 py \
    /usr/bin/python3 /opt/homebrew/bin/python3 "$installed" "$launched"; do
    can_run "$python" && SESSIONWATCH_PYTHON_NOTE="$note" "$python" -I -S "$hooks/entry.py" && break
done
