// SPDX-License-Identifier: GPL-2.0
/*
 * Flame graphs.  See flame.h.
 *
 * Not by flamegraph.pl: the one that Debian has turns C++'s <> into (), and puts each name into
 * a script, which a name with \' can take over.  Here a name is only ever character data.
 */
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lib/flame.h"
#include "lib/text.h"

/* In pixels. */
#define WIDTH		1200
#define MARGIN		10
#define TOP		40
#define BOTTOM		30
#define ROW		16
#define CHARACTER	7.3

/* It takes all from the document.  data-x and data-w are shares of the whole width. */
static const char script[] =
	"const $ = id => document.getElementById(id), span = WIDTH - 2 * MARGIN;\n"
	"const frames = [...$('frames').children].map(g => ({\n"
	"  g, x: +g.dataset.x, w: +g.dataset.w, depth: +g.dataset.depth,\n"
	"  tip: g.children[0].textContent, box: g.children[1], label: g.children[2],\n"
	"  name: g.children[3].textContent,\n"
	"}));\n"
	"function zoom(to) {\n"
	"  for (const f of frames) {\n"
	"    const left = Math.max(f.x - to.x, 0) / to.w;\n"
	"    const share = Math.min((f.x + f.w - to.x) / to.w, 1) - left;\n"
	"    const room = Math.floor((share * span - 4) / CHARACTER), letters = [...f.name];\n"
	"    f.g.style.display = share > 1e-6 ? '' : 'none';\n"
	"    f.g.style.opacity = f.depth < to.depth ? 0.5 : 1;\n"
	"    f.box.setAttribute('x', MARGIN + left * span);\n"
	"    f.box.setAttribute('width', Math.max(share, 0) * span);\n"
	"    f.label.setAttribute('x', MARGIN + left * span + 3);\n"
	"    f.label.textContent = letters.length <= room ? f.name :\n"
	"      room < 4 ? '' : letters.slice(0, room - 2).join('') + '..';\n"
	"  }\n"
	"}\n"
	"function search(text) {\n"
	"  let share = 0, end = 0;\n"
	"  for (const f of frames) {\n"
	"    const found = !!text && f.name.toLowerCase().includes(text.toLowerCase());\n"
	"    f.box.style.fill = found ? '#e066e0' : '';\n"
	"    if (found && f.x >= end - 1e-9) { share += f.w; end = f.x + f.w; }\n"
	"  }\n"
	"  $('search').textContent = text ? `Found: ${(100 * share).toFixed(1)}%` : 'Search';\n"
	"}\n"
	"for (const f of frames) {\n"
	"  f.g.onclick = () => zoom(f);\n"
	"  f.g.onmouseover = () => { $('detail').textContent = f.tip; };\n"
	"}\n"
	"$('reset').onclick = () => zoom({ x: 0, w: 1, depth: 0 });\n"
	"$('search').onclick = () => search(prompt('Part of a name, or nothing to clear:'));\n";

/* The first @limit characters, as a terminal would get them. */
static void put_text(FILE *file, const char *text, int limit)
{
	char *escaped = for_terminal(text);

	for (const char *c = escaped; *c && limit--; c += printable(c)) {
		/* XML has no U+FFFE and U+FFFF. */
		if (!strncmp(c, "\xef\xbf\xbe", 3) || !strncmp(c, "\xef\xbf\xbf", 3))
			fputs("&#xfffd;", file);
		else if (strchr("<>&\"'", *c))
			fprintf(file, "&#%d;", *c);
		else
			fprintf(file, "%.*s", printable(c), c);
	}
	free(escaped);
}

static void put_element(FILE *file, const char *tag, const char *attributes, const char *text)
{
	fprintf(file, "<%s%s>", tag, attributes);
	put_text(file, text, -1);
	fprintf(file, "</%s>", tag);
}

/* A name has the same warm colour in every graph. */
static unsigned int colour_of(const struct frame *frame, bool differences, double largest_change)
{
	unsigned int hash = 0, pale;

	if (differences && !frame->change)
		return 0xe4e4e4;
	if (differences) {
		pale = 200 - 130 * fabs(frame->change) / largest_change;
		return pale * 0x010101 | (frame->change > 0 ? 0xff0000 : 0x0000ff);
	}

	for (const char *c = frame->name; *c; c++)
		hash = hash * 31 + *c;
	return (230 + hash % 25) << 16 | (120 + hash / 25 % 100) << 8 | (40 + hash / 2500 % 40);
}

