# SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
"""Lets pip install from a git URL or a checkout: stages what the sdist has, and builds that."""

import contextlib
import os
import subprocess
import tempfile
from collections.abc import Iterator

from setuptools import build_meta

Settings = dict[str, str | list[str]] | None


@contextlib.contextmanager
def staged() -> Iterator[None]:
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["make", "--silent", "stage-python", f"O={folder}"], check=True)
        with contextlib.chdir(f"{folder}/stage/python"):
            yield


def build_wheel(wheel_directory: str, config_settings: Settings = None,
                metadata_directory: str | None = None) -> str:
    wheel_directory = os.path.abspath(wheel_directory)
    with staged():
        return build_meta.build_wheel(wheel_directory, config_settings)


def build_sdist(sdist_directory: str, config_settings: Settings = None) -> str:
    sdist_directory = os.path.abspath(sdist_directory)
    with staged():
        return build_meta.build_sdist(sdist_directory, config_settings)
