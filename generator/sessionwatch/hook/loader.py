"""Start a hook, with our own modules loaded straight from their cached bytecode.

A call needs twenty to forty small modules. For each, Python's import system takes locks, builds a spec and searches
folders, which costs more than the module itself and makes a quarter of the call. We know where ours lie, so
our `import` statements skip all that. Bytecode that is missing or stale is left to Python, which writes it anew.

`os` would be another tenth of the call, nearly all of it for classes that a hook never uses. So our modules get a
stand-in with the system calls, `path` and `environ`, which imports the real one when it is asked for anything else.
"""

import builtins
import gc
import marshal
import sys
from _frozen_importlib_external import MAGIC_NUMBER

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType, ModuleType
    from typing import Any

_PACKAGE = __name__.partition(".")[0]
_SOURCES = __file__[: -len(f"{__name__}.py")]  # the folder that holds the package, with its slash


def _light_os() -> "ModuleType":
    """Return the stand-in for `os`, or the real one on Windows and where it is loaded anyway."""
    if sys.platform == "win32" or "os" in sys.modules:
        return builtins.__import__("os")
    import posix

    def from_real_os(name: str) -> object:
        if name.startswith(("__", "O_")):  # `posix` has every flag that this system knows
            raise AttributeError(name)
        return getattr(builtins.__import__("os"), name)

    light = type(sys)("os")
    environ = {_decoded(name): _decoded(value) for name, value in posix.environ.items()}
    vars(light).update(vars(posix), sep="/", curdir=".", pardir="..", environ=environ, fsdecode=_decoded)
    vars(light).update(__name__="os", __getattr__=from_real_os)
    sys.modules["os"] = light  # only for as long as `posixpath` takes to import it
    try:
        vars(light)["path"] = builtins.__import__("posixpath")
    finally:
        del sys.modules["os"]
    return light


def _decoded(word: "bytes | str") -> str:
    return word if isinstance(word, str) else word.decode(sys.getfilesystemencoding(), "surrogateescape")


os = _light_os()
_FUTURE = type(sys)("__future__")
vars(_FUTURE)["annotations"] = None  # that import has done its work once the code is compiled
_STAND_INS = {"os": os, "__future__": _FUTURE}
_READ = os.O_RDONLY | getattr(os, "O_BINARY", 0)


def run() -> None:
    """Run one hook call, and end the process."""
    gc.disable()  # the process ends long before it has made much garbage
    _import(f"{_PACKAGE}.hook.main", fromlist=("main",)).main()


def _import(name: str, globals: "Any" = None, locals: "Any" = None, fromlist: "Any" = (), level: int = 0) -> "Any":
    """Do what `__import__` does. Only the modules that we load get this one in its place."""
    if name in _STAND_INS:
        return _STAND_INS[name]
    if "." not in name and name != _PACKAGE and name in sys.modules:
        return sys.modules[name]
    if not fromlist or not name.startswith(_PACKAGE):
        return builtins.__import__(name, globals, locals, fromlist, level)
    module = sys.modules.get(name) or _load(name)
    if "__path__" in module.__dict__:
        for part in fromlist:
            if not hasattr(module, part):
                _load(f"{name}.{part}")
    return module


def _load(name: str) -> "ModuleType":
    parent_name, _, own_name = name.rpartition(".")
    parent = parent_name and (sys.modules.get(parent_name) or _load(parent_name))
    if name in sys.modules:  # its package has imported it
        return sys.modules[name]
    module = type(sys)(name)
    folder = _SOURCES + parent_name.replace(".", os.sep)
    code = _cached_code(module, folder, own_name)
    if code is None:
        module.__path__ = [f"{folder}{os.sep}{own_name}"]
        code = _cached_code(module, module.__path__[0], "__init__")
    if code is None:
        return builtins.__import__(name, fromlist=("__name__",))
    vars(module)["__builtins__"] = _BUILTINS
    sys.modules[name] = module
    try:
        exec(code, vars(module))
    except BaseException:
        del sys.modules[name]
        raise
    if parent:
        setattr(parent, own_name, module)
    return module


def _cached_code(module: "ModuleType", folder: str, name: str) -> "CodeType | None":
    """Return a source file's code if its bytecode is current, by the same test as Python's (PEP 552)."""
    module.__file__ = f"{folder}{os.sep}{name}.py"
    try:
        source = os.stat(module.__file__)
        descriptor = os.open(f"{folder}/__pycache__/{name}.{sys.implementation.cache_tag}.pyc", _READ)
        data = os.read(descriptor, os.fstat(descriptor).st_size)
        os.close(descriptor)
        stamp = (int(source.st_mtime) & 0xFFFFFFFF) << 32 | source.st_size << 64  # after four bytes of flags
        header = MAGIC_NUMBER + stamp.to_bytes(12, "little")
        return marshal.loads(memoryview(data)[16:]) if data.startswith(header) else None
    except (OSError, EOFError, ValueError):
        return None


_BUILTINS = {**vars(builtins), "__import__": _import}
