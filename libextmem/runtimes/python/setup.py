# SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
"""Builds the package from a tree that "make dist" has staged, with the library's source in it."""

import os
import sysconfig
from glob import glob

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

LIBRARY = "libextmem/libextmem.so.0"
# For its own wheel, "make dist" puts both here, built by whichever compiler it was given.
PREBUILT = "prebuilt"
# The free-threaded build has no stable ABI.
STABLE_ABI = not sysconfig.get_config_var("Py_GIL_DISABLED")


class BuildWithLibrary(build_ext):
    """Builds the shared library first, and puts it beside the extension, which loads it from there."""

    def build_extension(self, ext: Extension) -> None:
        folder = os.path.dirname(self.get_ext_fullpath(ext.name))
        if os.path.isdir(PREBUILT):
            self.copy_tree(PREBUILT, folder)
            return
        self.spawn(["make", "--silent", f"--jobs={os.cpu_count() or 1}", "-C", os.path.dirname(LIBRARY)])
        super().build_extension(ext)
        self.copy_file(LIBRARY, folder)


setup(
    license="LGPL-2.1-only OR BSD-2-Clause",
    ext_modules=[Extension(
        "extmem._native",
        sources=sorted(glob("src/*.c")),
        include_dirs=["extmem/include"],
        define_macros=[("_GNU_SOURCE", "1")],
        extra_compile_args=["-fvisibility=hidden"],
        extra_objects=[LIBRARY],
        extra_link_args=["-Wl,-z,nodelete,--enable-new-dtags,-rpath,$ORIGIN"],
        py_limited_api=STABLE_ABI,
    )],
    cmdclass={"build_ext": BuildWithLibrary},
    options={"bdist_wheel": {"py_limited_api": "cp311"}} if STABLE_ABI else {},
)
