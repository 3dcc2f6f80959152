# Chooses the backends of HMAC, ChaCha20 and SHA-256 that the application has left open. It is
# included from a Makefile.dep, as it must come before RIOT's own choice.
#
# RIOT picks the CryptoCell wherever there is one, and then fails without Nordic's library, which
# has its own licence and is a download. Here it is the default once RIOT has that library.
# PSA_CRYPTOCELL=1 asks for it in any case, and PSA_CRYPTOCELL=0 never.
ifneq (,$(filter periph_cryptocell_310,$(FEATURES_PROVIDED)))
  PSA_CRYPTOCELL ?= $(if $(wildcard $(PKGDIRBASE)/driver_cryptocell_310/libnrf_cc310*.a),1,0)
endif

psa_is_open = $(and $(filter $1,$(USEMODULE)),\
  $(if $(filter $1_custom_backend $1_backend_%,$(USEMODULE)),,$1))
psa_choose = $(if $(call psa_is_open,$1),$1_custom_backend $1_backend_$2)

PSA_FAST_BACKEND := $(if $(filter 1,$(PSA_CRYPTOCELL)),periph,builtin)

PSA_CHOSEN := $(call psa_choose,psa_cipher_chacha20,$(PSA_FAST_BACKEND))
PSA_CHOSEN += $(call psa_choose,psa_mac_hmac_sha_256,$(PSA_FAST_BACKEND))

# The random generator hashes on any thread, and the CryptoCell has no lock.
PSA_CHOSEN += $(call psa_choose,psa_hash_sha_256,riot)

# RIOT's CryptoCell backend cannot import a key pair, and a signature is checked once a directory.
PSA_CHOSEN += $(call psa_choose,psa_asymmetric_ecc_p256r1,microecc)

USEMODULE := $(USEMODULE) $(PSA_CHOSEN)

ifneq (,$(filter psa_cipher_%_backend_builtin psa_mac_%_backend_builtin,$(USEMODULE)))
  USEMODULE += psa_symmetric
endif
