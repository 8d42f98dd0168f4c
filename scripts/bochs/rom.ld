/* A 64 KiB firmware image. Its variables lie between 1 MiB and the program, at 4 MiB. */
OUTPUT_FORMAT(binary)
SECTIONS {
    .rom 0xf0000 : { *(.start) *(.text*) *(.rodata*) . = 0xfff0; *(.reset) . = 0x10000; }
    .bss 0x100000 (NOLOAD) : { *(.bss*) }
    /DISCARD/ : { *(.eh_frame .note* .comment) }
}
ASSERT(. <= 0x400000, "the kernel's variables reach into the program")
