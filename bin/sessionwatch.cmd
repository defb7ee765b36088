@echo off
rem What the script beside this one does, for cmd.exe and PowerShell.
setlocal DisableDelayedExpansion

set "sw_launch=%~dp0..\generator\sessionwatch\cli\launch.py"
rem In a wheel, the plugin's folders lie inside the package.
if not exist "%sw_launch%" set "sw_launch=%~dp0..\..\cli\launch.py"
set "sw_cache=%USERPROFILE%\.cache\sessionwatch"
if defined XDG_CACHE_HOME set "sw_cache=%XDG_CACHE_HOME%\sessionwatch"

rem A Python that already has the packages: the user's choice, or the one that `sessionwatch install` ran on.
set "sw_role=ready"
set "sw_python=%SESSIONWATCH_PYTHON%"
if not defined sw_python if exist "%~dp0..\installed-python" set /p sw_python=<"%~dp0..\installed-python"
if defined sw_python call :forget_if_gone
if not defined sw_python set "sw_role=found"

rem Only PATH is searched. A bare name would first find a file in the project's folder.
for %%P in (py.exe python.exe python.bat python3.exe) do if not defined sw_python call :try "%%~$PATH:P"
if not defined sw_python call :try_folder "%APPDATA%\uv\python"
if not defined sw_python call :try_folder "%sw_cache%\python"
if not defined sw_python call :ask_uv
if defined sw_python goto run
echo error: sessionwatch needs Python 3.10 or newer, and found none. Run this in your own terminal, then try again:>&2
echo     winget install Python.Python.3.13 >&2
echo Observing needs only Python 3.9, so nothing is lost meanwhile.>&2
exit /b 1

:forget_if_gone
if not exist "%sw_python%" set "sw_python="
exit /b

:try
if "%~1"=="" exit /b
call %1 -c "import sys; sys.exit(sys.version_info < (3, 10))" >nul 2>nul <nul
if "%errorlevel%"=="0" set "sw_python=%~1"
exit /b

:try_folder
if not exist "%~1" exit /b
pushd "%~1"
for /d %%D in (cpython-3.1*) do if not defined sw_python call :try "%%~fD\python.exe"
popd
exit /b

:ask_uv
rem A hook sets this, and no hook installs anything.
if defined SESSIONWATCH_PREVIEW exit /b
set "sw_uv="
for %%P in (uv.exe uv.bat) do if not defined sw_uv set "sw_uv=%%~$PATH:P"
if not defined sw_uv exit /b
echo sessionwatch: getting a newer Python through uv (first use only)...>&2
setlocal
set "UV_PYTHON_INSTALL_DIR=%sw_cache%\python"
set "UV_PYTHON_INSTALL_BIN=0"
set "UV_PYTHON_INSTALL_REGISTRY=0"
call "%sw_uv%" python install --quiet 3.13 >&2 <nul
endlocal
call :try_folder "%sw_cache%\python"
exit /b

:run
"%sw_python%" -I "%sw_launch%" %sw_role% env %*
