// The HTML page's picture. It is nested boxes, so it shows without the script, which only zooms.
#include "analysis/passes/picture.h"
#include "base/phrase.h"
#include "base/text.h"
#include "report/render.h"

// Without its package, since a cell is narrow.
static const char *simple_name(const char *class)
{
	const char *dot = strrchr(class, '.');
	return dot ? dot + 1 : class;
}

static void put_label(struct buffer *to, const struct cell_view *cell, bool in_full)
{
	if (!cell->class) {
		buffer_printf(to, "all that is strongly reachable");
		return;
	}
	if (cell->field && *cell->field) {
		escape_for_html(to, cell->field);
		buffer_printf(to, ": ");
	}
	if (cell->count > 1)
		buffer_printf(to, "%s &times; ", phrase_count(cell->count).text);
	bool shorten = !in_full && simple_name(cell->class) != cell->class;
	buffer_printf(to, "%s", shorten && text_starts_with(cell->class, "class ") ? "class " : "");
	escape_for_html(to, shorten ? simple_name(cell->class) : cell->class);
	if (cell->thread) {
		buffer_printf(to, " &quot;");
		escape_for_html(to, cell->thread);
		buffer_printf(to, "&quot;");
	}
}

static void open_cell(struct buffer *to, const struct cell_view *cell, uint64_t above, uint64_t all)
{
	const char *class = cell->class ? cell->class : "";
	buffer_printf(
		to,
		"<div class=\"cell\" style=\"width:%.3f%%\"><button style=\"--hue:%u\" title=\"",
		above ? 100.0 * (double)cell->retained / (double)above : 100.0,
		(unsigned)(hash_bytes((const uint8_t *)class, strlen(class)) % 360));
	put_label(to, cell, true);
	buffer_printf(to, " retains %s (%s)\">", phrase_size(cell->retained).text,
		      phrase_share(cell->retained, all).text);
	put_label(to, cell, false);
	buffer_printf(to, " <small>%s</small></button>\n", phrase_size(cell->retained).text);
}

void write_picture(const struct report *report, struct buffer *to)
{
	buffer_printf(to,
		      "<p class=\"hint\">Each box retains those below it, and is as wide as what "
		      "it retains. "
		      "Point at one for its whole name and chain; click to zoom. <button "
		      "id=\"zoom-out\" disabled>Zoom out</button></p>\n"
		      "<div id=\"picture\">\n");
	uint64_t retained[MAX_CELL_DEPTH + 2] = { 0 };
	unsigned open = 0;
	VECTOR_FOR_EACH (cell, &report->cells) {
		for (; open > cell->depth; open--)
			buffer_printf(to, "</div>");
		open_cell(to, cell, retained[open], report->by_strength[STRONG].size);
		retained[++open] = cell->retained;
	}
	for (open++; open > 0; open--)
		buffer_printf(to, "</div>");
	buffer_printf(to, "\n<ol id=\"pointed\"></ol>\n");
}
