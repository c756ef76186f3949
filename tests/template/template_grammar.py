"""Random expressions and programs. In a rule, «name» stands for a random choice from that rule.

Counts, widths and exponents come only from «small», so that no case can take Python long.
"""

import re

LEAVES = {
    "small": "0 ¦ 1 ¦ 2 ¦ 3 ¦ 5 ¦ 8 ¦ -1 ¦ -2 ¦ -7 ¦ N ¦ True",
    "int": """«small» ¦ «small» ¦ 17 ¦ 255 ¦ -1250 ¦ 1_000_500 ¦ 0x1F ¦ 0o17 ¦ 0b101 ¦ 00
        ¦ 9007199254740993 ¦ 9223372036854775807 ¦ (-9223372036854775807 - 1)""",
    "float": """0.0 ¦ -0.0 ¦ 0.5 ¦ 2.5 ¦ -1.5 ¦ 0.1 ¦ 3. ¦ .125 ¦ 2.675 ¦ 1e-5 ¦ 1e-4 ¦ 1e16 ¦ 1E300
        ¦ 5e-324 ¦ 999999.5 ¦ 123456.789 ¦ 100.0 ¦ 9007199254740992.0 ¦ 1e999 ¦ float("nan")""",
    "bool": "True ¦ False",
    "str": r"""DTYPE ¦ "" ¦ "a" ¦ "ab" ¦ 'a,b,,c' ¦ " a  b\t" ¦ "Hello World" ¦ "-12" ¦ "007"
        ¦ "aaa" ¦ "it's" ¦ 'say "a"' ¦ "\\\"'\n" ¦ r"\n\"" ¦ "é→𝄞a" ¦ "\xa0x\u2003"
        ¦ "\x1f\101\x7f\q" ¦ "a" 'b' ¦ '''q'r''' ¦ " 1_0 " ¦ "1.5e3" ¦ "0x1f" ¦ "+.5"
        ¦ "1__0" ¦ "-inf" """,
    "list": "[] ¦ SIZES ¦ [3, 1, 2, 1] ¦ [0] ¦ [5, -5, True, 4, 0, 9]",
    "words": """["b", "a", "C"] ¦ ["", "xy", "x"] ¦ []""",
    "tuple": "() ¦ (1,) ¦ (1, 2) ¦ (2, 'a', None)",
    "dict": """{} ¦ {"a": 1, "ab": 2} ¦ {1: 2, 1.0: 3, 0: 4, (1, 2): 5}""",
    "range": "range(«small») ¦ range(«small», «small») ¦ range(«small», «small», «small»)",
    "any": "«int» ¦ «float» ¦ «bool» ¦ «str» ¦ «list» ¦ «tuple» ¦ «dict» ¦ «range» ¦ None",
    "number": "«int» ¦ «float»",
    "iterable": "«list» ¦ «range»",
    "sequence": "«list» ¦ «tuple» ¦ «str» ¦ «range» ¦ «words»",
    "bound": " ¦  ¦ «small» ¦ «small» ¦ None",
    "slice": "[«bound»:«bound»] ¦ [«bound»:«bound»:«bound»]",
    "span": " ¦  ¦ , «small» ¦ , «small», «small» ¦ , None, «small»",
    "compare": "== ¦ != ¦ < ¦ <= ¦ > ¦ >=",
    "arithmetic": "+ ¦ - ¦ // ¦ %",
    "bitwise": "& ¦ | ¦ ^",
    "operator": "«arithmetic» ¦ «bitwise» ¦ «compare» ¦ / ¦ in ¦ not in ¦ and ¦ or",
    "align": " ¦  ¦  ¦ < ¦ > ¦ ^ ¦ = ¦ *< ¦ 0> ¦ é^ ¦ 0=",
    "sign": " ¦  ¦  ¦ + ¦ - ¦ ␣",
    "hash": " ¦  ¦  ¦ #",
    "width": " ¦  ¦ 1 ¦ 7 ¦ 12 ¦ 08 ¦ 013",
    "group": " ¦  ¦  ¦  ¦ , ¦ _",
    "precision": " ¦  ¦ .0 ¦ .1 ¦ .3 ¦ .17",
    "int_type": " ¦ d ¦ x ¦ X ¦ b ¦ o",
    "float_type": " ¦ f ¦ e ¦ g ¦ g ¦ F ¦ E ¦ G ¦ %",
    "int_spec": "«align»«sign»«hash»«width»«group»«int_type»",
    "float_spec": "«align»«sign»«hash»«width»«group»«precision»«float_type»",
    "str_spec": "«align»«width»«precision» ¦ «width»s",
    "flags": "«sign»«hash»«width»«precision»",
    "percent": "%«flags»d ¦ %«flags»x ¦ %«flags»X ¦ %«flags»o ¦ %«flags»i",
    "percent_float": "%«flags»f ¦ %«flags»e ¦ %«flags»g ¦ %«flags»G ¦ %«flags»d",
    "function": """abs ¦ all ¦ any ¦ bin ¦ bool ¦ dict ¦ divmod ¦ float ¦ hex ¦ int ¦ len
        ¦ list ¦ max ¦ min ¦ ord ¦ repr ¦ sorted ¦ sum ¦ tuple ¦ math.ceil ¦ math.gcd ¦ math.log2
        ¦ math.sqrt""",
    "method": """split ¦ join ¦ strip ¦ find ¦ count ¦ index ¦ replace ¦ startswith ¦ get ¦ pop
        ¦ insert ¦ extend ¦ lower ¦ format ¦ bit_length""",
    "type": "int ¦ float ¦ str ¦ bool ¦ list ¦ tuple ¦ dict ¦ range ¦ (int, (str, list))",
}

