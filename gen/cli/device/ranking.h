// The results of `bench`, as a table, as JSON and as a keep-list.
#ifndef SPVGEN_CLI_DEVICE_RANKING_H
#define SPVGEN_CLI_DEVICE_RANKING_H

#include "cli/page.h"
#include "runner/contest.h"

// For two trees, these show each pair in place of the ranking.
void contest_print(const Contest *contest, Page *page);
void contest_print_json(const Contest *contest, Page *page);

void contest_print_keep_list(const Contest *contest, Buf *out);

#endif
