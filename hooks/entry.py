"""Every hook starts here. Python compiles this file on each call, so it stays short."""

import sys
from _frozen_importlib_external import SourceFileLoader

if sys.hexversion < 0x030900F0:
    sys.exit(1)  # run.sh tries the next Python

plugin = __file__[: -len("/hooks/entry.py")]
sys.path.append(plugin + "/generator")
file = plugin + "/generator/sessionwatch/hook/loader.py"
try:  # straight from its file, since an import would search three folders on the way
    code = SourceFileLoader("", file).get_code("")
except FileNotFoundError:
    if plugin.replace("\\", "/").endswith("/sessionwatch/plugin"):  # a wheel, whose package holds the plugin's folders
        sys.path.append(plugin + "/../..")
    from sessionwatch.hook.loader import run
else:
    loader = {"__name__": "sessionwatch.hook.loader", "__file__": file}
    exec(code, loader)
    run = loader["run"]
run()
