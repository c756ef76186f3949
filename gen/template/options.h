// The options that change how templates are expanded.
#ifndef SPVGEN_TEMPLATE_OPTIONS_H
#define SPVGEN_TEMPLATE_OPTIONS_H

#include "base/options.h"

#define TEMPLATE_OPTIONS(FIELD)                \
    FIELD(StringList, preludes, hash_add_list) \
    FIELD(bool, replace_u16vecn, hash_add_int)
DECLARE_OPTIONS(TemplateOptions, hash_add_template_options, TEMPLATE_OPTIONS)

#endif
