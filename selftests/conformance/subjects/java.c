// SPDX-License-Identifier: GPL-2.0-only
/* native.h for Subject.java. */
#include <jni.h>
#include <stdint.h>

#include "native.h"

JNIEXPORT jlong Java_Subject_blockNew(JNIEnv *env, jclass class, jboolean canary)
{
	return (intptr_t)block_new(canary);
}

JNIEXPORT void Java_Subject_blockFree(JNIEnv *env, jclass class, jlong block)
{
	block_free((struct block *)(intptr_t)block);
}

static void with_text(JNIEnv *env, jstring string, void (*use)(const char *text))
{
	const char *text = (*env)->GetStringUTFChars(env, string, NULL);

	use(text);
	(*env)->ReleaseStringUTFChars(env, string, text);
}

JNIEXPORT void Java_Subject_report(JNIEnv *env, jclass class, jstring word)
{
	with_text(env, word, native_report);
}

JNIEXPORT void Java_Subject_obey(JNIEnv *env, jclass class, jstring line)
{
	with_text(env, line, native_obey);
}

/* Most collectors cannot start while a thread is in a critical region. */
JNIEXPORT void Java_Subject_obeyCritically(JNIEnv *env, jclass class, jstring line, jarray array)
{
	const char *text = (*env)->GetStringUTFChars(env, line, NULL);
	void *elements = (*env)->GetPrimitiveArrayCritical(env, array, NULL);

	native_obey(text);
	(*env)->ReleasePrimitiveArrayCritical(env, array, elements, 0);
	(*env)->ReleaseStringUTFChars(env, line, text);
}
