#include "cli/version.h"

#include "cli/page.h"
#include "compile/compiler.h"

#include <json-c/json_c_version.h>
#include <pcre2.h>
#include <xxhash.h>
#include <yaml.h>

#if SPVGEN_WITH_ZSTD
#include <zstd.h>
#endif

void version_print(Invocation *invocation) {
    Page page = page_open(invocation, STANDARD_OUTPUT);
    page_printf(&page, "spvgen %s\n", SPVGEN_VERSION);
    compiler_describe(&page.text);
    char pcre2[64] = "";
    pcre2_config(PCRE2_CONFIG_VERSION, pcre2);
    page_printf(&page, "libyaml %s\nPCRE2 %s\n", yaml_get_version_string(), pcre2);
    page_printf(&page, "json-c %s\n", json_c_version());
    page_printf(&page, "xxHash %d.%d.%d\n", XXH_VERSION_MAJOR, XXH_VERSION_MINOR,
                XXH_VERSION_RELEASE);
#if SPVGEN_WITH_ZSTD
    page_printf(&page, "zstd %s\n", ZSTD_versionString());
#endif
#ifdef SPVGEN_VOLK_VERSION
    page_printf(&page, "volk %d\n", SPVGEN_VOLK_VERSION);
#endif
    page_print(&page);
}
