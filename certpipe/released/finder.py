"""Answers an import of an old path with what stands there now, and a `DeprecationWarning`."""

import sys
import warnings
from collections.abc import Sequence
from functools import partial
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder
from pkgutil import resolve_name
from types import ModuleType
from typing import Any

from certpipe.released.paths import MODULES, NAMES


class OldPaths(MetaPathFinder):
    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name in MODULES:
            return ModuleSpec(name, _Alias(), is_package=not MODULES[name])
        if name in NAMES and (spec := PathFinder.find_spec(name, path)):
            spec.loader = _WithOldNames(spec.loader)
            return spec
        return None


class _Alias(Loader):
    """The old path gives the very same module, so that patching one patches the other."""

    def exec_module(self, module: ModuleType) -> None:
        if present := MODULES[module.__name__]:
            warnings.warn(f"{module.__name__} has moved to {present}", DeprecationWarning, stacklevel=2)
            sys.modules[module.__name__] = import_module(present)


class _WithOldNames(Loader):
    def __init__(self, loader: Any) -> None:
        self._loader = loader

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__getattr__"] = partial(_old_name, module.__name__)
        self._loader.exec_module(module)


def _old_name(module: str, name: str) -> Any:
    if name not in NAMES[module]:
        raise AttributeError(f"module {module!r} has no attribute {name!r}")
    present = NAMES[module][name]
    warnings.warn(f"{module}.{name} is now {present.replace(':', '.')}", DeprecationWarning, stacklevel=2)
    return resolve_name(present)
