# shellcheck shell=sh
# Succeeds if a Python exists and may be tried. On a Mac without the developer tools, the python3 that lies beside
# xcode-select is no Python: running it opens a dialog that offers to install them.

can_run() {
    found=$(command -v "$1") || return 1
    selector=$(command -v xcode-select) || selector=/usr/bin/xcode-select
    if [ -x "$selector" ] && [ "$found" -ef "${selector%/*}/python3" ]; then
        developer_tools=$("$selector" --print-path 2>/dev/null </dev/null) && [ -x "$developer_tools/usr/bin/python3" ]
    fi
}
