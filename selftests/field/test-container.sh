#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# A real container, in which LD_PRELOAD is all that says extmem.

if [[ -z ${EXTMEM_GUEST-} ]]; then
	NODE_PATH=$(selftests/field/packages npm)/node_modules || exit
	exec selftests/vm/run --timeout 280 -- env FIELD_NODE_PATH="$NODE_PATH" "$0"
fi

. selftests/field/common.sh

node=$(realpath "$(command -v node)")

# contained ENVIRONMENT COMMAND...: with 256 MiB, as nobody, in namespaces of its own.
contained()
{
	local name=field-$BASHPID-$RANDOM

	mkdir -p "$tmp/$name/rootfs"
	cd "$tmp/$name" || return
	crun spec
	"$python" - "$name" "$programs" "$EXTMEM_BUILD" "$FIELD_NODE_PATH" "${node%/*}" "$@" <<-'EOP'
	import json, os, sys
	name, programs, build, modules, node, variable, *command = sys.argv[1:]
	config = json.load(open("config.json"))
	config["process"].update(terminal=False, cwd=programs, args=command, user={"uid": 65534, "gid": 65534})
	config["process"]["env"] += [f"NODE_PATH={modules}", *filter(None, [variable])]
	config["mounts"].append({"destination": "/tmp", "type": "tmpfs", "source": "tmpfs"})
	for folder in filter(os.path.exists, ["/usr", "/etc", "/lib", "/lib64", programs, build, modules, node]):
	    config["mounts"].append({"destination": folder, "source": folder, "options": ["bind", "ro"]})
	config["linux"]["namespaces"].append({"type": "cgroup"})
	config["linux"].update(cgroupsPath=f"/{name}", resources={
	    "memory": {"limit": 256 << 20, "swap": 256 << 20}, "unified": {"memory.oom.group": "1"}})
	json.dump(config, open("config.json", "w"))
	EOP
	crun --cgroup-manager cgroupfs run --no-pivot "$name"
}

survives_only_with_the_preload()
{
	assert_status 137 contained '' "$@"
	excess -lt 256 contained LD_PRELOAD="$EXTMEM_BUILD/lib/libextmem-preload.so" "$@"
}

tap_case 'resvg' survives_only_with_the_preload "$node" svg.js
tap_case 'gunicorn' survives_only_with_the_preload "$python" webapp.py
tap_done
