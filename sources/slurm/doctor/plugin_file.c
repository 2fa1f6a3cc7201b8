#include "sources/slurm/doctor/plugin_file.h"

#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <string.h>
#include <unistd.h>

#define OWN_CLASS (sizeof(void *) == 8 ? ELFCLASS64 : ELFCLASS32)

/* Every offset comes from the file, so all reading goes through pread, which checks it. */
typedef struct {
    int fd;
    ElfW(Ehdr) header;
    ElfW(Shdr) symbols;
    ElfW(Shdr) names;
} elf_file;

static bool read_at(const elf_file *file, uint64_t offset, void *bytes, size_t length)
{
    return offset < INT64_MAX / 2 &&
           pread(file->fd, bytes, length, (off_t)offset) == (ssize_t)length;
}

static bool read_section(const elf_file *file, size_t index, ElfW(Shdr) * section)
{
    return index < file->header.e_shnum &&
           read_at(file, file->header.e_shoff + index * sizeof *section, section, sizeof *section);
}

static bool find_symbol_table(elf_file *file)
{
    if (!read_at(file, 0, &file->header, sizeof file->header) ||
        memcmp(file->header.e_ident, ELFMAG, SELFMAG) != 0 ||
        file->header.e_ident[EI_CLASS] != OWN_CLASS || file->header.e_type != ET_DYN)
        return false;
    for (size_t i = 0; read_section(file, i, &file->symbols); i++) {
        if (file->symbols.sh_type == SHT_DYNSYM)
            return read_section(file, file->symbols.sh_link, &file->names);
    }
    return false;
}

static bool find_symbol(const elf_file *file, const char *wanted, ElfW(Sym) * symbol)
{
    char name[32];
    size_t length = MR_MIN(strlen(wanted) + 1, sizeof name);
    for (uint64_t at = 0; at < file->symbols.sh_size &&
                          read_at(file, file->symbols.sh_offset + at, symbol, sizeof *symbol);
         at += sizeof *symbol) {
        if (symbol->st_shndx != SHN_UNDEF &&
            read_at(file, file->names.sh_offset + symbol->st_name, name, length) &&
            memcmp(name, wanted, length) == 0)
            return true;
    }
    return false;
}

/* Copies at most `capacity` bytes of an exported constant. */
static bool read_constant(const elf_file *file, const char *name, void *value, size_t capacity)
{
    ElfW(Sym) symbol;
    ElfW(Shdr) section;
    return find_symbol(file, name, &symbol) && read_section(file, symbol.st_shndx, &section) &&
           section.sh_type == SHT_PROGBITS &&
           read_at(file, section.sh_offset + (symbol.st_value - section.sh_addr), value,
                   MR_MIN(symbol.st_size, capacity));
}

int mr_read_plugin_identity(const char *path, mr_plugin_identity *identity, mr_error *err)
{
    *identity = (mr_plugin_identity){0};
    elf_file file = {.fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)};
    if (file.fd < 0)
        return mr_fail(err, MR_EIO, "%s: %s", path, strerror(errno));
    int result = 0;
    if (!find_symbol_table(&file))
        result = mr_fail(err, MR_EINVAL, "%s is not a whole shared library for this machine", path);
    else if (!read_constant(&file, "plugin_name", identity->name, sizeof identity->name - 1) ||
             !read_constant(&file, "plugin_type", identity->type, sizeof identity->type - 1) ||
             !read_constant(&file, "plugin_version", &identity->version, sizeof identity->version))
        result = mr_fail(err, MR_EINVAL, "%s is a shared library, but not a Slurm plugin", path);
    close(file.fd);
    return result;
}
