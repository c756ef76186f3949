#include "cli/progress.h"

#include "cli/arguments.h"
#include "cli/flags.h"
#include "cli/report.h"
#include "os/os.h"

enum { BAR_WIDTH = 24, REDRAW_NS = 50 * 1000 * 1000 };

static void draw(void *context, size_t done, size_t total, const char *variant) {
    Progress *progress = context;
    uint64_t now = os_clock_ns();
    if (total == 0 || (progress->drawn_at && now - progress->drawn_at < REDRAW_NS)) {
        return;
    }
    progress->drawn_at = now;

    Buf line = {0};
    buf_add_char(&line, '[');
    for (size_t i = 0; i < BAR_WIDTH; i++) {
        buf_add_char(&line, i < done * BAR_WIDTH / total ? '#' : '.');
    }
    buf_printf(&line, "] %zu/%zu %s", done, total, variant ? variant : "");

    // A line that wrapped could not be drawn over.
    size_t width = os_terminal_width(STANDARD_ERROR);
    Buf *out = &progress->page.text;
    buf_add_char(out, '\r');
    Str rest = buf_str(&line);
    for (size_t used = 0; rest.len;) {
        size_t fitting = out->len;
        used += take_visible_character(&rest, out);
        if (used >= width) {
            out->len = fitting;
            break;
        }
    }
    buf_add_text(out, "\033[K");
    page_print(&progress->page);
    buf_free(&line);
}

void progress_attach(Progress *progress, const Invocation *invocation, Options *options) {
    *progress = (Progress){.page = page_open(invocation, STANDARD_ERROR)};
    if (stream_is_capable_terminal(STANDARD_ERROR) && !argument_given(invocation, &flag_quiet) &&
        report_form(invocation) != REPORT_JSON) {
        options->progress = draw;
        options->progress_context = progress;
    }
}

void progress_erase(Progress *progress) {
    if (progress->drawn_at) {
        buf_add_text(&progress->page.text, "\r\033[K");
        page_print(&progress->page);
        progress->drawn_at = 0;
    }
}
