SRC := check.c lookup.c path.c

# pki_cbor and pki_static add cbor.c and static.c
SUBMODULES := 1

include $(RIOTBASE)/Makefile.base
