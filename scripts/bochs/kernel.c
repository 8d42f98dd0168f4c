/* Just enough of Linux to run one static, single-threaded program: memory with page protection,
 * the standard streams, and exit. Addresses are physical. `run` is the other half. */
#include <asm/errno.h>
#include <asm/prctl.h>
#include <asm/unistd.h>
#include <elf.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/mman.h>

_Noreturn void start_kernel(void);
_Noreturn void report_exception(int64_t vector, const int64_t *frame);
int64_t system_call(int64_t number, const int64_t *argument);

static void copy(void *to, const void *from, size_t bytes) {
    __asm__ volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(bytes) : : "memory");
}

/* The host ---------------------------------------------------------------------------------- */

/* A request goes to the start of a disk. The guest then stops in the debugger, and goes on once
 * `run` has put the reply there. */
enum { REQUEST_READ, REQUEST_WRITE, REQUEST_EXIT, REQUEST_EXCEPTION };
enum { PROGRAM_FILE = 3, ARGUMENTS_FILE = 4 };
enum { SECTOR = 512, ATA_DATA = 0x1f0, ATA_COMMAND = 0x1f7, ATA_READ = 0x20, ATA_WRITE = 0x30 };

static struct {
    int64_t request, subject, size;
    char data[1 << 16];
    char rest_of_sector[SECTOR];
} mailbox;

static void set_port(uint16_t port, uint8_t value) {
    __asm__ volatile("outb %0, %1" : : "a"(value), "d"(port));
}

static int disk_is_busy(void) {
    uint8_t status = 0;
    __asm__ volatile("inb %1, %0" : "=a"(status) : "d"((uint16_t)ATA_COMMAND));
    return status >> 7;
}

static void transfer(uint8_t command, size_t data_bytes) {
    size_t sectors = (mailbox.data - (char *)&mailbox + data_bytes + SECTOR - 1) / SECTOR;
    const uint8_t registers[] = {sectors, 0, 0, 0, 0xe0, command};
    for (size_t i = 0; i < sizeof registers; i++)
        set_port(ATA_DATA + 2 + i, registers[i]);
    void *at = &mailbox;
    for (; sectors > 0; sectors--) {
        while (disk_is_busy()) {
        }
        size_t words = SECTOR / 4;
        if (command == ATA_READ)
            __asm__ volatile("rep insl" : "+D"(at), "+c"(words) : "d"(ATA_DATA) : "memory");
        else
            __asm__ volatile("rep outsl" : "+S"(at), "+c"(words) : "d"(ATA_DATA) : "memory");
    }
}

static int64_t ask_host(int64_t request, int64_t subject, void *data, size_t size) {
    size = size < sizeof mailbox.data ? size : sizeof mailbox.data;
    size_t sent = request == REQUEST_READ ? 0 : size;
    mailbox.request = request;
    mailbox.subject = subject;
    mailbox.size = (int64_t)size;
    copy(mailbox.data, data, sent);
    transfer(ATA_WRITE, sent);
    __asm__ volatile("xchg %%bx, %%bx" : : : "memory");
    if (request == REQUEST_READ) {
        transfer(ATA_READ, 0);
        transfer(ATA_READ, mailbox.size);
        copy(data, mailbox.data, mailbox.size);
    }
    return mailbox.size;
}

static size_t read_whole(int64_t file, char *to) {
    size_t size = 0;
    for (int64_t got = 1; got > 0; size += got)
        got = ask_host(REQUEST_READ, file, to + size, SIZE_MAX);
    return size;
}

void report_exception(int64_t vector, const int64_t *frame) {
    const uint32_t push_an_error_code = 0x27d00;
    int64_t where[2] = {frame[push_an_error_code >> vector & 1]};
    __asm__ volatile("mov %%cr2, %0" : "=r"(where[1]));
    for (;;)
        ask_host(REQUEST_EXCEPTION, vector, where, sizeof where);
}

/* Memory ------------------------------------------------------------------------------------ */

enum { PAGE = 4096, PAGES = 1 << 18, TABLE = 512 };
enum { PROGRAM = 4 << 20, PROGRAM_COPY = 32 << 20, STACK_TOP = 64 << 20, HEAP = 66 << 20 };
enum { PRESENT = 1, WRITABLE = 2, DIRTY = 0x40, TAKEN = 0x200 };

extern uint64_t directory[TABLE];
static _Alignas(PAGE) uint64_t entries[PAGES];

static void set_pages(size_t address, size_t bytes, uint64_t flags) {
    for (size_t at = address; at < address + bytes; at += PAGE)
        entries[at / PAGE] = at | (entries[at / PAGE] & DIRTY) | flags;
    __asm__ volatile("mov %%cr3, %%rax; mov %%rax, %%cr3" : : : "rax", "memory");
}

static void protect(size_t address, size_t bytes, int64_t access) {
    set_pages(address, bytes, TAKEN | (access ? PRESENT : 0) | (access & PROT_WRITE));
}

