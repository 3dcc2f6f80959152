from setuptools import setup

setup(cffi_modules=["tools/binding/build.py:linux", "tools/binding/build.py:simulated"])
