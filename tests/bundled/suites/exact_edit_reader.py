"""Carries out an exact-edit prompt from its words alone. Shares no code with the generator.

Every word of an instruction must be matched by a phrase below, and whatever it calls one thing must be
found exactly once. So a prompt that is wrong or ambiguous fails here.
"""

import json
import re

STRING = r'"(?:[^"\\]|\\.)*"'
SLOTS = {
    "TEXT": (f"({STRING})", json.loads),
    "PATH": (r"`([^`]+)`", str),
    "NUMBER": (r"(\d+)", int),
    "LIST": (f"((?:- {STRING}\n)+)", lambda items: [json.loads(item[2:]) for item in items.splitlines()]),
}
PHRASES = []


def phrase(wording):
    """Register a method for a regular expression in which each slot name stands for an argument."""
    names = "|".join(SLOTS)
    pattern = re.compile(re.sub(names, lambda slot: SLOTS[slot[0]][0], wording) + r"[.:]?\s*")
    decoders = [SLOTS[name][1] for name in re.findall(names, wording)]

    def register(method):
        PHRASES.append((pattern, decoders, method))
        return method

    return register


def follow(prompt, files):
    """The files, as text by path, once the prompt has been carried out."""
    _rules, notation, instruction = prompt.split("\n\n", 2)
    assert "JSON string" in notation
    reader = Reader(dict(files))
    while instruction:
        found = [(pattern.match(instruction), decoders, method) for pattern, decoders, method in PHRASES]
        found = [candidate for candidate in found if candidate[0]]
        assert len(found) == 1, f"{len(found)} readings of: {instruction[:200]}"
        match, decoders, method = found[0]
        method(reader, *(decode(group) for decode, group in zip(decoders, match.groups(), strict=True)))
        instruction = instruction[match.end() :]
    return reader.files


def replaced(text, old, new, count=1):
    assert text.count(old) == count, f"{old!r} occurs {text.count(old)} times, not {count}"
    return text.replace(old, new)


class Reader:
    def __init__(self, files):
        self.files = files
        self.path = None
        self.folder = []
        self.before_deletion = None
        self.found = []  # the passages that the instruction has pointed at

    @property
    def text(self):
        return self.files[self.path]

    def rewrite_found(self, rewrite):
        assert self.found
        for passage in self.found:
            self.files[self.path] = replaced(self.text, passage, rewrite(passage))

    def only_line(self, matches):
        (line,) = [line for line in self.text.split("\n") if matches(line)]
        return line + "\n"

    def start_of(self, whole_line):
        return ("\n" + self.text).index("\n" + self.only_line(lambda line: line == whole_line))

    # Where to work

    @phrase("(?:- )?In PATH, ")
    def open(self, path):
        self.path = path

    @phrase("The folder PATH holds NUMBER files?")
    def open_folder(self, folder, count):
        self.folder = [path for path in self.files if path.startswith(folder)]
        assert len(self.folder) == count

    @phrase("find this entry:\n\nTEXT")
    def find_entry(self, entry):
        self.found = [entry]

    @phrase("find the test whose whole title is TEXT")
    def find_test(self, title):
        self.find_tests([title])

    @phrase("find the tests whose whole titles are:\n\nLIST")
    def find_tests(self, titles):
        for title in titles:
            start = self.text.index(self.only_line(lambda line, t=title: line.startswith(f'test("{t}",')))
            self.found.append(re.compile(r".*?\n\S[^\n]*\n", re.DOTALL).match(self.text, start)[0])

    @phrase("the line that starts with TEXT has a [\\w -]+ by mistake")
    def find_line(self, start):
        self.found = [self.only_line(lambda line: line.startswith(start))]

    @phrase("a block runs from the line TEXT through the line TEXT, both included")
    def find_block(self, first, last):
        self.found = [self.text[self.start_of(first) : self.start_of(last) + len(last) + 1]]

    # Replacing

    @phrase("replace the only occurrence of TEXT with TEXT")
    def replace_only(self, old, new):
        self.replace_all(1, old, new)

    @phrase("replace all NUMBER occurrences of TEXT with TEXT")
    def replace_all(self, count, old, new):
        self.files[self.path] = replaced(self.text, old, new, count)

    @phrase("In that folder only, replace all NUMBER occurrences of TEXT with TEXT")
    def replace_in_folder(self, count, old, new):
        assert sum(self.files[path].count(old) for path in self.folder) == count
        self.files |= {path: self.files[path].replace(old, new) for path in self.folder}

    @phrase("(?:In that entry|In that test|In those tests|On that line) only, replace TEXT with TEXT")
    def replace_in_found(self, old, new):
        self.rewrite_found(lambda passage: replaced(passage, old, new))

    @phrase("Keep those two lines, and replace all the lines between them with:\n\nTEXT")
    def replace_inside(self, lines):
        first, *_, last = self.found[0].splitlines(keepends=True)
        self.rewrite_found(lambda _: first + lines + last)

    # Inserting

    @phrase("Insert exactly this text directly before it:\n\nTEXT")
    def insert_before(self, text):
        self.rewrite_found(lambda passage: text + passage)

    @phrase("Insert exactly these lines directly after the block, with no blank line added:\n\nTEXT")
    def insert_after(self, lines):
        self.rewrite_found(lambda block: block + lines)

    @phrase(
        "In each of those tests, insert this line directly before the unindented TEXT that closes the test:\n\nTEXT"
    )
    def insert_before_closer(self, closer, line):
        self.rewrite_found(lambda test: replaced(test, f"\n{closer}\n", f"\n{line}{closer}\n"))

    # Deleting, copying and moving

    @phrase("Delete the block")
    def delete(self):
        self.before_deletion = self.text
        self.rewrite_found(lambda _: "")

    @phrase("Delete those tests, each from the line with its title through its unindented TEXT line")
    def delete_tests(self, closer):
        assert all(test.endswith(f"\n{closer}\n") for test in self.found)
        self.delete()

    @phrase("Append a copy of the block to the end of PATH, with no blank line added")
    def append_to(self, path):
        assert self.files[path].endswith("\n")
        self.files[path] += self.found[0]

    @phrase("Append a copy of the block to the end of the same file, with no blank line added")
    def append_here(self):
        self.append_to(self.path)

    @phrase("Move the block to the end of PATH, with no blank line added")
    def move_to_end(self, path):
        self.delete()
        self.append_to(path)

    @phrase("Move the block to directly after the line TEXT, with no blank line added")
    def move_after(self, line):
        self.delete()
        end = self.start_of(line) + len(line) + 1
        self.files[self.path] = self.text[:end] + self.found[0] + self.text[end:]

    # Reminders, which change nothing

    @phrase(
        "Keep the blank (?:lines above and below its old position|line above and the blank line below each), "
        "so that two remain in a row"
    )
    def check_blank_lines(self):
        assert all(f"\n\n{passage}\n" in self.before_deletion for passage in self.found)

    @phrase("Make each replacement only in the file that it names")
    def close(self):
        self.path = None
