// SPDX-License-Identifier: GPL-2.0
/* ELF files and their debug information.  See elf_file.h. */
#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include <zstd.h>

#include "lib/elf_file.h"

/* A module's user data. */
struct elf_file {
	Dwfl *dwfl;
	bool follow_links, indexed;
	struct unit_range {
		unsigned long start, end;
		Dwarf_Die *unit;
	} *ranges;
	int nr_ranges;
};

static struct elf_file **file_of(Dwfl_Module *module)
{
	void **data;

	dwfl_module_info(module, &data, NULL, NULL, NULL, NULL, NULL, NULL);
	return (struct elf_file **)data;
}

int open_regular(const char *path, struct stat *status)
{
	int fd;

	/* To open a device can be enough to start something. */
	if (stat(path, status))
		return -errno;
	if (!S_ISREG(status->st_mode))
		return -EINVAL;

	fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	if (fd < 0)
		return -errno;
	if (!fstat(fd, status) && S_ISREG(status->st_mode))
		return fd;
	close(fd);
	return -EINVAL;
}

static bool copy_unpacked(ZSTD_DCtx *stream, int from, int to)
{
	static char packed[1 << 16], plain[1 << 17];
	size_t missing = 1;
	ssize_t size;

	while ((size = read(from, packed, sizeof(packed))) > 0) {
		for (ZSTD_inBuffer in = { packed, size, 0 }; in.pos < in.size;) {
			ZSTD_outBuffer out = { plain, sizeof(plain), 0 };

			missing = ZSTD_decompressStream(stream, &out, &in);
			if (ZSTD_isError(missing) || write(to, plain, out.pos) != (ssize_t)out.pos)
				return false;
		}
	}
	return !size && !missing;
}

/* libdwfl unpacks gzip and xz itself, but not every build of it has zstd. */
static int unpack_zstd(int fd)
{
	ZSTD_DCtx *stream;
	__u32 magic;
	int copy;

	if (pread(fd, &magic, sizeof(magic), 0) != sizeof(magic) ||
	    le32toh(magic) != ZSTD_MAGICNUMBER)
		return fd;

	stream = allocated(ZSTD_createDCtx());
	copy = memfd_create("unpacked", MFD_CLOEXEC);
	if (copy >= 0 && !copy_unpacked(stream, fd, copy)) {
		close(copy);
		copy = -1;
	}
	ZSTD_freeDCtx(stream);
	close(fd);
	return copy;
}

/* libdwfl also asks for the file of dwz, which has what several debug files share. */
static int find_debuginfo(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
			  const char *path, const char *link, GElf_Word crc, char **found)
{
	Dwarf_Addr bias;

	dwfl_module_info(module, NULL, NULL, NULL, &bias, NULL, NULL, NULL);
	if (!(*file_of(module))->follow_links && bias == (Dwarf_Addr)-1)
		return -1;

	/* Looking a function up must not start a download. */
	unsetenv("DEBUGINFOD_URLS");
	return dwfl_standard_find_debuginfo(module, data, name, base, path, link, crc, found);
}

Dwfl_Module *read_elf(int fd, const char *path, bool follow_links)
{
	static const Dwfl_Callbacks callbacks = {
		.find_elf = dwfl_build_id_find_elf,
		.find_debuginfo = find_debuginfo,
		.section_address = dwfl_offline_section_address,
	};
	Dwfl *dwfl = allocated(dwfl_begin(&callbacks));
	Dwfl_Module *module;

	fd = unpack_zstd(fd);
	module = fd < 0 ? NULL : dwfl_report_offline(dwfl, path, path, fd);
	if (!module || dwfl_report_end(dwfl, NULL, NULL)) {
		dwfl_end(dwfl);
		return NULL;
	}

	*file_of(module) = xalloc(1, sizeof(struct elf_file));
	**file_of(module) = (struct elf_file){ .dwfl = dwfl, .follow_links = follow_links };
	return module;
}

Dwfl_Module *open_elf(const char *path)
{
	struct stat status;
	int fd = open_regular(path, &status);

	return fd < 0 ? NULL : read_elf(fd, path, true);
}

void close_elf(Dwfl_Module *module)
{
	struct elf_file *file = *file_of(module);

	dwfl_end(file->dwfl);
	free(file->ranges);
	free(file);
}

unsigned long symbol_in(Dwfl_Module *module, const char *name)
{
	/* The global ones come last. */
	for (int i = dwfl_module_getsymtab(module) - 1; i > 0; i--) {
		unsigned long address;
		GElf_Sym sym;
		const char *found = dwfl_module_getsym_info(module, i, &sym, &address, NULL, NULL,
							    NULL);

		if (found && !strcmp(found, name))
			return address;
	}
	return 0;
}

static void index_units(Dwfl_Module *module, struct elf_file *file)
{
	unsigned long bias, base, start, end;
	Dwarf_Die *unit = NULL;

	file->indexed = true;
	while ((unit = dwfl_module_nextcu(module, unit, &bias))) {
		for (ptrdiff_t at = 0; (at = dwarf_ranges(unit, at, &base, &start, &end)) > 0;) {
			file->ranges = grow(file->ranges, file->nr_ranges, sizeof(*file->ranges));
			file->ranges[file->nr_ranges++] = (struct unit_range){ start, end, unit };
		}
	}
}

Dwarf_Die *unit_at(Dwfl_Module *module, unsigned long address, unsigned long *bias)
{
	struct elf_file *file = *file_of(module);
	Dwarf_Die *unit;

	if (!dwfl_module_getdwarf(module, bias))
		return NULL;

	/* This goes by .debug_aranges, which is quick, but in which clang lists only assembly. */
	unit = dwfl_module_addrdie(module, address, bias);
	if (unit && dwarf_haspc(unit, address - *bias) > 0)
		return unit;

	if (!file->indexed)
		index_units(module, file);
	for (int i = 0; i < file->nr_ranges; i++) {
		const struct unit_range *range = &file->ranges[i];

		if (address - *bias >= range->start && address - *bias < range->end)
			return range->unit;
	}
	return NULL;
}
