/* RIOT links an image that leaves no heap, but newlib allocates its standard streams at their first
 * use, and then crashes. */
ASSERT(_eheap - _sheap >= 512, "the RAM is full: newlib's streams need 512 bytes of heap")
