from setuptools import setup

setup(cffi_modules=["tools/engine/build.py:linux", "tools/engine/build.py:simulated"])
