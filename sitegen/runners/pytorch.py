"""What PyTorch's own runner does to the names of tests. Its preset switches this on, with `pytorch_runner`."""

import re

from sitegen.core.tests import Selector

_DEVICE = r"cpu|cuda|xpu|mps|meta|xla|hpu|gpu|lazy"
_DTYPE = r"b?float\d+(?:_e\dm\d\w*)?|u?int\d+|complex\d+|bool"
# What it adds to a test's name, and leaves off again when it reads the skip list.
NAME_SUFFIX = rf"(?:_(?:{_DEVICE}))?_(?:{_DTYPE})"

WORKSPACE = "/var/lib/jenkins/workspace/"  # the checkout, in its CI's containers

_VARIANT = re.compile(rf"(?:_(?:{_DEVICE}|{_DTYPE}))++$")
_DEVICE_OF_CLASS = re.compile(rf"(?i:{_DEVICE})$")
_LISTED_NAME = re.compile(r"test_[\w.-]+ +\([\w.-]+\)", re.ASCII)


def widened(selector: Selector) -> Selector:
    """Return the selector as PyTorch's CI reads it: a class by the start of its name, and a test with any dtype."""
    return selector._replace(name_suffix=NAME_SUFFIX, suite_suffix=".*")


def can_read(key: str) -> bool:
    """Return whether PyTorch's CI understands this key of the skip list."""
    return bool(_LISTED_NAME.fullmatch(key))


def source_function(name: str) -> str:
    """Return `test_add` for the generated `test_add_cuda_float16`."""
    return _VARIANT.sub("", name)


def source_class(name: str) -> str:
    """Return `TestOps` for the generated `TestOpsCUDA`."""
    return _DEVICE_OF_CLASS.sub("", name)
