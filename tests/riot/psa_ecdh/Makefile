# Tests sys/psa_crypto/psa_ecdh through the PSA API; docs/contributing/emulator.md says how to run it.
APPLICATION = tests_psa_ecdh
BOARD ?= native64

ifeq (,$(RIOTBASE))
  $(error Set RIOTBASE to your checkout of RIOT 2026.07)
endif

EXTERNAL_MODULE_DIRS += $(CURDIR)/../../../sys/psa_crypto

X25519 ?= builtin
P256 ?= microecc
ELEMENT ?= test

USEMODULE += embunit
USEMODULE += fmt
USEMODULE += psa_ecdh
USEMODULE += psa_ecdh_x25519_backend_$(X25519)
USEMODULE += psa_ecdh_p256_backend_$(P256)
USEMODULE += psa_ecdh_se_backend_$(ELEMENT)

# another user of PSA
USEMODULE += psa_hash
USEMODULE += psa_hash_sha_256

CFLAGS += -DCONFIG_PSA_ASYMMETRIC_KEYPAIR_COUNT=3
CFLAGS += -DCONFIG_PSA_SINGLE_KEY_COUNT=1
CFLAGS += -DTHREAD_STACKSIZE_MAIN=\(THREAD_STACKSIZE_DEFAULT+3072\)

# counts the multiplications
LINKFLAGS += -Wl,--wrap=psa_ecdh_p256 -Wl,--wrap=uECC_compute_public_key

DEVELHELP ?= 1
QUIET ?= 1

include $(RIOTBASE)/Makefile.include
