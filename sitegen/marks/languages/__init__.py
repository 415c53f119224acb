"""One reader for each language. Each has its frameworks' marks in a table."""

from sitegen.marks.languages.annotated import CSharp, Java, Kotlin
from sitegen.marks.languages.cpp import Cpp
from sitegen.marks.languages.go import Go
from sitegen.marks.languages.javascript import JavaScript, TypeScript
from sitegen.marks.languages.python import Python
from sitegen.marks.languages.ruby import Ruby
from sitegen.marks.languages.rust import Rust
from sitegen.marks.reader import Reader

READERS: tuple[type[Reader], ...] = (
    Python,
    JavaScript,
    TypeScript,
    Go,
    Java,
    Kotlin,
    Rust,
    CSharp,
    Ruby,
    Cpp,
)
