# What run.sh and search.sh do, for a host that hands hooks to PowerShell. The hook command reads this file as text,
# with the plugin's folder in $plugin, because Windows runs no script files until a person allows it. Python inherits
# the payload on standard input. Keep to ASCII, and to what Windows PowerShell 5.1 knows.

$ErrorActionPreference = 'SilentlyContinue'

function Read-Note($file) {
    if (Test-Path -LiteralPath $file) { Get-Content -LiteralPath $file -Encoding UTF8 -TotalCount 1 }
}

# The path of a program, or nothing. See can_run.sh for the python3 that a Mac has without the developer tools.
function Find-Python($name) {
    if (-not $name) { return }
    $found = @(Get-Command $name -CommandType Application)[0].Path
    if (-not $found) { return }
    $selector = Join-Path (Split-Path $found) xcode-select
    if (Test-Path -LiteralPath $selector) {
        $developerTools = & $selector --print-path 2>$null
        if (-not ($developerTools -and (Test-Path -LiteralPath "$developerTools/usr/bin/python3"))) { return }
    }
    $found
}

$cache = "$HOME/.cache/sessionwatch"
if ($env:XDG_CACHE_HOME) { $cache = "$env:XDG_CACHE_HOME/sessionwatch" }
$note = "$cache/hook-python"
if ($env:CLAUDE_PLUGIN_DATA) { $note = "$env:CLAUDE_PLUGIN_DATA/hook-python" }

$python = Read-Note $note
if ($python -and (Test-Path -LiteralPath $python)) {
    & $python -I -S "$plugin/hooks/entry.py" 2>$null
    if ($LASTEXITCODE -eq 0) { return }
}

$env:SESSIONWATCH_PYTHON_NOTE = $note
$ours = (Read-Note "$plugin/installed-python"), (Read-Note "$cache/launcher-python")
foreach ($name in @('python3', 'python', 'py') + $ours) {
    $python = Find-Python $name
    if ($python) {
        & $python -I -S "$plugin/hooks/entry.py" 2>$null
        if ($LASTEXITCODE -eq 0) { return }
    }
}
