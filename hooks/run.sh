# shellcheck shell=sh
# Finds a Python and runs entry.py. The hook command sources this file, with its path in $run, so a call costs one
# shell and one interpreter. That command ends in `exit 0`: hosts read other codes as a refusal of the user's call.
#
# The first Python that works writes its real path to $SESSIONWATCH_PYTHON_NOTE. Later calls go straight there, so a
# slow version manager's shim is paid for once.

entry="${run%/*}/entry.py"
note="${CLAUDE_PLUGIN_DATA:-${XDG_CACHE_HOME:-$HOME/.cache}/sessionwatch}/hook-python"
{
    python=
    [ -r "$note" ] && read -r python <"$note"
    if [ -z "$python" ] || ! "$python" -I -S "$entry"; then
        for python in python3 python python3.14 python3.13 python3.12 python3.11 python3.10 python3.9 py /usr/bin/python3; do
            SESSIONWATCH_PYTHON_NOTE="$note" "$python" -I -S "$entry" && break
        done
    fi
} 2>/dev/null
