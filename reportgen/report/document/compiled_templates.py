"""Caches of compiled templates. Compiling them takes nearly as long as laying out the pages."""

from contextlib import suppress
from importlib.util import cache_from_source
from pathlib import Path

import jinja2
from jinja2.bccache import Bucket


class InMemory(jinja2.BytecodeCache):
    """For a user's templates, which are written nowhere. Jinja notices a changed source."""

    def __init__(self) -> None:
        self._code: dict[str, bytes] = {}

    def load_bytecode(self, bucket: Bucket) -> None:
        bucket.bytecode_from_string(self._code.get(bucket.key, b""))

    def dump_bytecode(self, bucket: Bucket) -> None:
        self._code[bucket.key] = bucket.bytecode_to_string()


class BesideModule(jinja2.FileSystemBytecodeCache):
    """With the compiled file of the module that defines the filters, where that can be written."""

    def __init__(self, module_file: str) -> None:
        super().__init__(str(Path(cache_from_source(module_file)).parent))
        self._stamp = str([Path(each).stat().st_mtime for each in (module_file, jinja2.__file__)])

    def get_source_checksum(self, source: str) -> str:
        return super().get_source_checksum(self._stamp + source)

    def load_bytecode(self, bucket: Bucket) -> None:
        with suppress(Exception):  # a damaged file fails in many ways, and is then written anew
            super().load_bytecode(bucket)

    def dump_bytecode(self, bucket: Bucket) -> None:
        with suppress(OSError):
            Path(self.directory).mkdir(exist_ok=True)
            super().dump_bytecode(bucket)
