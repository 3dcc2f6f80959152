# Tests sys/psa_crypto/psa_symmetric under RIOT's PSA layer; docs/contributing/emulator.md says how to run it.
APPLICATION = tests_psa_symmetric
BOARD ?= native64

ifeq (,$(RIOTBASE))
  $(error Set RIOTBASE to your checkout of RIOT 2026.07)
endif

EXTERNAL_MODULE_DIRS += $(CURDIR)/../../../sys/psa_crypto

USEMODULE += embunit
USEMODULE += psa_crypto
USEMODULE += psa_symmetric
USEMODULE += psa_cipher $(addprefix psa_cipher_chacha20,_custom_backend _backend_builtin)
USEMODULE += psa_cipher_chacha20
USEMODULE += psa_mac $(addprefix psa_mac_hmac_sha_256,_custom_backend _backend_builtin)
USEMODULE += psa_mac_hmac_sha_256

CFLAGS += -DCONFIG_PSA_SINGLE_KEY_COUNT=2
CFLAGS += -DTHREAD_STACKSIZE_MAIN=\(THREAD_STACKSIZE_DEFAULT+1024\)

DEVELHELP ?= 1
QUIET ?= 1

include $(RIOTBASE)/Makefile.include
