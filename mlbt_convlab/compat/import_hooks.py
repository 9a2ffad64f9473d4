"""Patching a module when it is imported, for modules that are too slow or too fragile to import in advance."""

import sys
from collections.abc import Callable, Sequence
from importlib.abc import MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType


class _PatchingLoader(SourceFileLoader):
    def __init__(self, name: str, path: str, patch: Callable[[], None]) -> None:
        super().__init__(name, path)
        self._patch = patch

    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        self._patch()


class _PatchingFinder(MetaPathFinder):
    def __init__(self, name: str, patch: Callable[[], None]) -> None:
        self._name, self._patch = name, patch

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name != self._name:
            return None
        spec = PathFinder.find_spec(name, path, target)
        if spec and spec.origin:
            spec.loader = _PatchingLoader(name, spec.origin, self._patch)
        return spec


def after_import(name: str, patch: Callable[[], None]) -> None:
    """Call `patch` as soon as the source module `name` has been imported, which may be now."""
    if name in sys.modules:
        patch()
    else:
        sys.meta_path.insert(0, _PatchingFinder(name, patch))
