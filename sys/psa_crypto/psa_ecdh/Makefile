SRC := agreement.c keys.c

# psa_ecdh_<name> adds <name>.c, if there is one
SUBMODULES := 1
SUBMODULES_NOFORCE := 1

include $(RIOTBASE)/Makefile.base
