// The history is kept in no file, since questions may have values from the heap.
#include "cli/editor.h"

#include <histedit.h>
#include <locale.h>

#define HISTORY_LINES 1000

static struct {
	EditLine *line;
	History *history;
	const char *prompt;
} editor;

static const char *give_prompt(EditLine *line)
{
	(void)line;
	return editor.prompt;
}

static bool open_editor(void)
{
	HistEvent event;
	setlocale(LC_CTYPE, "");
	editor.history = history_init();
	editor.line = editor.history ? el_init("heapdump", stdin, stderr, stderr) : NULL;
	if (!editor.line)
		return false;
	history(editor.history, &event, H_SETSIZE, HISTORY_LINES);
	el_set(editor.line, EL_HIST, history, editor.history);
	el_set(editor.line, EL_EDITOR, "emacs");
	el_set(editor.line, EL_PROMPT, give_prompt);
	el_set(editor.line, EL_SIGNAL, 1);
	return true;
}

bool editor_read(const char *prompt, struct buffer *to)
{
	int length;
	HistEvent event;
	editor.prompt = prompt;
	const char *line = editor.line || open_editor() ? el_gets(editor.line, &length) : NULL;
	if (!line)
		return false;
	if (*line != '\n')
		history(editor.history, &event, H_ENTER, line);
	buffer_printf(to, "%s", line);
	return true;
}
