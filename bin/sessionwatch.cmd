@echo off
rem What the script beside this one does, for cmd.exe and PowerShell.
setlocal DisableDelayedExpansion
rem Without this, a python.bat in the project's folder would be taken for Python.
set "NoDefaultCurrentDirectoryInExePath=1"

set "sw_launch=%~dp0..\generator\sessionwatch\cli\launch.py"
rem In a wheel, the plugin's folders lie inside the package.
if not exist "%sw_launch%" set "sw_launch=%~dp0..\..\cli\launch.py"
set "sw_cache=%USERPROFILE%\.cache\sessionwatch"
if defined XDG_CACHE_HOME set "sw_cache=%XDG_CACHE_HOME%\sessionwatch"

rem A Python that already has the packages: the user's choice, or the one that `sessionwatch install` ran on.
set "sw_role=ready"
set "sw_python=%SESSIONWATCH_PYTHON%"
if not defined sw_python if exist "%~dp0..\installed-python" set /p sw_python=<"%~dp0..\installed-python"
if not exist "%sw_python%" set "sw_python="
if not defined sw_python set "sw_role=found"

for %%P in (py python python3) do if not defined sw_python call :try %%P
if not defined sw_python call :try_folder "%APPDATA%\uv\python"
if not defined sw_python call :try_folder "%sw_cache%\python"
if not defined sw_python call :ask_uv
if defined sw_python goto run
echo error: sessionwatch needs Python 3.10 or newer, and found none. Run this in your own terminal, then try again:>&2
echo     winget install Python.Python.3.13 >&2
echo Observing needs only Python 3.9, so nothing is lost meanwhile.>&2
exit /b 1

:try
call %1 -c "import sys; sys.exit(sys.version_info < (3, 10))" >nul 2>nul <nul
if "%errorlevel%"=="0" set "sw_python=%~1"
exit /b

:try_folder
for /d %%D in ("%~1\cpython-3.1*") do if not defined sw_python call :try "%%~fD\python.exe"
exit /b

:ask_uv
call uv --version >nul 2>nul <nul
if not "%errorlevel%"=="0" exit /b
echo sessionwatch: getting a newer Python through uv (first use only)...>&2
setlocal
set "UV_PYTHON_INSTALL_DIR=%sw_cache%\python"
set "UV_PYTHON_INSTALL_BIN=0"
set "UV_PYTHON_INSTALL_REGISTRY=0"
call uv python install --quiet 3.13 >&2 <nul
endlocal
call :try_folder "%sw_cache%\python"
exit /b

:run
"%sw_python%" -I "%sw_launch%" %sw_role% env %*
