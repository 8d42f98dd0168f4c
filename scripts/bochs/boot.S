/* The guest's firmware: from reset to 64-bit mode with AVX-512 on, and the ways into kernel.c.
 * The program runs in ring 0 too, so an entry only has to change stacks. */

#define CODE_32 0x08
#define DATA 0x18
#define CODE_64 0x10

    .section .reset, "ax"
    .code16
    ljmp $0xf000, $0

    .section .start, "ax"
start:
    lgdtl %cs:(descriptors - start)
    mov $1, %eax
    mov %eax, %cr0
    ljmpl $CODE_32, $protected_mode

    .code32
protected_mode:
    mov $DATA, %eax
    mov %eax, %ds
    mov %eax, %es
    mov %eax, %ss
    /* Two large pages hold the kernel; it maps the rest itself. */
    movl $level_3 + 3, level_4
    movl $directory + 3, level_3
    movl $0x83, directory
    movl $0x200083, directory + 8
    mov $level_4, %eax
    mov %eax, %cr3
    mov $0x40620, %eax    /* OSXSAVE, OSXMMEXCPT, OSFXSR, PAE */
    mov %eax, %cr4
    mov $0xc0000080, %ecx /* EFER */
    mov $0x101, %eax      /* long mode, syscall */
    xor %edx, %edx
    wrmsr
    mov $0x80010023, %eax /* paging, write protection, NE, MP, PE */
    mov %eax, %cr0
    ljmp $CODE_64, $long_mode

    .code64
long_mode:
    xor %ecx, %ecx
    mov $0xe7, %eax       /* x87, SSE, AVX, mask and ZMM state */
    xsetbv
    fninit
    mov $0xc0000082, %ecx /* LSTAR */
    mov $syscall_entry, %eax
    wrmsr
    mov $0xc0000081, %ecx /* STAR */
    xor %eax, %eax
    mov $CODE_64, %edx
    wrmsr
    lidt interrupts
    mov $stack_top, %rsp
    call start_kernel

syscall_entry:
    mov %rsp, program_stack
    mov $stack_top, %rsp
    .irp register, r11, rcx, r9, r8, r10, rdx, rsi, rdi
    push %\register
    .endr
    mov %rax, %rdi
    mov %rsp, %rsi
    call system_call
    .irp register, rdi, rsi, rdx, r10, r8, r9, rcx
    pop %\register
    .endr
    popf
    mov program_stack, %rsp
    jmp *%rcx

    /* Exception n enters at exceptions + 16 n, and never returns. */
    .balign 16
exceptions:
    .set vector, 0
    .rept 32
    mov $vector, %edi
    mov %rsp, %rsi
    call report_exception
    .balign 16
    .set vector, vector + 1
    .endr

gates:
    .set vector, 0
    .rept 32
    .word exceptions - start + 16 * vector, CODE_64, 0x8e00, 0xf, 0, 0, 0, 0
    .set vector, vector + 1
    .endr
interrupts:
    .word 32 * 16 - 1
    .quad gates

segments:
    .quad 0, 0x00cf9b000000ffff, 0x00af9b000000ffff, 0x00cf93000000ffff
descriptors:
    .word 4 * 8 - 1
    .long segments

    .bss
    .globl directory
    .balign 4096
level_4: .skip 4096
level_3: .skip 4096
directory: .skip 4096
    .skip 4096
stack_top:
program_stack: .skip 8

    .section .note.GNU-stack, ""
