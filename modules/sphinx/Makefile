uses = $(filter $1,$(USEMODULE))

SRC := $(wildcard packet/*.c continuous/*.c node/*.c)
SRC += riot/api.c riot/netif.c riot/thread.c riot/udp.c
SRC += $(if $(call uses,sphinx_shell),$(wildcard shell/*.c) riot/shell.c riot/gnrc_stats.c)
SRC += $(if $(call uses,sphinx_storage),riot/storage.c)
SRC += $(if $(call uses,sphinx_bench),$(filter-out %_posix.c,$(wildcard bench/*.c)))
SRC += $(if $(call uses,sphinx_static_key),riot/static_key.c)
SRC += $(if $(call uses,netdev_ieee802154_submac_soft_ack),riot/submac_guard.c)
SRC += $(if $(call uses,at86rf2xx),riot/radio.c)
ASSMSRC := $(if $(call uses,sphinx_native_x86_64),riot/native_x86_64.S)

include $(RIOTBASE)/Makefile.base
