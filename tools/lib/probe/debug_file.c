// SPDX-License-Identifier: GPL-2.0
/* Finding the debug file that has a stripped image's symbols.  See image.h. */
#include <dirent.h>
#include <fcntl.h>
#include <libgen.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include <linux/kernel.h>

#include "image.h"

#define DEBUG_ROOT	"/usr/lib/debug"

/* In hex, or "" if there is none. */
static const char *build_id(Elf *elf)
{
	GElf_Shdr header;
	Elf_Data *data = elf_getdata(probe_section(elf, ".note.gnu.build-id", &header), NULL);
	const char *text = "";
	size_t name, id;
	GElf_Nhdr note;

	if (!data || !gelf_getnote(data, 0, &note, &name, &id))
		return text;

	for (size_t i = 0; i < note.n_descsz && i < 64; i++)
		text = probe_format("%s%02x", text, ((__u8 *)data->d_buf)[id + i]);
	return text;
}

/* The name in .gnu_debuglink, or NULL.  The section ends with that file's checksum. */
static const char *debug_link(Elf *elf, __u32 *checksum)
{
	GElf_Shdr header;
	Elf_Data *data = elf_getdata(probe_section(elf, ".gnu_debuglink", &header), NULL);

	if (!data || !data->d_buf || data->d_size <= sizeof(*checksum) ||
	    !memchr(data->d_buf, 0, data->d_size))
		return NULL;

	memcpy(checksum, data->d_buf + data->d_size - sizeof(*checksum), sizeof(*checksum));
	return data->d_buf;
}

static __u32 checksum_of(int fd)
{
	unsigned char buffer[1 << 16];
	__u32 sum = 0;
	ssize_t size;

	for (off_t at = 0; (size = pread(fd, buffer, sizeof(buffer), at)) > 0; at += size)
		sum = crc32(sum, buffer, size);
	return sum;
}

/* Its symbols say where breakpoints go, so a stranger's file will not do. */
static int open_trusted(const char *path, uid_t owner)
{
	struct stat status;

	if (stat(path, &status) || !S_ISREG(status.st_mode) ||
	    (status.st_uid && status.st_uid != owner && status.st_uid != geteuid()))
		return -1;
	return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

static void note_dwarf(struct probe_image *image, Elf *elf, int fd)
{
	GElf_Shdr header;

	if (probe_section(elf, ".debug_info", &header) ||
	    probe_section(elf, ".zdebug_info", &header))
		image->debug_path = probe_format("/proc/self/fd/%d", fd);
}

static Elf *try_debug_file(struct probe_image *image, const char *path, const char *id,
			   __u32 checksum)
{
	int fd = open_trusted(path, image->status.st_uid);
	Elf *elf = fd < 0 ? NULL : elf_begin(fd, ELF_C_READ, NULL);
	GElf_Shdr header;

	if (elf && probe_section(elf, ".symtab", &header) &&
	    (*id ? !strcmp(id, build_id(elf)) : checksum == checksum_of(fd))) {
		note_dwarf(image, elf, fd);
		return elf;
	}
	elf_end(elf);
	close(fd);
	return NULL;
}

/* The places are those of gdb. */
Elf *probe_open_debug_file(struct probe_image *image)
{
	const char *directory = dirname(probe_format("%s", image->path)), *root = image->root;
	const char *id = build_id(image->elf), *link, *places[5] = {};
	__u32 checksum = 0;
	Elf *elf = NULL;

	note_dwarf(image, image->elf, image->fd);
	if (image->debug_path)
		return NULL;

	if (*id) {
		places[0] = probe_format(DEBUG_ROOT "/.build-id/%.2s/%s.debug", id, id + 2);
		places[1] = probe_format("%s%s", root, places[0]);
	}
	link = debug_link(image->elf, &checksum);
	if (link) {
		places[2] = probe_format("%s%s/%s", root, directory, link);
		places[3] = probe_format("%s%s/.debug/%s", root, directory, link);
		places[4] = probe_format("%s" DEBUG_ROOT "%s/%s", root, directory, link);
	}
	for (size_t i = 0; i < ARRAY_SIZE(places) && !elf; i++)
		elf = places[i] ? try_debug_file(image, places[i], id, checksum) : NULL;
	return elf;
}

/* The build id of a file that has code if @code, and has none if not; or "". */
static const char *id_if(int fd, bool code)
{
	Elf *elf = elf_begin(fd, ELF_C_READ, NULL);
	const char *id = "";
	GElf_Shdr header;

	if (probe_section(elf, ".text", &header) && (header.sh_type == SHT_NOBITS ? !code : code))
		id = build_id(elf);
	elf_end(elf);
	return id;
}

char *probe_program_of(const char *path)
{
	char *directory = dirname(probe_format("%s", path)), *found = NULL;
	struct dirent **entries;
	struct stat status;
	const char *id;
	int fd, count, matches = 0;

	if (stat(path, &status))
		return NULL;

	elf_version(EV_CURRENT);
	fd = open_trusted(path, status.st_uid);
	id = id_if(fd, false);
	close(fd);
	if (!*id)
		return NULL;
	if (!strcmp(strrchr(directory, '/') ?: "", "/.debug"))
		directory = dirname(directory);

	count = scandir(directory, &entries, NULL, alphasort);
	for (int i = 0; i < count; i++) {
		char *other = probe_format("%s/%s", directory, entries[i]->d_name);

		fd = entries[i]->d_type == DT_LNK ? -1 : open_trusted(other, status.st_uid);
		if (fd >= 0 && !strcmp(id, id_if(fd, true))) {
			found = other;
			matches++;
		}
		close(fd);
	}
	/* Of two copies, there is no telling which one runs. */
	return matches == 1 ? found : NULL;
}
