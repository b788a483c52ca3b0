# SPDX-License-Identifier: GPL-2.0-only
"""Tcl aborts the process if an interpreter is deleted on another thread. It needs no display."""

import gc
import tkinter

from common import MIB, Cycle, report


class Document(Cycle):
    def __init__(self):
        super().__init__(8 * MIB)
        self.tcl = tkinter.Tcl()


gc.collect()
for _ in range(60):
    Document()
report()
