from copy import copy

from setuptools import Extension, find_packages, setup
from setuptools.command.build_ext import build_ext


class BuildApart(build_ext):
    """The extensions compile the same files with different macros, so they cannot share objects."""

    def build_extension(self, extension: Extension) -> None:
        apart = copy(self)
        apart.build_temp = f"{self.build_temp}/{extension.name}"
        build_ext.build_extension(apart, extension)


setup(
    packages=["sphinxnet", *(f"sphinxnet.{name}" for name in find_packages("tools"))],
    cffi_modules=["tools/binding/build.py:linux", "tools/binding/build.py:simulated"],
    cmdclass={"build_ext": BuildApart},
)
