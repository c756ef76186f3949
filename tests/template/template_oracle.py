"""The template format in Python: translates a template to a program, and lets Python run it."""

import re
import warnings

from template_probe import parameters

SEPARATOR = re.compile("([\n\v\f\x1c\x1d\x1e\x85\u2028\u2029])")
ESCAPE = re.compile(r"\\([\\'abfnrtv]|[0-7]{1,3}|x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8})")
STRING = re.compile(r"""  '''.*?'''  |  "(\\.|[^"\\])*"  |  '(\\.|[^'\\])*'  """, re.VERBOSE)
BRANCH = re.compile(r"\s*(else|elif|except|finally)\b")


class Refused(Exception):
    pass


class Line:
    def __init__(self, number, text, ends_in_lf):
        self.number, self.text, self.ends_in_lf = number, text, ends_in_lf
        content = text.lstrip()
        self.indent = text[: len(text) - len(content)]
        self.is_blank = not content
        self.is_statement = content.startswith("$") and not content.startswith("${")
        self.code = content.rstrip().replace("$", "") if self.is_statement else ""
        self.bare = STRING.sub("''", self.code).split("#")[0].rstrip()
        self.is_comment = self.is_statement and not self.bare
        self.code_indent = self.code[: len(self.code) - len(self.code.lstrip())]


def split_lines(template):
    parts = SEPARATOR.split(template) + ["\n"]
    number = 1
    for index, (text, separator) in enumerate(zip(parts[::2], parts[1::2])):
        if "LINT" in text:
            if not text.lstrip().startswith(("//", "/*", "*", "$#")):
                raise Refused
        elif text or 2 * index + 2 < len(parts):
            yield Line(number, text, separator == "\n")
        number += separator == "\n"


def unescape(text):
    return ESCAPE.sub(lambda match: eval(f'"{match.group()}"'), text)


def print_call(line, text):
    ending = "\n"
    if line.ends_in_lf and text.endswith("\\"):
        text, ending = text[:-1], "\\\n"
    pieces = re.split(r"\$\{([^}]*)\}", text)
    if any("${" in piece for piece in pieces[::2]):
        raise Refused
    arguments = [f"_str({p})" if i % 2 else repr(unescape(p)) for i, p in enumerate(pieces)]
    return f"_emit({line.number}, {', '.join(arguments)}, {ending!r})"


def step(frames, header, indent):
    """The frames of (margin, cut) after a line with this indent."""
    if header is None:
        return [frame for frame in frames if indent.startswith(frame[0])]
    if not indent.startswith(header) or indent[len(header):].strip(" \t"):
        raise Refused
    return frames + [(indent, frames[-1][1] + indent[len(header):])]


def look_ahead(frames, rest):
    """The next line of text or code, and its level if no blank line came before it."""
    for line in rest:
        if not line.is_blank:
            frames = step(frames, None, line.indent)
            if not line.is_comment:
                return line, frames[-1][1] + line.code_indent
    return None, ""


def is_before_branch(cut, following, level):
    return following and BRANCH.match(following.code) and len(cut) <= len(level)


def counts_as_empty(line, frames, header, rest):
    if header is not None and not (line.indent.startswith(header) and line.indent != header):
        return True
    after = step(frames, header, line.indent)
    cut = after[-1][1]
    following, level = look_ahead(frames, rest)
    if line.text == cut or is_before_branch(cut, following, level):
        return True
    if following and header is None and len(level) - len(following.code_indent) > len(cut):
        raise Refused
    if following and header is not None:
        upcoming = [one.indent for one in rest[: rest.index(following) + 1] if not one.is_blank]
        in_body = all(i.startswith(header + " ") or i.startswith(header + "\t") for i in upcoming)
        if in_body and not all(indent.startswith(line.indent) for indent in upcoming):
            raise Refused
    return False


def translate(template):
    lines = list(split_lines(template))
    frames, header, brackets, empty, program = [("", "")], None, 0, [], []
    for index, line in enumerate(lines):
        rest = lines[index + 1:]
        if not line.text or (
            line.is_blank and (brackets or counts_as_empty(line, frames, header, rest))
        ):
            empty.append(line)
            continue
        frames = step(frames, header, line.indent)
        cut = frames[-1][1]
        following, level = look_ahead(frames, lines[index:])
        is_too_shallow = following and following.code_indent and len(cut) < len(level)
        if not brackets and not (
            line.is_statement and (is_before_branch(cut, following, level) or is_too_shallow)
        ):
            program += [cut + print_call(other, "") for other in empty]
        empty = []
        header = line.indent if line.bare.endswith(":") else None
        if line.is_statement:
            program.append(cut + line.code)
            brackets += sum(map(line.bare.count, "([{")) - sum(map(line.bare.count, ")]}"))
        elif brackets or not line.text.startswith(cut):
            raise Refused
        else:
            program.append(cut + print_call(line, line.text[len(cut):]))
    return "\n".join(program + [frames[-1][1] + print_call(line, "") for line in empty]) + "\n"


def oracle(template):
    """The expanded text and the source line of each of its lines, or None for an error."""
    output, lines = [], []

    def emit(number, *pieces):
        output.append("".join(pieces))
        lines.extend([number] * output[-1].count("\n"))

    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            exec(translate(template), {**parameters(), "_emit": emit, "_str": str})
        "".join(output).encode()
    except Exception:
        return None
    return {"text": "".join(output), "lines": lines}
