/* SPDX-License-Identifier: LGPL-2.1-only */

/* RIOT's persistent keys always bring littlefs and a flash chip along. With this, PSA has such keys
 * without that module, and the application defines the three functions of
 * psa_crypto_persistent_storage.h. The encoding stays RIOT's, which is compiled from its tree. */

#include "../psa_persistent_storage/psa_crypto_cbor_encoder.c"
