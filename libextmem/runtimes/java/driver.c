// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
/* The driver for the JVM. Our thread is attached to it only for as long as a collection takes. */
#include <dlfcn.h>
#include <glob.h>
#include <jvmti.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>

#include "java.h"

#define JNI_OF_JAVA_21	0x00150000

static JavaVM *jvm;

/*
 * Before Java 21, JNI_GetCreatedJavaVMs() gives out a JVM that is still being made, and that
 * crashes if it is used (JDK-8308341). The last step of the making starts this thread.
 */
static bool has_periodic_thread(void)
{
	bool found = false;
	glob_t names;

	if (glob("/proc/self/task/*/comm", GLOB_NOSORT, NULL, &names))
		return false;
	for (size_t i = 0; i < names.gl_pathc && !found; i++) {
		FILE *file = fopen(names.gl_pathv[i], "re");
		char name[32];

		if (!file)
			continue;
		found = fgets(name, sizeof(name), file) && strstr(name, "VM Periodic");
		fclose(file);
	}
	globfree(&names);
	return found;
}

static JavaVM *find_jvm(void)
{
	void *library = dlopen("libjvm.so", RTLD_LAZY | RTLD_NOLOAD);
	typeof(JNI_GetCreatedJavaVMs) *list;
	typeof(JNI_GetDefaultJavaVMInitArgs) *knows;
	JavaVMInitArgs args = { .version = JNI_OF_JAVA_21 };
	JavaVM *found;
	jsize count;

	list = library ? dlsym(library, "JNI_GetCreatedJavaVMs") : NULL;
	knows = library ? dlsym(library, "JNI_GetDefaultJavaVMInitArgs") : NULL;
	if (!list || !knows || list(&found, 1, &count) || !count)
		return NULL;
	return !knows(&args) || has_periodic_thread() ? found : NULL;
}

static bool is_ready(void)
{
	jvm = find_jvm();
	return jvm;
}

/* With -XX:+DisableExplicitGC this does nothing, and only an object that survives can tell. */
static bool system_gc(JNIEnv *env)
{
	jweak canary = java_drop(env, (*env)->NewByteArray(env, 0));

	java_call(env, NULL, "java/lang/System", "gc", "()V");
	return java_was_collected(env, canary);
}

/* To have asked for JVMTI at all slows virtual threads down, so this comes last. */
static bool force_gc(void)
{
	static jvmtiEnv *jvmti;

	if (!jvmti && (*jvm)->GetEnv(jvm, (void **)&jvmti, JVMTI_VERSION_1_2)) {
		extmem_driver_lacks();
		return false;
	}
	return !(*jvmti)->ForceGarbageCollection(jvmti);
}

static enum extmem_answer collect(const struct extmem_request *request)
{
	JavaVMAttachArgs args = { .version = JNI_VERSION_10, .name = "extmem" };
	JNIEnv *env;
	bool done;

	jvm = jvm ?: find_jvm();
	if (!jvm || (*jvm)->AttachCurrentThreadAsDaemon(jvm, (void **)&env, &args))
		return EXTMEM_DECLINED;
	done = g1_collect(env) || system_gc(env) || (extmem_may_override(request) && force_gc());
	(*jvm)->DetachCurrentThread(jvm);
	return done ? EXTMEM_DONE : EXTMEM_DECLINED;
}

/* Direct buffers come from the JVM's own calls of malloc(), but on the program's threads. */
static enum extmem_owner owner(bool in_vm, enum extmem_allocation how)
{
	static const char *const own_threads[] = {
		"C1 Comp", "C2 Comp", "JVMCI", "GC Thread", "G1 ", "VM ", "Shenan", "ZWorker", NULL
	};
	char name[16] = "";

	if (!in_vm || how != EXTMEM_BY_MALLOC)
		return in_vm ? EXTMEM_FOR_VM : EXTMEM_FOR_PROGRAM;
	prctl(PR_GET_NAME, name);
	for (const char *const *own = own_threads; *own; own++)
		if (!strncmp(name, *own, strlen(*own)))
			return EXTMEM_FOR_VM;
	return EXTMEM_FOR_PROGRAM_IN_VM;
}

EXTMEM_API void extmem_java_start(void)
{
	static const char *const libraries[] = { "libjvm.so", NULL };
	const struct extmem_vm vm = {
		.size = sizeof(vm),
		.name = "java",
		.libraries = libraries,
		.is_ready = is_ready,
		.collect = collect,
		.owner = owner,
	};

	extmem_vm_start(&vm);
}
