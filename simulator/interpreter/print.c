// debugPrintfEXT(), with the formats that the validation layer takes.
#include "machine.h"

#include <stdio.h>
#include <stdlib.h>

enum { MAX_PRINTED = 16 << 20, MAX_FIELD = 200 };

static void append(Machine *m, const char *text, size_t size) {
    if (m->printed_size + size >= m->printed_capacity) {
        size_t capacity = 2 * (m->printed_size + size) + 64;
        char *printed = realloc(m->printed, capacity);
        if (printed == NULL) {
            sim_stop(m, SIM_OUT_OF_MEMORY, 0, "out of memory while simulating");
            return;
        }
        m->printed = printed;
        m->printed_capacity = capacity;
    }
    memcpy(m->printed + m->printed_size, text, size);
    m->printed_size += size;
    m->printed[m->printed_size] = '\0';
}

// "%", flags, a width, a precision, "v" and a count for a vector, "l" for 64 bits, and a letter.
typedef struct Conversion {
    char flags[6];
    int width, precision;
    uint32_t count;
    bool is_long;
    char letter;
} Conversion;

static int read_number(const char **text) {
    int number = 0;
    for (; **text >= '0' && **text <= '9'; ++*text) {
        number = (int)smaller((uint32_t)(number * 10 + (**text - '0')), MAX_FIELD);
    }
    return number;
}

// Returns what follows it, or NULL if it is no conversion.
static const char *read_conversion(const char *text, Conversion *conversion) {
    *conversion = (Conversion){.precision = -1, .count = 1};
    size_t flags = strspn(text, "-+ #0");
    memcpy(conversion->flags, text, flags < sizeof conversion->flags ? flags : 0);
    text += flags;
    conversion->width = read_number(&text);
    if (*text == '.') {
        text++;
        conversion->precision = read_number(&text);
    }
    if (*text == 'v') {
        text++;
        conversion->count = (uint32_t)read_number(&text);
    }
    conversion->is_long = *text == 'l' || *text == 'p' || (*text == 'u' && text[1] == 'l');
    text += *text == 'l';
    conversion->letter = *text;
    if (*text == '\0' || strchr("diouxXpaAeEfFgG", *text) == NULL) {
        return NULL;
    }
    return text + (*text == 'u' && text[1] == 'l' ? 2 : 1);
}

#ifdef __GNUC__
#pragma GCC diagnostic ignored "-Wformat-nonliteral" // it is put together from checked parts
#elif defined(_MSC_VER)
#pragma warning(disable : 4774)
#endif

static void print_number(Machine *m, Conversion c, uint64_t bits) {
    char format[24];
    char text[MAX_FIELD + 320]; // the largest double has 309 digits
    bool is_float = strchr("aAeEfFgG", c.letter) != NULL;
    bool is_signed = c.letter == 'd' || c.letter == 'i';
    (void)snprintf(format, sizeof format, "%s%s*.*%s%c", c.letter == 'p' ? "0x%" : "%", c.flags,
                   is_float ? "" : "ll", c.letter == 'p' ? 'x' : c.letter);
    if (is_float) {
        (void)snprintf(text, sizeof text, format, c.width, c.precision, as_double(bits));
    } else if (is_signed) {
        (void)snprintf(text, sizeof text, format, c.width, c.precision,
                       c.is_long ? (long long)bits : (long long)(int32_t)bits);
    } else {
        (void)snprintf(text, sizeof text, format, c.width, c.precision,
                       (unsigned long long)(c.is_long ? bits : (uint32_t)bits));
    }
    append(m, text, strlen(text));
}

static void print_line(Machine *m, const char *format, Array numbers, uint32_t lane) {
    size_t start = m->printed_size;
    uint32_t used = 0;
    while (*format != '\0') {
        Conversion conversion;
        const char *after = *format == '%' ? read_conversion(format + 1, &conversion) : NULL;
        if (after == NULL || used + 2 * conversion.count > numbers.count) {
            append(m, format, 1);
            format += *format == '%' && format[1] == '%' ? 2 : 1;
            continue;
        }
        for (uint32_t i = 0; i < conversion.count; i++, used += 2) {
            append(m, ", ", i != 0 ? 2 : 0);
            print_number(
                m, conversion,
                wide_value(m, (Row[]){numbers.first + used, numbers.first + used + 1}, lane));
        }
        format = after;
    }
    if (m->printed_size == start || m->printed[m->printed_size - 1] != '\n') {
        append(m, "\n", 1);
    }
}

void sim_run_print(Machine *m, const Op *op) {
    for (uint32_t lane = m->first; lane < m->end && m->printed_size <= MAX_PRINTED; lane++) {
        if (m->mask[lane]) {
            print_line(m, site_at(m, op->site)->reason, m->program->arrays.items[op->detail], lane);
        }
        if (m->printed_size > MAX_PRINTED) {
            static const char notice[] =
                "(the rest is left out: a dispatch prints at most 16 MiB)\n";
            append(m, notice, sizeof notice - 1);
        }
    }
}
