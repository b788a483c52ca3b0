// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
/*
 * In G1, System.gc() stops the program for as long as the whole heap takes. The one way to ask
 * for a concurrent cycle is G1PeriodicGCInterval, which G1 reads once a second while it is 0.
 */
#include <stdlib.h>
#include <unistd.h>

#include "java.h"

#define BEAN		"com/sun/management/HotSpotDiagnosticMXBean"
#define OPTION		"com/sun/management/VMOption"
#define STRING		"Ljava/lang/String;"
#define INTERVAL	"G1PeriodicGCInterval"
/* A smaller heap is collected in less time than it takes to load the bean. */
#define LEAST_HEAP	(64 << 20)

/* "true" is 1, and "false" 0. Returns -1 if it cannot be read. */
static long get(JNIEnv *env, jobject bean, const char *name)
{
	jobject option = java_call(env, bean, BEAN, "getVMOption", "(" STRING ")L" OPTION ";",
				   (*env)->NewStringUTF(env, name)).l;
	jstring value = option ? java_call(env, option, OPTION, "getValue", "()" STRING).l : NULL;
	char text[32] = "";

	if (!value || (*env)->GetStringUTFLength(env, value) >= (jsize)sizeof(text))
		return -1;
	(*env)->GetStringUTFRegion(env, value, 0, (*env)->GetStringLength(env, value), text);
	return *text == 't' ? 1 : strtol(text, NULL, 10);
}

/* Returns NULL unless a concurrent cycle is worthwhile, and the user has not chosen otherwise. */
static jobject find_bean(JNIEnv *env)
{
	const char *class = "java/lang/Runtime";
	jobject runtime = java_call(env, NULL, class, "getRuntime", "()Ljava/lang/Runtime;").l;
	jobject bean;

	if (!runtime || java_call(env, runtime, class, "totalMemory", "()J").j <
			java_call(env, runtime, class, "freeMemory", "()J").j + LEAST_HEAP)
		return NULL;
	bean = java_call(env, NULL, "java/lang/management/ManagementFactory", "getPlatformMXBean",
			 "(Ljava/lang/Class;)Ljava/lang/management/PlatformManagedObject;",
			 (*env)->FindClass(env, BEAN)).l;
	return bean && get(env, bean, "UseG1GC") == 1 && !get(env, bean, "DisableExplicitGC") &&
	       !get(env, bean, "ExplicitGCInvokesConcurrent") && !get(env, bean, INTERVAL) ?
	       bean : NULL;
}

/* With -Xcheck:jni, a look during marking keeps the canary alive. So the looks grow apart. */
static void await_cycle(JNIEnv *env, jweak canary)
{
	for (int step = 0, look = 0; step < 6000 && extmem_vm_has_time(); step++, usleep(5000)) {
		if (step < look)
			continue;
		if ((*env)->IsSameObject(env, canary, NULL))
			return;
		look = step + step / 8;
	}
}

bool g1_collect(JNIEnv *env)
{
	jobject bean = extmem_vm_has_time() ? find_bean(env) : NULL;
	jstring name = bean ? (*env)->NewStringUTF(env, INTERVAL) : NULL;
	jstring on = name ? (*env)->NewStringUTF(env, "1") : NULL;
	jstring off = on ? (*env)->NewStringUTF(env, "0") : NULL;
	long region = off ? get(env, bean, "G1HeapRegionSize") : 0;
	jclass any = region > 0 ? (*env)->GetObjectClass(env, bean) : NULL;
	jweak canary = NULL;

	/* An array of half a region is born old, so no young collection clears it. */
	if (any)
		canary = java_drop(env, (*env)->NewObjectArray(env, region / 8, any, NULL));
	(*env)->ExceptionClear(env);
	if (!canary)
		return false;
	java_call(env, bean, BEAN, "setVMOption", "(" STRING STRING ")V", name, on);
	await_cycle(env, canary);
	java_call(env, bean, BEAN, "setVMOption", "(" STRING STRING ")V", name, off);
	return java_was_collected(env, canary);
}
