/* SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause */
#ifndef EXTMEM_JAVA_H
#define EXTMEM_JAVA_H

#include <jni.h>

#include <extmem/vm.h>

/* The method is static if there is no @object. The result is zero if anything throws. */
jvalue java_call(JNIEnv *env, jobject object, const char *class, const char *method,
		 const char *signature, ...);
/* Drops a new object, or NULL, and returns a weak reference to it. */
jweak java_drop(JNIEnv *env, jobject object);
/* Whether the collector has cleared that reference, which is then deleted. */
bool java_was_collected(JNIEnv *env, jweak weak);
/* Returns whether a concurrent cycle ran. */
bool g1_collect(JNIEnv *env);

#endif
