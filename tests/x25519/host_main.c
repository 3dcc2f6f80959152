/* SPDX-License-Identifier: LGPL-2.1-only */

/* Answers the requests on standard input. */

#include <stdio.h>

#include "field_ops.h"

int main(void)
{
    request_t request;

    while (fread(&request, sizeof(request), 1, stdin) == 1) {
        run_requests(&request, 1);
        if (fwrite(&request, sizeof(request), 1, stdout) != 1 || fflush(stdout) != 0) {
            return 1;
        }
    }
    return 0;
}
