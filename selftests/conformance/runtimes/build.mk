# SPDX-License-Identifier: GPL-2.0-only
# The subjects that have to be compiled.

ifneq ($(and $(SUBJECT_LIBRARIES),$(JAVA_DRIVER)),)

TEST_DEPS += $(SUBJECTS_OUT)/subject.jar $(call program,$(SUBJECTS_OUT)/native-java.so,\
	$(SUBJECTS)/java.c,$(JAVA_CFLAGS),-shared $(abspath $(SUBJECTS_OUT)/native.so))
$(SUBJECTS_OUT)/native-java.so: $(SUBJECTS_OUT)/native.so

$(SUBJECTS_OUT)/subject.jar: $(SUBJECTS)/Subject.java
	$(call quiet,JAVAC)javac --release 17 -Xlint:all -Werror -d $(@D)/classes $< && \
		jar --create --file $@ --main-class Subject -C $(@D)/classes .

endif

ifneq ($(and $(SUBJECT_LIBRARIES),$(DOTNET_SDK)),)

TEST_DEPS += $(SUBJECTS_OUT)/subject.dll

$(SUBJECTS_OUT)/subject.dll: $(SUBJECTS)/Subject.cs $(SUBJECTS)/runtimeconfig.json
	$(call quiet,CSC)$(CSC) -out:$@ $< && cp $(SUBJECTS)/runtimeconfig.json $(@:.dll=.runtimeconfig.json)

endif