BRANCHES = {
    "int": """«int» «arithmetic» «int» ¦ («int» «arithmetic» «int») ¦ («int» «bitwise» «int»)
        ¦ int(«int») * int(«int») ¦ (int(«int») ** «small») ¦ (-2 ** «small» // 1) ¦ -«int» ¦ ~«int»
        ¦ +«int» ¦ («int» << «small») ¦ («int» >> «small») ¦ («small» << 63) ¦ («int» >> 70)
        ¦ len(«sequence») ¦ len(«dict») ¦ len({«any», «any», 1}) ¦ int(«float») ¦ int(«str»)
        ¦ int(«str», 16) ¦ int(«str», base=0) ¦ abs(«int») ¦ round(«float») ¦ round(«int», «small»)
        ¦ min(«int», «int») ¦ max(«iterable», default=«int») ¦ sum(«iterable»)
        ¦ min(«iterable», key=lambda v: v % 3, default=0) ¦ sum(«iterable», start=«int»)
        ¦ («int»).bit_length() ¦ «str».find(«str»«span») ¦ «str».count(«str»«span»)
        ¦ «str».index("a") ¦ «list».count(«int») ¦ «list».index(1«span») ¦ «list»[«small»]
        ¦ «range»[«small»] ¦ «list».pop(«small») ¦ «dict».get(«any», «int») ¦ «dict»["a"]
        ¦ ord(«str»[«small»]) ¦ pow(int(«int»), «small») ¦ pow(«int», 12345, 1000000007)
        ¦ math.gcd(«int», «int») ¦ math.ceil(«number») ¦ math.floor(«number»)
        ¦ («int» if «any» else «int») ¦ («int» or «int» and «int»)
        ¦ (lambda a, b=«int», *c: a - b + len(c))(*«list»)
        ¦ (lambda a, b=2: a - b)(b=«int», a=«int»)""",
    "float": """«float» «arithmetic» «number» ¦ («number» «arithmetic» «float») ¦ («int» / «int»)
        ¦ («float» / «number») ¦ (float(«float») * float(«number»)) ¦ -«float» ¦ abs(«float»)
        ¦ (float(«number») ** «number») ¦ float(«str») ¦ float(«int») ¦ round(«float», «small»)
        ¦ math.sqrt(«number») ¦ math.log2(«number») ¦ math.pow(«number», «number») ¦ math.pi
        ¦ max(«float», «number») ¦ divmod(«float», «number»)[1]""",
    "bool": """(«number» «compare» «number») ¦ («int» «compare» «int» «compare» «int»)
        ¦ («str» «compare» «str») ¦ («list» «compare» «list») ¦ («tuple» «compare» «tuple»)
        ¦ («any» == «any») ¦ («dict» != «dict») ¦ («range» == «range») ¦ (not «any») ¦ bool(«any»)
        ¦ («any» is None) ¦ («any» is not None) ¦ («str» in «str») ¦ («number» in «iterable»)
        ¦ («any» not in «dict») ¦ («any» in {«any», 1}) ¦ («tuple» in «dict».items())
        ¦ («bool» «bitwise» «bool») ¦ (not «bool» and «bool» or «bool») ¦ any(«iterable»)
        ¦ all(v > «small» for v in «iterable») ¦ «str».startswith(«str»«span»)
        ¦ «str».endswith((«str», «str»)«span») ¦ «str».isdigit() ¦ isinstance(«any», «type»)
        ¦ ({v for v in «iterable»} == {1, 2, 3}) ¦ («str» in globals())""",
    "str": """(«str» + «str») ¦ («str» * «small») ¦ («small» * «str») ¦ «str»«slice» ¦ str(«any»)
        ¦ «str»[«small»] ¦ repr(«any») ¦ hex(«int») ¦ bin(«int») ¦ chr(«small» * 4000 + 65)
        ¦ «str».lower() ¦ «str».upper() ¦ «str».capitalize() ¦ «str».strip() ¦ «str».lstrip(«str»)
        ¦ «str».rstrip(«str») ¦ «str».zfill(«small») ¦ «str».ljust(«small» * 2, "é")
        ¦ «str».rjust(«small») ¦ «str».replace(«str», «str») ¦ «str».replace(«str», "-", «small»)
        ¦ «str».join(«words») ¦ "".join(reversed(«str»)) ¦ max(«words», key=len, default="")
        ¦ format(«int», "«int_spec»") ¦ format(«number», "«float_spec»") ¦ format(«any»)
        ¦ format(«str», "«str_spec»") ¦ format(«any», "«int_spec»") ¦ ("«percent»" % («int»))
        ¦ ("<«percent_float»>" % («number»)) ¦ ("%«flags»s %% %«flags»r" % («any», «any»))
        ¦ ("%s" % («any»)) ¦ ("a" % («any»)) ¦ ("%(a)s" % «dict»)
        ¦ ("%*.*f" % («small», «small», 0.5))
        ¦ "{} {!r:«str_spec»} {{}}".format(«any», «any») ¦ "{1}{0[0]}".format(«sequence», «any»)
        ¦ "{a:{w}}|{:«float_spec»}".format(«float», a=«number», w=«small»)
        ¦ "{a}".format(**{"a": «any»}) ¦ (lambda v: f"{v} {{{v!r}}} {v=}" 'x')(«any»)
        ¦ (lambda v: f"{v:«int_spec»}")(«int») ¦ (lambda v, w: f'{v != 0:{w}}{v:.{w}f}')(«float», 3)
        ¦ str(«dict».keys()) ¦ str(«dict».items())""",
    "list": """[«int», «int»,] ¦ («list» + «list») ¦ («list» * «small») ¦ «list»«slice»
        ¦ list(«iterable») ¦ [*«iterable», «int»] ¦ sorted(«iterable», reverse=«bool»)
        ¦ sorted(«iterable», key=abs, reverse=«bool») ¦ sorted({«int», «int», 2})
        ¦ list(reversed(«list»)) ¦ list(reversed(«range»)) ¦ list(«dict».values())
        ¦ [v - «int» for v in «iterable» if v != 1 if «bool»]
        ¦ [v + w for v in «iterable» for w in range(v % 3)]
        ¦ [i - v for i, v in enumerate(«iterable», «small»)]
        ¦ [f() for f in [lambda: v for v in «iterable»]]""",
    "words": """«str».split() ¦ «str».split(«str») ¦ «str».split(None, «small») ¦ list(«str»)
        ¦ «str».split(",", maxsplit=«small») ¦ sorted(«words», key=str.lower)
        ¦ list(map(str, «iterable»)) ¦ [«str», «str»]""",
    "tuple": """(«any», «any») ¦ («any»,) ¦ tuple(«sequence») ¦ («tuple» + «tuple») ¦ «tuple»«slice»
        ¦ («tuple» * «small») ¦ divmod(«int», «int») ¦ tuple(zip(«sequence», «iterable»))
        ¦ tuple(reversed(«dict».items())) ¦ tuple(sorted(zip(«list», «sequence»)))""",
    "dict": """{«any»: «any», «str»: «int»} ¦ {v % 3: v for v in «iterable»} ¦ dict(«dict», a=«int»)
        ¦ dict(zip(«sequence», «iterable»))""",
    "range": "«range»«slice»",
    "iterable": """«list» ¦ «range» ¦ chain(«iterable», «iterable») ¦ (v * 2 for v in «iterable»)
        ¦ chain.from_iterable([«iterable», «iterable»]) ¦ map(max, «iterable», «iterable»)""",
    # Mostly errors, which must stay errors.
    "mixed": """(«any») «operator» («any») ¦ («any») * «small» ¦ -(«any») ¦ («any»)[«any»]
        ¦ «function»(«any») ¦ «function»(«any», «any») ¦ «function»() ¦ («any»).«method»(«any»)
        ¦ («any»).«method»() ¦ («any»).«method»(«any», «any») ¦ («any»)«slice»""",
}

