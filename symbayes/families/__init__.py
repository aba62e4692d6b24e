"""The families of distributions. Each module here that defines FAMILY is found by itself."""

from importlib import import_module
from pkgutil import iter_modules

from symbayes.families.family import Family

_MODULES = [import_module(f"{__name__}.{module.name}") for module in iter_modules(__path__)]
FAMILIES: dict[str, Family] = {m.FAMILY.name: m.FAMILY for m in _MODULES if hasattr(m, "FAMILY")}
