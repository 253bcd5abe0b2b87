"""Seeded YAML, in the forms over which parsers disagree. A few of the texts are ones that kubectl refuses."""

import random

WORDS = """y Y n N yes Yes YES yEs no NO on On ON oN off OFF true True TRUE tRUE false False ~ null Null NULL nULL ~a
    = << 500m 1.5Gi 1.2.3 a-b -a a:b a#b a/b.c _1 + . .. +. -_ e3 1e 0x 0o 0b inf nan NaN .Nan -.nan infinity é 日本
    1:30 190:20:30.15 -1:30 2001-12-14 2001-1-2 2001-12-14T21:59:43Z 2001-12-14t21:59:43.10-05:00 0b-1 0b+1 -0b-1 0B-1
    9223372036854775807 9223372036854775808 -9223372036854775808 -9223372036854775809 +9223372036854775808
    18446744073709551615 18446744073709551616 0xFFFFFFFFFFFFFFFF 0x10000000000000000 0x1p4 1e400 1e-400 -0 -0.0 1e21
    """.split() + ["2001-12-14 21:59:43.10", "a b", "1 000"]
# No two are equal as keys, unless they are equal as YAML too: kubectl would keep one of them at random.
KEYS = ["a", "b", "c", "d", '"a"', "'b'", "on", "y", "N", "off", '"on"', "010", "8", "0x10", "1_000", "1.5", "1e6",
        "1e-5", "123456.0", "1234567.0", "0.1234567891", "1e40", "-.inf", "2001-12-14", "1:30", '"<<"', "a b"]
ODD_KEYS = ["!!str 12", "!!int '13'", "!!binary aGk=", "!!str null", "!!float 14"]
TAGGED = ["!!str 12", "!!str null", "!!str ~", "!!str yes", "!!str ''", "! 12", "!own 12", "!own null", "!!int '12'",
          "!!int 0x10", "!!float 1", "!!float '1.5'", "!!bool 'yes'", "!!null ''", "!!null 'null'", "!!binary aGk=",
          '!!binary "aGVs\\nbG8h"', "!!binary ''", "!!timestamp 2001-12-14", "!<tag:yaml.org,2002:int> '7'", "!!set a"]
REFUSED = [f"z: {each}" for each in (".inf", "-.Inf", "+.INF", ".nan", ".NAN", "!!int a", "!!int 1.5", "!!bool 1", "*z",
                                     "!!null a", "!!float a", "!!binary a", "!!binary '@@@@'", "'a", '"a', "[a")] + [
    f"{each}: z" for each in ("~", "null", "18446744073709551615", "[a]", "{a: b}")]
ESCAPES = r'\n \t \" \\ \0 \e \x41 \xe9 \u00e9 \U0001F600 \_ \N'.split() + ["a", " ", "#", "'", ": ", "\\ "]


class Writer:
    """With `as_kubectl`, it keeps to the layout that kubectl writes, which usher has a parser of its own for."""

    def __init__(self, seed, as_kubectl):
        self.dice, self.as_kubectl = random.Random(seed), as_kubectl
        self.pick = self.dice.choice
        self.anchors = {}  # Name: "mapping", "list" or "scalar".

    def one_in(self, count):
        return self.dice.randrange(count) == 0

    def some(self, choices, most):
        return "".join(self.dice.choices(choices, k=self.dice.randint(0, most)))

    def number(self):
        digits = self.pick(["01_", "01234567_", "0123456789", "0123456789_", "019aF_"])
        text = (self.pick(["", "", "", "-", "+"]) + self.pick(["", "", "", "", "0", "0x", "0o", "0b", "0X", "0O", "0B"])
                + self.some(digits, 4) + self.pick(["", "", "." + self.some(digits, 3)])
                + self.pick(["", "", "", self.pick(["e", "E", "e-", "e+"]) + self.some("012_", 2)]))
        return text if text not in ("", "-") else "0"

    def scalar(self):
        if not self.as_kubectl and self.one_in(5):
            return self.pick([self.pick(TAGGED), '"' + self.some(ESCAPES, 5) + '"'])
        text = self.number() if self.one_in(2) else self.pick(WORDS)
        return self.pick(["'{}'", '"{}"']).format(text) if self.one_in(8) else text

    def long_scalar(self, indent):
        """Of several lines."""
        pad = " " * indent
        if self.one_in(2):
            quote = self.pick(["", "'", '"'])
            return quote + "1" + self.some([f"\n{pad}2", f" \n{pad} b", f"\n\n{pad}c"], 3) + quote
        header = self.pick(["|", "|-"] if self.as_kubectl else ["|", "|-", "|+", ">", ">-", ">+", "> # note"])
        return f"{header}\n{pad}12" + self.some([f"\n{pad}b", f"\n{pad}  c ", "\n", f"\n{pad}# d"], 4)

    def alias(self, *kinds):
        names = [name for name, kind in self.anchors.items() if kind in kinds]
        return f"*{self.pick(names)}" if names else None

    def merged(self, depth):
        def source():
            return self.one_in(2) and self.alias("mapping") or self.value(None, depth, "mapping")
        if self.one_in(60):
            return self.pick([self.alias("list", "scalar") or "~", "a", "[a]", "[[{a: b}]]"])
        return source() if self.one_in(2) else f"[{', '.join(source() for _ in range(self.dice.randint(0, 3)))}]"

    def members(self, indent, depth):
        count = self.dice.randint(1, 5)
        if self.as_kubectl:
            return [f"{self.pick(KEYS) if self.one_in(30) else f'k{i}'}: {self.value(indent, depth)}"
                    for i in range(count)]
        return [f"{self.pick(['<<'] * 9 + ['!!merge <<'])}: {self.merged(depth)}" if self.one_in(4) and depth < 4
                else f"{self.key()}: {self.value(indent, depth)}" for _ in range(count)]

    def key(self):
        return self.pick(self.pick([KEYS[:6], KEYS[:6], KEYS + ODD_KEYS]))

    def value(self, indent, depth, kind=None):
        """What follows a key or a dash. With no `indent` it is in flow style."""
        kind = kind or self.pick(["scalar"] * 3 + (["mapping", "list"] if depth < 3 else []))
        if self.as_kubectl or not self.one_in(4):
            return self.content(indent, depth + 1, kind)
        if self.one_in(2) and (alias := self.alias(kind)):
            return alias
        name = self.pick("pqrs")
        self.anchors.pop(name, None)  # It must not hold itself.
        text = self.content(indent, depth + 1, kind)
        self.anchors.setdefault(name, kind)  # One of that name inside it comes later, and counts.
        return f"&{name} {text}"

    def content(self, indent, depth, kind):
        inner = None if indent is None else indent + self.pick([2, 2, 4])
        if kind == "scalar":
            if inner and self.one_in(10):
                return self.pick([self.long_scalar(inner), self.long_scalar(inner), "", self.scalar() + " # note"])
            return self.scalar()
        if not self.as_kubectl and self.one_in(3):
            inner = None
        parts = self.members(inner, depth) if kind == "mapping" else [
            self.value(inner, depth) for _ in range(self.dice.randint(1, 4))]
        if inner is None:
            return ("{{{}}}" if kind == "mapping" else "[{}]").format(", ".join(parts))
        return "".join(f"\n{' ' * inner}{'- ' if kind == 'list' else ''}{each}" for each in parts)


def a_text(seed):
    """The members of a mapping, each on a new line and indented."""
    writer = Writer(seed, as_kubectl=seed % 2 == 0)
    members = writer.members(2, 0) + ([writer.pick(REFUSED)] if writer.one_in(12) else [])
    return "".join(f"\n  {each}" for each in members)
