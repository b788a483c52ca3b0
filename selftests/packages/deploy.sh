#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The manual's Dockerfile, its drop-in and its pod's containers, in a guest that has the module.

if [[ -z ${EXTMEM_GUEST-} ]]; then
	env -u MAKEFLAGS make -s dist O="$EXTMEM_BUILD" >&2 || exit
	archive=$(selftests/packages/root) || exit
	work=$(mktemp -d)
	trap 'rm -rf "$work"' EXIT
	# Only Python runs there, and an emulated guest is slow to unpack the rest.
	mmtarfilter --path-exclude='*node*' --path-exclude='*libicu*' --path-exclude='*/pip*' \
		--path-exclude='/usr/share/*' <"$archive" >"$work/base.tar" || exit
	selftests/vm/run --memory 3G --timeout 1500 -- "$0" "$work/base.tar"
	exit
fi

. selftests/packages/common.sh

examples=$top/Documentation/deploy
app=$top/selftests/load/demo/previews.py
FINISHED='200 of 200 pictures'

podman()
{
	outside podman --root /run/storage/root --runroot /run/storage/run --storage-driver overlay \
		--cgroup-manager cgroupfs --events-backend none "$@"
}

contained() { podman run --rm --pull never --network none --memory 256m --memory-swap 256m "$@"; }

# The minimal root stands for the image that the Dockerfile starts from.
the_dockerfile_builds()
{
	mount -o remount,bind,rw /
	mkdir /run/storage
	mount -t tmpfs storage /run/storage
	podman import "$1" localhost/base
	cp "$examples/Dockerfile" "$dist/extmem-$version-linux-x86_64-glibc.tar.gz" "$tmp"
	cp "$app" "$tmp/app.py"
	podman build --pull-never --network none --from localhost/base --tag localhost/extmem "$tmp"
	grep -Ev '^(ADD|ENV)' "$examples/Dockerfile" >"$tmp/Dockerfile"
	podman build --pull-never --network none --from localhost/base --tag localhost/app "$tmp"
}

its_program_survives_only_with_extmem()
{
	assert_status 137 contained localhost/app
	assert_status 0 contained localhost/extmem
	assert_match "$out" "$FINISHED"
}

is_registered()
{
	extmemctl stats --json >"$tmp/stats"
	jq -e --argjson pid "$1" '.source == "module" and any(.heaps[]; .pid == $pid)' "$tmp/stats"
}

# registers PYTHON_CODE PODMAN_ARGUMENT...: with no capability, and namespaces of its own.
registers()
{
	local id pid

	id=$(contained --detach --cap-drop all --security-opt no-new-privileges "${@:2}" \
		python3 -c "$1; import time; kept = b'x' * (32 << 20); time.sleep(600)")
	pid=$(podman inspect --format '{{.State.Pid}}' "$id")
	wait_for 120 is_registered "$pid"
	grep -E '^Uid:(\s+65534){4}$' "/proc/$pid/status"
	grep -E '^CapEff:\s+0+$' "/proc/$pid/status"
	assert_eq "$(find "/proc/$pid/root/usr" -name 'libnl*')" ''
	podman kill "$id"
}

nobody_registers_by_the_tarball()
{
	registers pass localhost/extmem
}

nobody_registers_by_the_wheel()
{
	/usr/bin/python3 -m zipfile -e "$dist/extmem-$version"-*-manylinux_*_x86_64.whl "$tmp"
	registers 'import extmem' --volume "$tmp:/wheel:ro" --env PYTHONPATH=/wheel localhost/app
}

# run_from_pod FILE initContainers|containers: run that container, with $tmp/volume as the emptyDir.
run_from_pod()
{
	local arguments

	mapfile -t arguments < <(/usr/bin/python3 - "$@" "$tmp/volume" <<-'EOP'
	import sys, yaml
	path, kind, volume = sys.argv[1:]
	spec = yaml.safe_load(open(path))["spec"]
	(container,) = spec[kind]
	(mount,) = container["volumeMounts"]
	assert spec["volumes"] == [{"name": mount["name"], "emptyDir": {}}]
	print(f"--volume={volume}:{mount['mountPath']}:{'ro' if mount.get('readOnly') else 'rw'}",
	      *(f"--env={variable['name']}={variable['value']}" for variable in container.get("env", [])),
	      container["image"], *container.get("command", []), sep="\n")
	EOP
	)
	contained "${arguments[@]}"
}

the_pods_containers_survive_only_with_extmem()
{
	mkdir -m 777 "$tmp/volume"
	run_from_pod "$examples/pod.yaml" initContainers
	sed s/LD_PRELOAD/UNUSED/ "$examples/pod.yaml" >"$tmp/control.yaml"
	assert_status 137 run_from_pod "$tmp/control.yaml" containers
	assert_status 0 run_from_pod "$examples/pod.yaml" containers
	assert_match "$out" "$FINISHED"
}

# systemd is the first process of a container whose units are those in $tmp, and ends with the service.
run_service()
{
	local group=/sys/fs/cgroup/systemd-$RANDOM

	mkdir "$group"
	outside container=test SYSTEMD_UNIT_PATH="$tmp" unshare --pid --fork --mount-proc sh -ec "
		echo 0 >$group/cgroup.procs
		umount /sys/fs/cgroup
		mount -t tmpfs run /run
		exec unshare --cgroup /lib/systemd/systemd --unit=app.service" || true
}

the_service_survives_only_with_the_drop_in()
{
	tar -xf "$dist/extmem-$version-linux-x86_64-glibc.tar.gz" -C /opt
	cat >"$tmp/app.service" <<-EOU
		[Unit]
		DefaultDependencies=no
		SuccessAction=exit-force
		FailureAction=exit-force
		[Service]
		ExecStart=/usr/bin/python3 $app
		ExecStopPost=+/bin/sh -c 'echo \$\$SERVICE_RESULT >$tmp/result'
		User=nobody
		MemoryMax=256M
		StandardOutput=file:$tmp/log
	EOU
	run_service
	assert_eq "$(<"$tmp/result")" oom-kill
	install -D -m 644 -t "$tmp/app.service.d" "$examples/extmem.conf"
	run_service
	assert_eq "$(<"$tmp/result")" success
	grep "$FINISHED" "$tmp/log"
}

tap_case 'the Dockerfile builds' the_dockerfile_builds "$1"
tap_run its_program_survives_only_with_extmem nobody_registers_by_the_tarball nobody_registers_by_the_wheel \
	the_pods_containers_survive_only_with_extmem the_service_survives_only_with_the_drop_in
