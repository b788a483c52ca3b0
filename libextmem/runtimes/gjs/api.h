/* SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause */
/*
 * What the driver uses of gjs and of SpiderMonkey, whose public functions are C++ and so go by
 * their mangled names. If one is missing, the driver does not load.
 */
#ifndef EXTMEM_GJS_API_H
#define EXTMEM_GJS_API_H

#include <stdbool.h>
#include <stdint.h>

#include <glib-object.h>

struct js_context;
struct js_runtime;

/* <gjs/context.h> */
GObject *gjs_context_get_current(void);
struct js_context *gjs_context_get_native_context(GObject *context);
void gjs_context_gc(GObject *context);

/* <jsapi.h>. It is "JavaScript-C102.15.1", for example. */
typeof(const char *(void)) js_version __asm__("_Z27JS_GetImplementationVersionv");

/* <js/GCAPI.h> gives each key its number, and does not use a number twice. */
enum js_parameter { JSGC_BYTES = 3, JSGC_NURSERY_BYTES = 34, JSGC_MAJOR_GC_NUMBER = 44 };

uint32_t js_gc_parameter(struct js_context *cx, enum js_parameter key)
	__asm__("_Z17JS_GetGCParameterP9JSContext12JSGCParamKey");

/* <js/Interrupt.h>. The urgent kind of request would make a long regular expression fail. */
bool js_add_interrupt_callback(struct js_context *cx, bool (*callback)(struct js_context *cx))
	__asm__("_Z23JS_AddInterruptCallbackP9JSContextPFbS0_E");
void js_request_interrupt(struct js_context *cx)
	__asm__("_Z34JS_RequestInterruptCallbackCanWaitP9JSContext");

/* <js/Context.h> and <js/HeapAPI.h>. The heap's state is 0 while it is idle. */
struct js_runtime *js_runtime_of(struct js_context *cx) __asm__("_Z13JS_GetRuntimeP9JSContext");
bool js_is_on_thread(const struct js_runtime *runtime)
	__asm__("_ZN2js29CurrentThreadCanAccessRuntimeEPK9JSRuntime");
typeof(int (void)) js_heap_state __asm__("_ZN2JS16RuntimeHeapStateEv");

#endif /* EXTMEM_GJS_API_H */
