SRC := check.c frame.c lookup.c path.c reader.c serve.c trust.c

ifneq (,$(filter pki_cbor,$(USEMODULE)))
  SRC += cose.c extract.c version_1.c
endif

# pki_cbor, pki_periods and pki_static add cbor.c, periods.c and static.c
SUBMODULES := 1

include $(RIOTBASE)/Makefile.base