static void put_frame(FILE *file, const struct frame *frame, double x, double w, int y,
		      unsigned int colour)
{
	double span = WIDTH - 2 * MARGIN;
	int room = (w * span - 4) / CHARACTER;
	char *tip = format_string("%s: %s", frame->name, frame->detail);

	fprintf(file, "<g data-x=\"%.12f\" data-w=\"%.12f\" data-depth=\"%d\">", x, w,
		frame->depth);
	put_element(file, "title", "", tip);
	fprintf(file, "<rect x=\"%.2f\" y=\"%d\" width=\"%.2f\" height=\"%d\" fill=\"#%06x\"/>",
		MARGIN + x * span, y, w * span, ROW - 1, colour);

	fprintf(file, "<text x=\"%.2f\" y=\"%d\">", MARGIN + x * span + 3, y + ROW - 5);
	if ((int)strlen(frame->name) <= room) {
		put_text(file, frame->name, room);
	} else if (room >= 4) {
		put_text(file, frame->name, room - 2);
		fputs("..", file);
	}
	fputs("</text>", file);
	put_element(file, "desc", "", frame->name);
	fputs("</g>\n", file);
	free(tip);
}

static void put_head(FILE *file, const char *title, int height)
{
	fprintf(file, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
		"<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 %d %d\" width=\"%d\">\n"
		"<style>text { font: 12px monospace; } g g, #reset, #search { cursor: pointer; }\n"
		"#title { font-size: 16px; }\n"
		"g g rect { stroke: white; stroke-width: 0.3; } g g:hover rect { stroke: black; }\n"
		"</style>\n<rect width=\"%d\" height=\"%d\" fill=\"white\"/>\n",
		WIDTH, height, WIDTH, WIDTH, height);
	fprintf(file, "<text id=\"reset\" x=\"%d\" y=\"24\">Reset zoom</text>\n"
		"<text id=\"search\" x=\"%d\" y=\"24\" text-anchor=\"end\">Search</text>\n"
		"<text id=\"detail\" x=\"%d\" y=\"%d\"/>\n",
		MARGIN, WIDTH - MARGIN, MARGIN, height - MARGIN);
	put_element(file, "text", " id=\"title\" x=\"50%\" y=\"24\" text-anchor=\"middle\"", title);
}

static void put_graph(FILE *file, const char *title, const struct frame *frames, int count,
		      bool differences)
{
	double whole = 0, largest_change = 0, *next_x;
	int levels = 1, height;

	for (const struct frame *frame = frames; frame < frames + count; frame++) {
		whole += frame->depth ? 0 : frame->width;
		levels = frame->depth < levels ? levels : frame->depth + 1;
		largest_change = fmax(largest_change, fabs(frame->change));
	}
	height = TOP + levels * ROW + BOTTOM;
	put_head(file, whole ? title : "Nothing was counted", height);

	next_x = xalloc(levels + 1, sizeof(*next_x));
	fputs("\n<g id=\"frames\">\n", file);
	for (const struct frame *frame = frames; frame < frames + count && whole; frame++) {
		double x = next_x[frame->depth];

		next_x[frame->depth + 1] = x;
		next_x[frame->depth] += frame->width / whole;
		if (frame->width)
			put_frame(file, frame, x, frame->width / whole,
				  height - BOTTOM - (frame->depth + 1) * ROW,
				  colour_of(frame, differences, largest_change));
	}
	fprintf(file, "</g>\n<script><![CDATA[\nconst WIDTH = %d, MARGIN = %d, CHARACTER = %g;\n"
		"%s]]></script>\n</svg>\n", WIDTH, MARGIN, CHARACTER, script);
	free(next_x);
}

struct error *write_flame_graph(const char *path, const char *title, const struct frame *frames,
				int count, bool differences)
{
	FILE *file = fopen(path, "we");

	if (file)
		put_graph(file, title, frames, count, differences);
	if (!file || ferror(file) | fclose(file))
		return failure("cannot write to %s: %s", path, strerror(errno));
	return NULL;
}
