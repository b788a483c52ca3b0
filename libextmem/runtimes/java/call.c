// SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause
/* Calls into Java that leave no exception behind. */
#include <string.h>

#include "java.h"

#define CALL(type)	(object ? (*env)->Call##type##MethodV(env, object, id, args) :	\
				  (*env)->CallStatic##type##MethodV(env, found, id, args))

jvalue java_call(JNIEnv *env, jobject object, const char *class, const char *method,
		 const char *signature, ...)
{
	/* An argument may have failed to be made. */
	jclass found = (*env)->ExceptionCheck(env) ? NULL : (*env)->FindClass(env, class);
	char returns = strchr(signature, ')')[1];
	jvalue result = { .j = 0 };
	jmethodID id = NULL;
	va_list args;

	if (found)
		id = (object ? (*env)->GetMethodID : (*env)->GetStaticMethodID)(env, found, method,
										signature);
	va_start(args, signature);
	if (id && returns == 'V')
		CALL(Void);
	else if (id && returns == 'J')
		result.j = CALL(Long);
	else if (id)
		result.l = CALL(Object);
	va_end(args);
	(*env)->ExceptionClear(env);
	(*env)->DeleteLocalRef(env, found);
	return result;
}

jweak java_drop(JNIEnv *env, jobject object)
{
	jweak weak = object ? (*env)->NewWeakGlobalRef(env, object) : NULL;

	(*env)->ExceptionClear(env);
	(*env)->DeleteLocalRef(env, object);
	return weak;
}

bool java_was_collected(JNIEnv *env, jweak weak)
{
	bool cleared = (*env)->IsSameObject(env, weak, NULL);

	(*env)->DeleteWeakGlobalRef(env, weak);
	return cleared;
}
