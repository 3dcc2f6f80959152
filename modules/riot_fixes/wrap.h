/* SPDX-License-Identifier: LGPL-2.1-only */

#pragma once

/* Declares both ends of the linker's --wrap. */
#define WRAP(name) __typeof__(name) __real_##name, __wrap_##name
