ASSERT(_etext + (_erelocate - _srelocate) <= _rom_start_addr + _rom_length - 48K,
       "the image reaches into the last 48 kB of the flash, which sphinx_flash uses")
