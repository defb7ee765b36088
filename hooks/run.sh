# shellcheck shell=sh
# Finds a Python and runs entry.py. The hook command sources this file, with its path in $run, so a call costs one
# shell and one interpreter. That command ends in `exit 0`: hosts read other codes as a refusal of the user's call.
#
# The first Python that works writes its real path to $SESSIONWATCH_PYTHON_NOTE. Later calls go straight there, so a
# slow version manager's shim is paid for once. run.ps1 does the same for PowerShell.

hooks="${run%/*}"
cache="${XDG_CACHE_HOME:-$HOME/.cache}/sessionwatch"
note="${CLAUDE_PLUGIN_DATA:-$cache}/hook-python"
{
    python=
    [ -r "$note" ] && read -r python <"$note"
    if [ -z "$python" ] || ! "$python" -I -S "$hooks/entry.py"; then
        [ -r "$hooks/search.sh" ] && . "$hooks/search.sh"
    fi
} 2>/dev/null
