uses = $(filter $1,$(USEMODULE))

SRC := $(wildcard packet/*.c core/*.c node/*.c parts/*.c)
SRC += $(if $(call uses,sphinx_client sphinx_mix sphinx_server sphinx_clock),$(wildcard continuous/*.c continuous/*/*.c))
SRC += $(if $(call uses,sphinx_sensor),$(wildcard rounds/format/*.c rounds/sensor/*.c) riot/radio.c)
SRC += $(addprefix riot/,api.c battery.c host.c netif.c stir.c supply.c thread.c udp.c)
SRC += $(if $(call uses,sphinx_shell),$(wildcard shell/*.c) $(wildcard riot/shell*.c) riot/console.c)
SRC += $(if $(call uses,sphinx_bench),$(filter-out %_posix.c,$(wildcard bench/*.c)))
SRC += $(if $(call uses,sphinx_bench),$(wildcard rounds/format/*.c))
SRC += $(if $(call uses,sphinx_static_key),riot/static_key.c)

ifneq (,$(call uses,sphinx_flash))
  SRC += board/area.c board/writer.c board/stage_flash.c board/storage_flash.c board/stored.c
  SRC += board/facts_flash.c board/journal.c
  SRC += riot/flash_key.c riot/flash_$(if $(filter native,$(CPU)),native,chip).c
else
  SRC += board/stage_ram.c $(if $(call uses,sphinx_storage),board/stored.c riot/files.c riot/scrub.c)
endif

ifneq (,$(call uses,pki_cbor))
  SRC += board/directory$(if $(and $(call uses,sphinx_flash),$(call uses,sphinx_sleep)),_flash).c
endif

SRC := $(sort $(SRC))

# Only this module sees its own headers outside include/, and those of pki.
INCLUDES += -I$(CURDIR) -I$(CURDIR)/..

include $(RIOTBASE)/Makefile.base

# RIOT links every object that it finds, and removes stale ones only from the module's top folder.
STALE_OBJECTS := $(filter-out $(OBJ),$(shell find $(BINDIR)/$(MODULE) -name '*.o' 2> /dev/null))

.PHONY: remove_stale_objects
$(MODULE).module: $(if $(STALE_OBJECTS),remove_stale_objects)

remove_stale_objects:
	$(Q)$(RM) $(STALE_OBJECTS)
