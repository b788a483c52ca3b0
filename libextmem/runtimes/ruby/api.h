/* SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause */
/*
 * What the driver uses of Ruby's C API. Ruby's own headers put one version's constants into
 * the code. These functions are the same since 3.1, so one build serves every version.
 */
#ifndef EXTMEM_RUBY_API_H
#define EXTMEM_RUBY_API_H

#include <stdint.h>
#include <sys/types.h>

typedef uintptr_t VALUE, ID;
typedef void (*job_function)(void *data);

/* The value of nil differs between versions, but no object is at so low an address. */
#define LAST_CONSTANT	0xff

extern VALUE rb_argv0, rb_mGC;

ID rb_intern(const char *name);
VALUE rb_id2sym(ID id);
VALUE rb_const_get(VALUE space, ID name);
VALUE rb_hash_fetch(VALUE hash, VALUE key);
unsigned long rb_num2ulong(VALUE number);
VALUE rb_protect(VALUE (*function)(VALUE argument), VALUE argument, int *state);
void rb_set_end_proc(void (*function)(VALUE argument), VALUE argument);
void *ruby_xmalloc(size_t size);
void ruby_xfree(void *block);

const char *rb_sourcefile(void);
int rb_profile_frames(int start, int limit, VALUE *frames, int *lines);
VALUE rb_profile_frame_path(VALUE frame);
char *rb_string_value_ptr(volatile VALUE *string);
int ruby_thread_has_gvl_p(void);

int rb_during_gc(void);
void rb_gc(void);
size_t rb_gc_stat(VALUE key);
void rb_gc_adjust_memory_usage(ssize_t change);
/* Each returns false, which is 0, if the collector was enabled. */
VALUE rb_gc_enable(void);
VALUE rb_gc_disable(void);

/* Ruby 3.3 added the last two, and deprecated the first two. */
#define WEAK	__attribute__((weak))
WEAK int rb_postponed_job_register(unsigned int flags, job_function job, void *data);
WEAK int rb_postponed_job_register_one(unsigned int flags, job_function job, void *data);
WEAK unsigned int rb_postponed_job_preregister(unsigned int flags, job_function job, void *data);
WEAK void rb_postponed_job_trigger(unsigned int handle);

#endif /* EXTMEM_RUBY_API_H */
