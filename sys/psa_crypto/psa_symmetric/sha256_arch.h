/* SPDX-License-Identifier: LGPL-2.1-only */

#pragma once

#if defined(__ARM_ARCH_PROFILE) && __ARM_ARCH_PROFILE == 'M'
#  define SHA256_ARM /* sha256_arm.S supplies the compression */
#endif
