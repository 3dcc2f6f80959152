# riot_fixes_<name> adds <name>.c
SUBMODULES := 1
SUBMODULES_NOFORCE := 1
ASSMSRC := $(if $(filter riot_fixes_native_x86_64,$(USEMODULE)),native_x86_64.S)
NO_AUTO_SRC := 1

include $(RIOTBASE)/Makefile.base
