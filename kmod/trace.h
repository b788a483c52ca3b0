/* SPDX-License-Identifier: GPL-2.0-only */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM extmem

#if !defined(_EXTMEM_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define _EXTMEM_TRACE_H

#include <linux/memcontrol.h>
#include <linux/tracepoint.h>

#include "heap.h"

/* One each time that a domain is measured. The host's cgroup is 0. */
TRACE_EVENT(extmem_sample,
	    TP_PROTO(const struct extmem_group *group),
	    TP_ARGS(group),
	    TP_STRUCT__entry(__field(u64, cgroup)
			     __field(u64, limit)
			     __field(u64, usage)
			     __field(u64, cache)
			     __field(u64, room)),
	    TP_fast_assign(__entry->cgroup = group->memcg ? cgroup_id(group->memcg->css.cgroup) : 0;
			   __entry->limit = group->room.limit;
			   __entry->usage = group->room.usage;
			   __entry->cache = group->room.cache;
			   __entry->room = group->room.room;),
	    TP_printk("cgroup=%llu limit=%llu usage=%llu cache=%llu room=%llu", __entry->cgroup,
		      __entry->limit, __entry->usage, __entry->cache, __entry->room)
);

TRACE_EVENT(extmem_ceiling,
	    TP_PROTO(const struct extmem_heap *heap),
	    TP_ARGS(heap),
	    TP_STRUCT__entry(__field(u64, id)
			     __field(pid_t, pid)
			     __field(u64, bytes)
			     __field(u64, floor)
			     __field(u64, ceiling)),
	    TP_fast_assign(__entry->id = heap->id;
			   __entry->pid = pid_nr(heap->process->pid);
			   __entry->bytes = heap->report.total;
			   __entry->floor = heap->report.floor;
			   __entry->ceiling = heap->ceiling;),
	    TP_printk("id=%llu pid=%d bytes=%llu floor=%llu ceiling=%llu", __entry->id,
		      __entry->pid, __entry->bytes, __entry->floor, __entry->ceiling)
);

TRACE_DEFINE_ENUM(EXTMEM_ASK_MODERATE);
TRACE_DEFINE_ENUM(EXTMEM_ASK_CRITICAL);
TRACE_DEFINE_ENUM(EXTMEM_ASK_OPERATOR);

TRACE_EVENT(extmem_request,
	    TP_PROTO(const struct extmem_heap *heap, enum extmem_ask ask),
	    TP_ARGS(heap, ask),
	    TP_STRUCT__entry(__field(u64, id)
			     __field(pid_t, pid)
			     __field(u32, ask)
			     __field(u64, bytes)),
	    TP_fast_assign(__entry->id = heap->id;
			   __entry->pid = pid_nr(heap->process->pid);
			   __entry->ask = ask;
			   __entry->bytes = heap->report.total;),
	    TP_printk("id=%llu pid=%d ask=%s bytes=%llu", __entry->id, __entry->pid,
		      __print_symbolic(__entry->ask, { EXTMEM_ASK_MODERATE, "moderate" },
				       { EXTMEM_ASK_CRITICAL, "critical" },
				       { EXTMEM_ASK_OPERATOR, "operator" }),
		      __entry->bytes)
);

/* One at the end of each episode. */
TRACE_EVENT(extmem_hold,
	    TP_PROTO(const struct extmem_net *net, u64 held_ns, bool averted),
	    TP_ARGS(net, held_ns, averted),
	    TP_STRUCT__entry(__field(u64, cgroup)
			     __field(u64, held_ns)
			     __field(u64, ballast)
			     __field(bool, averted)),
	    TP_fast_assign(__entry->cgroup = cgroup_id(net->memcg->css.cgroup);
			   __entry->held_ns = held_ns;
			   __entry->ballast = (u64)READ_ONCE(net->ballast.nr_pages) << PAGE_SHIFT;
			   __entry->averted = averted;),
	    TP_printk("cgroup=%llu held_ns=%llu ballast=%llu kill_averted=%d", __entry->cgroup,
		      __entry->held_ns, __entry->ballast, __entry->averted)
);

#endif /* _EXTMEM_TRACE_H */

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH .
#define TRACE_INCLUDE_FILE trace
#include <trace/define_trace.h>
