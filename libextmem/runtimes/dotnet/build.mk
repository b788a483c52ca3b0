# SPDX-License-Identifier: LGPL-2.1-only OR BSD-2-Clause

$(call known_driver,.NET,Extmem.Hook.dll)

DOTNET ?= $(shell command -v dotnet)
DOTNET_SDK := $(if $(DOTNET),$(patsubst %/ref/netstandard.dll,%,$(lastword \
	$(wildcard $(dir $(realpath $(DOTNET)))sdk/*/ref/netstandard.dll))))

ifeq ($(DOTNET_SDK),)
LEFT_OUT_OPTIONAL += 'the .NET driver: it needs the .NET SDK (DOTNET= names its "dotnet")'
else

# The compiler alone, which needs no project and no network.
CSC = DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1 $(DOTNET) $(DOTNET_SDK)/Roslyn/bincore/csc.dll -nologo \
	-noconfig -deterministic -optimize -warn:9999 $(if $(WERROR),-warnaserror) \
	-reference:$(DOTNET_SDK)/ref/netstandard.dll

$(O)/dotnet/Extmem.Hook.dll: libextmem/runtimes/dotnet/StartupHook.cs
	$(call quiet,CSC)$(CSC) -target:library -out:$@ $<

$(call driver,Extmem.Hook.dll,$(O)/dotnet/Extmem.Hook.dll)
$(call driver,dotnet.so,$(call program,$(O)/dotnet/dotnet.so,libextmem/runtimes/dotnet/driver.c,\
	-fPIC -fvisibility=hidden,-shared $(ADAPTER_LIBS)))

endif
