# SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
"""Builds the package from a tree that "make dist" has staged, with the library's source in it."""

import subprocess
from glob import glob

from setuptools import Extension, setup


def libnl(option: str) -> list[str]:
    found = subprocess.run(["pkg-config", option, "libnl-genl-3.0"], capture_output=True, text=True)
    if found.returncode:
        raise SystemExit("extmem needs libnl-genl-3 (Debian: libnl-genl-3-dev)")
    return found.stdout.split()


setup(
    ext_modules=[Extension(
        "extmem._native",
        sources=sorted(glob("src/*.c") + glob("libextmem/src/*.c")),
        include_dirs=["extmem/include", "libextmem/uapi"],
        define_macros=[("_GNU_SOURCE", "1"), ("EXTMEM_API", "")],
        extra_compile_args=["-fvisibility=hidden", *libnl("--cflags")],
        extra_link_args=[*libnl("--libs"), "-lresolv"],
        py_limited_api=True,
    )],
    options={"bdist_wheel": {"py_limited_api": "cp311"}},
)
