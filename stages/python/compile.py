"""Describe this interpreter, then compile each length-prefixed source on stdin.

Prints the minor version, the folders of installed packages, and a line per
source: "0" alone if it compiles, else the line of the error and its message.
"""

import os
import site
import sys


def verdict(source: bytes) -> str:
    try:
        compile(source, "<source>", "exec", dont_inherit=True)
    except SyntaxError as error:
        return f"{max(error.lineno or 0, 0)} {error.msg or 'invalid syntax'}"
    except (ValueError, LookupError, OverflowError, SystemError) as error:
        return f"0 {error}"
    except (MemoryError, RecursionError):
        return "0 too deeply nested to compile"
    return "0"


def say(text: str) -> None:
    line = text.replace("\n", " ") + "\n"
    sys.stdout.buffer.write(line.encode("utf-8", "replace"))
    sys.stdout.buffer.flush()  # so that a crash is laid to the right source


say(str(sys.version_info[1]))
say(os.pathsep.join([*site.getsitepackages(), site.getusersitepackages()]))
for size in iter(sys.stdin.buffer.readline, b""):
    say(verdict(sys.stdin.buffer.read(int(size))))
