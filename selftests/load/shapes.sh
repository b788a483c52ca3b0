# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2034
#
# The loads that the tests, the benchmark and the demo share, as arguments of
# extmem-load. Each ends after an amount of work, never after a time.

LIMIT=(--limit 256M)
# Left to itself, each of these would collect at over twice its share.
HERD=("${LIMIT[@]}" --workers 8 --cost 30ms --total 192M)
HIDDEN=("${HERD[@]}" --hidden)
SQUEEZE=("${LIMIT[@]}" --workers 8 --cost 10ms --total 96M --squeeze 128M)
# Follows an idle group, and is followed by its --rate.
NEIGHBOUR=(--then --bystander --idle --live 180M)
SLEEPER=("${LIMIT[@]}" --idle --garbage 120M "${NEIGHBOUR[@]}" --rate 200M)
# Is followed by the sleeper's --cost, and then by RAID and its --workers and --live.
AMBUSH=("${LIMIT[@]}" --idle --garbage 150M)
RAID=(--then --bystander --idle)
SWAPPING=(--limit 128M --swap --workers 4 --live 36M --total 256M)

# figure KEY: from the report in $out.
figure()
{
	# shellcheck disable=SC2154
	[[ $'\n'$out =~ $'\n'$1\ +([0-9]+) ]] && echo "${BASH_REMATCH[1]}"
}

# Workers go on until the slowest has made its total, so runs differ in size.
collections_per_gib()
{
	echo $(($(figure collections) * 1024 / $(figure made_mib)))
}
