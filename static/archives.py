"""Imports straight from the site's archives, which saves the time and memory of unpacking them.

zipimport cannot do this: it loads no shared library, and packages look for their data as files.
"""

import os
import re
import sys
import sysconfig
from collections import defaultdict
from importlib.machinery import ExtensionFileLoader, SourcelessFileLoader
from importlib.util import spec_from_file_location
from zipfile import ZipFile

_HOME = sysconfig.get_path("purelib")
_MODULE = re.compile(r"([\w/]+?)(/__init__)?(\.pyc|\.cpython-[\w-]+\.so|\.abi3\.so)")
_PACKAGE = re.compile(r"\w*")


class _Bytecode(SourcelessFileLoader):
    def get_data(self, path):
        if path != self.path:
            return super().get_data(path)
        archive, entry = _modules[self.name]
        return archive.read(entry)

    def exec_module(self, module):
        super().exec_module(module)
        if self.name == "matplotlib.artist":
            # Each artist class would otherwise write its own help text: a tenth of the start-up.
            module.Artist._update_set_signature_and_docstring = classmethod(lambda _cls: None)


class _SharedLibrary(ExtensionFileLoader):
    def create_module(self, spec):
        _extract(*_modules[self.name])
        try:
            return super().create_module(spec)
        finally:
            os.remove(self.path)


class _Finder:
    @staticmethod
    def find_spec(name, _path=None, _target=None):
        for file in _data.pop(name, ()):
            _extract(*file)
        if name not in _modules:
            return None
        path = f"{_HOME}/{_modules[name][1]}"
        loader = _Bytecode if path.endswith(".pyc") else _SharedLibrary
        return spec_from_file_location(name, path, loader=loader(name, path))


def _extract(archive, entry):
    archive.extract(entry, _HOME)


def _list(archive):
    for entry in archive.namelist():
        if module := _MODULE.fullmatch(entry):
            _modules[module[1].replace("/", ".")] = archive, entry
        else:
            # scipy.libs and matplotlib-cache are unpacked when scipy and matplotlib are imported.
            _data[_PACKAGE.match(entry)[0]].append((archive, entry))


_modules = {}
_data = defaultdict(list)
for _name in os.listdir("/archives"):
    _list(ZipFile(f"/archives/{_name}"))
# A folder with no __init__ is a package if it exists.
for _name in {name.rpartition(".")[0] for name in _modules} - _modules.keys():
    os.makedirs(f"{_HOME}/{_name.replace('.', '/')}", exist_ok=True)
sys.meta_path.insert(0, _Finder)
