/* the areas of board/layout.h, and the journal of flash_chip.c */
ASSERT(_etext + (_erelocate - _srelocate) <=
           _rom_start_addr + _rom_length - 48K - (_rom_length >= 512K ? 128K : 16K),
       "the image reaches into the end of the flash, which sphinx_flash uses")
