"""Every hook starts here. Python compiles this file on each call, so it stays short."""

import sys

if sys.hexversion < 0x030900F0:
    sys.exit(1)  # run.sh tries the next Python

plugin = __file__[: -len("/hooks/entry.py")]
# In a wheel the plugin's folders lie inside the package.
in_wheel = plugin.replace("\\", "/").endswith("/sessionwatch/plugin")
sys.path.append(plugin + "/generator")
if in_wheel:
    sys.path.append(plugin + "/../..")

from sessionwatch.hook.loader import run  # noqa: E402

run()
