# SPDX-License-Identifier: ((GPL-2.0 WITH Linux-syscall-note) OR BSD-3-Clause)

name: extmem
protocol: genetlink-c
uapi-header: linux/extmem.h

doc: |
  Native memory that garbage-collected heaps keep alive. Every request must be
  sent to an explicit address, so one that comes by write() is refused, and
  must be the last message of its datagram.

definitions:
  -
    type: flags
    name: heap-flags
    name-prefix: extmem-heap-f-
    entries: [stalled, observe, awaits-turn, limited, declined]
  -
    type: flags
    name: type-flags
    name-prefix: extmem-type-f-
    entries: [uncounted]
  -
    type: enum
    name: ask
    entries: [moderate, critical, operator]

attribute-sets:
  -
    name: extmem
    attributes:
      - name: pad
        type: pad
      - name: address
        type: u64
        doc: Of the heap's page, in the sender's address space.
      - name: id
        type: u64
        doc: Of a heap, or of a domain.
      - name: pid
        type: u32
        doc: In the reader's pid namespace.
        checks:
          min: 1
      - name: uid
        type: u32
        doc: In the reader's user namespace.
      - name: comm
        type: string
      - name: name
        type: string
        doc: The heap's name. It may hold any byte but NUL.
      - name: cgroup
        type: string
        doc: Absent where the reader's cgroup namespace cannot name it.
      - name: flags
        type: u32
        enum: heap-flags
      - name: ask
        type: u32
        enum: ask
      - name: wait
        type: flag
      - name: heaps
        type: u32
      - name: asked
        type: u32
        doc: Requests that the module has made of the heap, with repeats; it wraps.
      - name: served
        type: u32
        doc: The value of asked that the heap has answered.
      - name: type
        type: nest
        nested-attributes: type
        multi-attr: true
      - name: host
        type: flag
      - name: oom-killed
        type: flag
      - name: ended-ns
        type: u64
        doc: CLOCK_REALTIME.
      - name: bytes
        type: u64
      - name: objects
        type: u64
      - name: uncounted-bytes
        type: u64
      - name: rss
        type: u64
      - name: floor
        type: u64
      - name: headroom
        type: u64
      - name: ceiling
        type: u64
      - name: limit
        type: u64
      - name: room
        type: u64
      - name: usage
        type: u64
      - name: cache
        type: u64
      - name: granted
        type: u64
      - name: peak-bytes
        type: u64
      - name: requests
        type: u64
      - name: collections
        type: u64
      - name: full-collections
        type: u64
      - name: futile-collections
        type: u64
      - name: freed-bytes
        type: u64
      - name: collect-ns
        type: u64
      - name: max-pause-ns
        type: u64
      - name: slices
        type: u64
      - name: trims
        type: u64
      - name: errors
        type: u64
      - name: violations
        type: u64
      - name: zone-bytes
        type: u64
      - name: valve-firings
        type: u64
      - name: valve-in-cycle
        type: u64
      - name: max-poll-wait-bytes
        type: u64
      - name: candidates
        type: u64
      - name: candidate-overflows
        type: u64
      - name: unreported-bytes
        type: u64
        doc: A process's anonymous resident memory, less the bytes of all its heaps.
      - name: ballast
        type: u64
      - name: episodes
        type: u64
      - name: held-ns
        type: u64
      - name: kills-averted
        type: u64
  -
    name: type
    attributes:
      - name: pad
        type: pad
      - name: name
        type: string
      - name: flags
        type: u32
        enum: type-flags
      - name: bytes
        type: u64
      - name: objects
        type: u64

operations:
  list:
    -
      name: register
      doc: |
        Pin a heap's page, which must be resident. A socket has one heap, until
        it closes or the sender's address space ends.
      attribute-set: extmem
      do:
        request:
          attributes: [address]
        reply:
          attributes: [id]
    -
      name: heap-get
      doc: Get a heap with its types, or dump those that the sender may see.
      attribute-set: extmem
      do:
        request:
          attributes: [id]
        reply: &heap
          attributes: [
            id, pid, uid, comm, name, bytes, objects, uncounted-bytes, rss, floor,
            headroom, ceiling, limit, room, flags, asked, served, peak-bytes, requests,
            collections, full-collections, futile-collections, freed-bytes, collect-ns,
            max-pause-ns, slices, trims, errors, violations, zone-bytes, valve-firings,
            valve-in-cycle, max-poll-wait-bytes, candidates, candidate-overflows,
            unreported-bytes, cgroup, type]
      dump:
        request:
          attributes: [pid]
        reply: *heap
    -
      name: process-get
      doc: Get the sums over a process's heaps.
      attribute-set: extmem
      do:
        request:
          attributes: [pid]
        reply: &process
          attributes: [
            pid, uid, comm, heaps, bytes, objects, uncounted-bytes, rss, ceiling, limit,
            room, flags, peak-bytes, requests, collections, full-collections,
            futile-collections, freed-bytes, collect-ns, max-pause-ns, slices, trims,
            errors, violations, zone-bytes, valve-firings, valve-in-cycle,
            max-poll-wait-bytes, candidates, candidate-overflows, unreported-bytes, cgroup]
      dump:
        request:
          attributes: [pid]
        reply: *process
    -
      name: domain-get
      doc: Dump the host, and each limited cgroup that has a heap which the sender may see.
      attribute-set: extmem
      dump:
        reply:
          attributes: [
            id, limit, usage, cache, room, granted, heaps, bytes, ballast, episodes,
            held-ns, kills-averted, cgroup, host]
    -
      name: collect
      doc: Ask a process's heaps to collect now. The sender must be allowed to signal it.
      attribute-set: extmem
      do:
        request:
          attributes: [pid]
        reply:
          attributes: [heaps]
    -
      name: sample
      doc: |
        From a registered socket: refresh the ceiling and room in its page before
        the send returns, unless they are very recent. With wait, in any case.
      attribute-set: extmem
      do:
        request:
          attributes: [wait]
    -
      name: pressure-ntf
      doc: Sent to a registered socket. It only says to look at the page.
      attribute-set: extmem
      event:
        attributes: [id, ask]
    -
      name: ended-get
      doc: Dump the last figures of recently ended heaps. For the host's root.
      attribute-set: extmem
      dump:
        reply:
          attributes: [
            id, pid, uid, comm, name, bytes, objects, uncounted-bytes, rss, floor,
            headroom, ceiling, limit, room, flags, asked, served, peak-bytes, requests,
            collections, full-collections, futile-collections, freed-bytes, collect-ns,
            max-pause-ns, slices, trims, errors, violations, zone-bytes, valve-firings,
            valve-in-cycle, max-poll-wait-bytes, candidates, candidate-overflows,
            unreported-bytes, cgroup, type, ended-ns, oom-killed]
    -
      name: reserve
      doc: |
        From a registered socket: promise its heap this much room, until its total
        rises or for a second. It fails with ENOSPC if there is not that much beyond
        what other heaps have been promised.
      attribute-set: extmem
      do:
        request:
          attributes: [bytes]