static void zero_dirty_pages(size_t address, size_t bytes) {
    protect(address, bytes, PROT_WRITE);
    for (size_t page = address; page < address + bytes; page += PAGE) {
        size_t at = page, words = entries[page / PAGE] & DIRTY ? PAGE / 8 : 0;
        __asm__ volatile("rep stosq" : "+D"(at), "+c"(words) : "a"(0L) : "memory");
        entries[page / PAGE] &= ~DIRTY;
    }
}

static int64_t map(size_t bytes, int64_t access, int64_t flags) {
    if (!(flags & MAP_ANONYMOUS) || flags & MAP_FIXED)
        return -EINVAL;
    size_t start = HEAP;
    for (size_t page = HEAP / PAGE; page * PAGE - start < bytes; page++) {
        if (page == PAGES)
            return -ENOMEM;
        if (entries[page] & TAKEN)
            start = (page + 1) * PAGE;
    }
    zero_dirty_pages(start, bytes);
    protect(start, bytes, access);
    return (int64_t)start;
}

/* The program ------------------------------------------------------------------------------- */

/* The standard stream behind each descriptor. None is ever closed. */
enum { DESCRIPTORS = 16 };
static int64_t streams[DESCRIPTORS], descriptors;

static int64_t read_or_write(int64_t request, const int64_t *argument) {
    if (argument[0] < 0 || argument[0] >= descriptors)
        return -EBADF;
    return ask_host(request, streams[argument[0]], (void *)argument[1], argument[2]);
}

static int64_t duplicate(int64_t from, int64_t to) {
    if (from < 0 || from >= descriptors || to < 0 || to > descriptors || to == DESCRIPTORS)
        return -EBADF;
    streams[to] = streams[from];
    descriptors += to == descriptors;
    return to;
}

int64_t system_call(int64_t number, const int64_t *argument) {
    switch (number) {
    case __NR_read:
        return read_or_write(REQUEST_READ, argument);
    case __NR_write:
        return read_or_write(REQUEST_WRITE, argument);
    case __NR_dup:
        return duplicate(argument[0], descriptors);
    case __NR_dup2:
        return duplicate(argument[0], argument[1]);
    case __NR_exit_group:
        return ask_host(REQUEST_EXIT, argument[0], NULL, 0);
    case __NR_mmap:
        return map(argument[1], argument[2], argument[3]);
    case __NR_mprotect:
        protect(argument[0], argument[1], argument[2]);
        return 0;
    case __NR_munmap:
        set_pages(argument[0], argument[1], 0);
        return 0;
    case __NR_arch_prctl:
        if (argument[0] != ARCH_SET_FS)
            return -EINVAL;
        __asm__ volatile("wrmsr" : : "c"(0xc0000100), "a"(argument[1]), "d"(0));
        return 0;
    case __NR_brk:   /* an unchanged break is a refusal, after which libc uses mmap */
    case __NR_futex: /* there is no other thread to wake */
        return 0;
    default:
        return -ENOSYS;
    }
}

/* Lays out argc, argv, an empty environment and the auxiliary vector, as execve does. */
static uint64_t *build_stack(const Elf64_Ehdr *elf) {
    char *text = (char *)STACK_TOP - (1 << 20);
    size_t size = read_whole(ARGUMENTS_FILE, text);
    uint64_t *stack = (uint64_t *)(text - (1 << 20)), *next = stack + 1;
    for (size_t i = 0; i < size; i++)
        if (i == 0 || text[i - 1] == '\0')
            *next++ = (uint64_t)(text + i);
    *stack = next - stack - 1;
    const uint64_t auxiliary[][2] = {{AT_PHDR, (uint64_t)elf + elf->e_phoff},
                                     {AT_PHNUM, elf->e_phnum},
                                     {AT_PAGESZ, PAGE},
                                     {AT_RANDOM, (uint64_t)text}};
    copy(next + 2, auxiliary, sizeof auxiliary);
    return stack;
}

void start_kernel(void) {
    for (size_t i = PROGRAM / PAGE / TABLE; i < TABLE; i++)
        directory[i] = (uint64_t)&entries[i * TABLE] | PRESENT | WRITABLE;
    protect(PROGRAM, STACK_TOP - PROGRAM, PROT_WRITE);
    for (; descriptors < 3; descriptors++)
        streams[descriptors] = descriptors;

    char *file = (char *)PROGRAM_COPY;
    read_whole(PROGRAM_FILE, file);
    const Elf64_Ehdr *elf = (const Elf64_Ehdr *)file;
    const Elf64_Phdr *segments = (const Elf64_Phdr *)(file + elf->e_phoff);
    for (size_t i = 0; i < elf->e_phnum; i++)
        if (segments[i].p_type == PT_LOAD)
            copy((void *)segments[i].p_vaddr, file + segments[i].p_offset, segments[i].p_filesz);

    __asm__ volatile("mov %0, %%rsp; jmp *%1"
                     :
                     : "r"(build_stack(elf)), "r"(elf->e_entry), "d"(0L)
                     : "memory");
    __builtin_unreachable();
}
