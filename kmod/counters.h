/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#ifndef _EXTMEM_COUNTERS_H
#define _EXTMEM_COUNTERS_H

/*
 * The members of struct extmem_page_stats, in its order, each as
 * X(member, ATTRIBUTE, FOLD, "help"):
 *
 * @member is also the counter's name in /proc and in JSON.
 * @ATTRIBUTE follows EXTMEM_A_ in the name of its netlink attribute. Find the
 *	counter in a page by @member, never by the attribute's number.
 * @FOLD makes one figure of several heaps' figures, and is SUM or MAX.
 *
 * checkpatch takes a list for an expression unless it is laid out like this.
 */
#define EXTMEM_COUNTERS(X...)\
X(peak_bytes, PEAK_BYTES, SUM, "The most bytes that were charged at once.")\
X(requests, REQUESTS, SUM, "Collections that extmem asked for.")\
X(collections, COLLECTIONS, SUM, "Collections, young and full, run for a request.")\
X(full_collections, FULL_COLLECTIONS, SUM, "Full collections run for a request.")\
X(futile_collections, FUTILE_COLLECTIONS, SUM, "Full collections that freed next to nothing.")\
X(freed_bytes, FREED_BYTES, SUM, "Bytes that collections gave back.")\
X(collect_ns, COLLECT_NS, SUM, "Time spent in collections.")\
X(max_pause_ns, MAX_PAUSE_NS, MAX, "The longest pause for a collection or a slice.")\
X(slices, SLICES, SUM, "Slices of incremental collections.")\
X(trims, TRIMS, SUM, "Calls that gave free memory back to the system.")\
X(errors, ERRORS, SUM, "Sizes and deltas that were refused.")\
X(violations, VIOLATIONS, SUM, "Safe points that were refused.")\
X(zone_bytes, ZONE_BYTES, SUM, "Growth inside zones, where no collection may run.")\
X(valve_firings, VALVE_FIRINGS, SUM, "Conservative collections run as a last resort.")\
X(valve_in_cycle, VALVE_IN_CYCLE, SUM, "Valve firings during an incremental collection.")\
X(max_poll_wait_bytes, MAX_POLL_WAIT_BYTES, MAX, "The most growth while a request waited.")\
X(candidates, CANDIDATES, SUM, "Borrowed objects that await a check.")\
X(candidate_overflows, CANDIDATE_OVERFLOWS, SUM, "Candidates that were refused at the bound.")

#endif /* _EXTMEM_COUNTERS_H */
