uses = $(filter $1,$(USEMODULE))

SRC := $(wildcard packet/*.c core/*.c continuous/*.c node/*.c)
SRC += riot/api.c riot/directory.c riot/netif.c riot/thread.c riot/udp.c
SRC += $(if $(call uses,sphinx_shell),$(wildcard shell/*.c) riot/shell.c)
SRC += $(if $(call uses,sphinx_storage),riot/storage.c)
SRC += $(if $(call uses,sphinx_bench),$(filter-out %_posix.c,$(wildcard bench/*.c)))
SRC += $(if $(call uses,sphinx_static_key),riot/static_key.c)

include $(RIOTBASE)/Makefile.base
