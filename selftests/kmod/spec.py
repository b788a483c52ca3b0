# SPDX-License-Identifier: GPL-2.0-only
"""The YAML spec against the uapi header, and against the module through the kernel's ynl."""

import ctypes
import mmap
import os
import struct
import subprocess
import sys
from pathlib import Path

import yaml

TOP = Path(__file__).resolve().parents[2]
SPEC = TOP / "Documentation/netlink/specs/extmem.yaml"
KTOOLS = Path(os.environ["EXTMEM_BUILD"]) / "ktools"
spec = yaml.safe_load(SPEC.read_text())
operations = {op["name"]: op for op in spec["operations"]["list"]}


def header():
    def constants(prefix, names, value):
        for i, name in enumerate(names):
            yield (prefix + name).upper().replace("-", "_"), value(i)

    main, nested = ([a["name"] for a in s["attributes"]] for s in spec["attribute-sets"])
    checks = [
        *constants("extmem-a-", main, lambda i: i + 1),
        *constants("extmem-a-type-", nested, lambda i: i + 1),
        *constants("extmem-cmd-", operations, lambda i: i + 1),
        ("EXTMEM_A_MAX", len(main)),
        ("EXTMEM_A_TYPE_MAX", len(nested)),
        ("EXTMEM_CMD_MAX", len(operations)),
    ]
    for d in spec["definitions"]:
        checks += constants(d.get("name-prefix", f"extmem-{d['name']}-"), d["entries"],
                            (lambda i: 1 << i) if d["type"] == "flags" else (lambda i: i))
    source = "#include <linux/extmem.h>\n" + "".join(
        f'_Static_assert({name} == {value}, "{name}");\n' for name, value in checks)
    subprocess.run(["cc", "-fsyntax-only", f"-I{TOP}/kmod/uapi", "-xc", "-"],
                   input=source, text=True, check=True)


def module():
    sys.path.insert(0, str(KTOOLS / "tools/net/ynl"))
    from lib import YnlFamily

    # ynl sends with no address, which the family refuses.
    class Addressed:
        def __init__(self, sock):
            self.send = lambda data, flags=0: sock.sendto(data, flags, (0, 0))
            self.recv = sock.recv

    def connect():
        family = YnlFamily(str(SPEC), str(KTOOLS / "Documentation/netlink/genetlink-c.yaml"))
        family.sock = Addressed(family.sock)
        return family

    ynl = connect()
    page = mmap.mmap(-1, 4096)
    page[:56] = struct.pack("II32sIIq", 0x6D747865, 1, b"spec", 1, 0, 0)
    heap = ynl.do("register", {"address": ctypes.addressof(ctypes.c_char.from_buffer(page))})

    def check(name, kind, reply, optional=()):
        listed = set(operations[name][kind]["reply"]["attributes"])
        assert listed - set(optional) <= set(reply) <= listed, (name, listed ^ set(reply))

    me = {"pid": os.getpid()}
    check("register", "do", heap)
    check("heap-get", "do", ynl.do("heap-get", heap))
    check("heap-get", "dump", ynl.dump("heap-get", me)[0])
    check("process-get", "do", ynl.do("process-get", me))
    check("process-get", "dump", ynl.dump("process-get", me)[0])
    check("domain-get", "dump", ynl.dump("domain-get", {})[0], ["cgroup"])
    assert ynl.do("heap-get", heap)["name"] == "spec"
    assert ynl.do("sample", {"wait": True}) is None
    check("collect", "do", connect().do("collect", me))


globals()[sys.argv[1]]()
