SRC := chacha20.c
SRC += $(if $(filter psa_cipher_chacha20_backend_builtin,$(USEMODULE)),cipher_backend.c)
SRC += $(if $(filter psa_mac_hmac_sha_256_backend_builtin,$(USEMODULE)),hmac_sha256.c mac_backend.c)

include $(RIOTBASE)/Makefile.base
