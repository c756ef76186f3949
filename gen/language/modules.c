// What `import` can reach: a few modules written in C, and the preludes.
#include "language/builtins.h"

static Value run_type_variable(Machine *m, const Call *call) {
    (void)m;
    (void)call;
    return (Value){.kind = VALUE_ANNOTATION};
}

static Value run_cast(Machine *m, const Call *call) {
    (void)m;
    return call->values[1];
}

static const Builtin typing_functions[] = {
    {"cast", run_cast, BY_NAME_TOO, 2, {"typ", "val"}},
    {"TypeVar", run_type_variable, ANY_ARGUMENTS, 0, {NULL}},
    {0},
};

static const struct Module {
    const char *name;
    const Builtin *functions;
    bool has_annotations; // any other name in it is taken for a type
} modules[] = {
    {"math", builtin_math, false},
    {"itertools", builtin_itertools, false},
    {"textwrap", builtin_textwrap, false},
    {"typing", typing_functions, true},
    {"typing_extensions", typing_functions, true},
    {"collections.abc", typing_functions, true},
    {"__future__", typing_functions, true},
};

static const struct Module *find_module(Str name) {
    for (size_t i = 0; i < COUNT_OF(modules); i++) {
        if (str_is(name, modules[i].name)) {
            return &modules[i];
        }
    }
    return NULL;
}

// A prelude can import only those before it.
static const Prelude *find_prelude(const Machine *m, Str name) {
    uint32_t importer = position_file(m->at);
    const Prelude *prelude = m->environment->prelude;
    while (prelude != NULL &&
           (!str_equal(prelude->name, name) || (importer != 0 && prelude->file >= importer))) {
        prelude = prelude->earlier;
    }
    return prelude;
}

// Every Python has these, so its `except ImportError` would not run.
static bool is_standard_module(Str name) {
    size_t dot = str_find(name, STR("."));
    Str package = dot != STR_NOT_FOUND ? str_slice(name, 0, dot) : name;
    return str_starts_with(name, "_") ||
           is_word_of(
               "abc aifc antigravity argparse array ast asynchat asyncio asyncore atexit audioop "
               "base64 bdb binascii bisect builtins bz2 cProfile calendar cgi cgitb chunk cmath "
               "cmd code codecs codeop collections colorsys compileall concurrent configparser "
               "contextlib contextvars copy copyreg crypt csv ctypes curses dataclasses datetime "
               "dbm decimal difflib dis distutils doctest email encodings ensurepip enum errno "
               "faulthandler fcntl filecmp fileinput fnmatch fractions ftplib functools gc "
               "genericpath getopt getpass gettext glob graphlib grp gzip hashlib heapq hmac "
               "html http idlelib imaplib imghdr imp importlib inspect io ipaddress json keyword "
               "lib2to3 linecache locale logging lzma mailbox mailcap marshal mimetypes mmap "
               "modulefinder msilib msvcrt multiprocessing netrc nis nntplib nt ntpath "
               "nturl2path numbers opcode operator optparse os ossaudiodev pathlib pdb pickle "
               "pickletools pipes pkgutil platform plistlib poplib posix posixpath pprint "
               "profile pstats pty pwd py_compile pyclbr pydoc pydoc_data pyexpat queue quopri "
               "random re readline reprlib resource rlcompleter runpy sched secrets select "
               "selectors shelve shlex shutil signal site smtpd smtplib sndhdr socket "
               "socketserver spwd sqlite3 sre_compile sre_constants sre_parse ssl stat "
               "statistics string stringprep struct subprocess sunau symtable sys sysconfig "
               "syslog tabnanny tarfile telnetlib tempfile termios this threading time timeit "
               "tkinter token tokenize tomllib trace traceback tracemalloc tty turtle turtledemo "
               "types unicodedata unittest urllib uu uuid venv warnings wave weakref webbrowser "
               "winreg winsound wsgiref xdrlib xml xmlrpc zipapp zipfile zipimport zlib zoneinfo ",
               package);
}

Value module_import(Machine *m, Str name) {
    if (find_module(name) == NULL && find_prelude(m, name) == NULL) {
        machine_raise(m, is_standard_module(name) ? NOT_SUPPORTED : MODULE_NOT_FOUND_ERROR,
                      "cannot import '%.*s': there are only 'math', 'itertools', 'textwrap', "
                      "'typing' and the preludes given earlier",
                      STR_ARG(name));
    }
    return (Value){.kind = VALUE_MODULE, .string = name};
}

static Value prelude_member(Machine *m, Value module, Str name, ExceptionType if_absent) {
    const Prelude *prelude = find_prelude(m, module.string);
    // Every name of a prelude is visible already, so `import *` has nothing to do.
    if (str_is(name, "*")) {
        return value_none();
    }
    if (prelude != NULL && map_get(&prelude->exports, name) != NULL) {
        Value current = variable_find(m, globals_value(prelude->file), value_string(name));
        return current.kind != VALUE_UNSET ? current : prelude_find(m, prelude, name);
    }
    Suggestion similar = {.wanted = name};
    for (size_t i = 0; prelude != NULL && i < prelude->export_names.count; i++) {
        suggest_offer(&similar, prelude->export_names.items[i]);
    }
    machine_raise_near(m, str_starts_with(name, "__") ? NOT_SUPPORTED : if_absent, &similar,
                       "%s has no '%.*s'", value_describe(m, module), STR_ARG(name));
}

Value module_member(Machine *m, Value module, Str name, ExceptionType if_absent) {
    const struct Module *built_in = find_module(module.string);
    if (built_in == NULL) {
        return prelude_member(m, module, name, if_absent);
    }
    const Builtin *function = builtin_find(built_in->functions, name);
    if (function != NULL) {
        return builtin_value(function);
    }
    if (built_in->has_annotations) {
        return str_is(name, "TYPE_CHECKING") ? value_bool(false) : type_from_typing(name);
    }
    Suggestion similar = {.wanted = name};
    if (built_in->functions == builtin_math) {
        if (str_is(name, "pi")) {
            return value_float(3.141592653589793);
        }
        suggest_offer(&similar, STR("pi"));
    }
    builtin_offer(built_in->functions, &similar);
    machine_fail_near(m, &similar, "%s has no '%.*s' in spvgen's Python", value_describe(m, module),
                      STR_ARG(name));
}
