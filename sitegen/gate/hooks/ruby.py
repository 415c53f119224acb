"""RSpec. SPEC_OPTS makes it require our `sitegen_rspec.rb`."""

import shlex

from sitegen.gate.hooks.base import INJECTED, Hook, Setting


class Ruby(Hook):
    def __init__(self, setting: Setting) -> None:
        super().__init__(setting)
        file = (INJECTED / "ruby/sitegen_rspec.rb").as_posix()
        setting.prepend("SPEC_OPTS", f"--require {shlex.quote(file)}", " ")
        if setting.left_out:  # Ruby's end has no JSON parser
            fields = (field for test in setting.left_out for field in (test.root, test.file, test.name))
            (setting.folder / "rspec-left-out").write_text("\0".join(fields), "utf-8")