# Statements over the integers a and b, the list p and the dict d. ⇥ is one more level.
PROGRAM = {
    "name": "a ¦ b",
    "update": "+ ¦ - ¦ // ¦ % ¦ & ¦ | ¦ ^",
    "value": """«name» ¦ «small» ¦ «name» + «small» ¦ len(p) ¦ f(«small») ¦ p[-1] ¦ sum(g)
        ¦ d.get(«name», 7) ¦ any(v > «small» for v in g) ¦ sum([«name» + v for v in p[:3]])
        ¦ locals().get("a", 9)""",
    "test": "«value» «compare» «value» ¦ «value» ¦ not «value»",
    "simple": """«name» = «value» ¦ «name» «update»= «value» ¦ «name» *= «small» ¦ a, b = b, «value»
        ¦ a = p[0] = «value» ¦ [a, (b, d[a])] = 1, (2, «value») ¦ p[«small»] += «value»
        ¦ d[«value»] = «value» ¦ p.append(«value») ¦ p.insert(«small», «value») ¦ q = p; q += (1, 2)
        ¦ p = p + [«value»] ¦ q = p; q *= 1 ¦ p.pop() ¦ g = (v + «name» for v in p[:4]) ¦ f(«value»)
        ¦ g = map(f, range(3)) ¦ pass ¦ globals()["a"] = «value» ¦ assert «name» != 5, "five"
        ¦ f = lambda x, y=«name»: x + y + b""",
    "line": """$«simple» ¦ $«simple» ¦ $«simple»; «simple» ¦ $if «test»: «simple»
        ¦ ${a} ${b} ${p} ${d} ¦ ${«value»} and ${«value»}""",
    "jump": "break ¦ continue ¦ pass",
    "declare": "pass ¦ global a ¦ global a, b, p, g, f ¦ global b, p, g, f",
}
COMPOUND = {
    "line": """«line» ¦ «line»⏎«line» ¦ $if «test»:⇥«line»⇤ ¦ $for «name» in p[:3]:⇥«line»⇤
        ¦ $if «test»:⇥«line»⇤⏎$elif «test»:⇥«line»⇤⏎$else:⇥«line»⇤
        ¦ $for a, b in enumerate(range(«small»)):⇥$if «test»: «jump»⏎«line»⇤⏎$else:⇥«line»⇤
        ¦ $for a in d:⇥«line»⇤ ¦ $w = [3]⏎$while w.pop() if w else 0:⇥«line»⏎$«jump»⇤
        ¦ $def f(x, b=«small»):⇥${x + b}⏎$return x - a⇤
        ¦ $def h(x=0):⇥$«declare»⏎«line»⏎$if «test»: return x⏎«line»⇤⏎${h(«value»)}""",
}


def parse_rules(table):
    return {
        name: [choice.strip().replace("␣", " ") for choice in text.split("¦")]
        for name, text in table.items()
    }


class Grammar:
    def __init__(self, random, leaves, branches):
        self.random = random
        self.leaves = parse_rules(leaves)
        self.branches = parse_rules(branches)

    def generate(self, name, depth):
        grows = name not in self.leaves or (depth > 0 and self.random.random() < 0.75)
        if grows and name in self.branches:
            rule, depth = self.random.choice(self.branches[name]), depth - 1
        else:
            rule = self.random.choice(self.leaves[name])
        return re.sub("«(\\w+)»", lambda match: self.generate(match[1], depth), rule)


def indented(program):
    """Turns ⇥, ⇤ and ⏎ into lines."""
    depth, text = 0, ""
    for character in program:
        depth += (character == "⇥") - (character == "⇤")
        if character != "⇤":
            text += "\n" + "  " * depth if character in "⇥⏎" else character
    return text + "\n"
